import { mkdirSync } from 'node:fs';
import { mendGlobalGitInstall } from './test/packaging/global-git-install.mjs';

mendGlobalGitInstall();
const { build } = await import('esbuild');
const { default: writeFileAtomic } = await import('write-file-atomic');

const node = { platform: 'node', format: 'cjs', target: 'node20', mainFields: ['module', 'main'] };
const program = { ...node, banner: { js: '#!/usr/bin/env node' } };

/** Keeps the commands that need the large libraries in a file of their own, which `muster status` never reads. */
const workApart = {
  name: 'work-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/cli-work$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { path: './cli-work.js', external: true } : undefined,
    );
  },
};

const bundles = {
  cli: {
    ...program,
    entryPoints: { cli: 'src/cli/main.ts', 'cli-work': 'src/cli/cli-work.ts' },
    plugins: [workApart],
    // `import()` becomes `require()`, which spares starting Node's loader of ES modules.
    supported: { 'dynamic-import': false },
  },
  runner: { ...node, entryPoints: { runner: 'src/core/runner/main.ts' } },
  'demo-agent': { ...program, entryPoints: { 'demo-agent': 'src/demo/agent.ts' } },
  extension: { ...node, entryPoints: { extension: 'src/extension/main.ts' }, external: ['vscode'] },
  panel: {
    entryPoints: { panel: 'src/webview/main.tsx' },
    format: 'iife',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  },
};

async function bundle(name) {
  if (!bundles[name]) throw new Error(`There is no bundle "${name}". There are: ${Object.keys(bundles).join(', ')}.`);
  const { outputFiles } = await build({ ...bundles[name], outdir: 'dist', bundle: true, minify: true, write: false });
  // A runner that starts during a build must find a whole file.
  for (const file of outputFiles) await writeFileAtomic(file.path, Buffer.from(file.contents), { mode: 0o755 });
}

mkdirSync('dist', { recursive: true });
const asked = process.argv.slice(2);
const results = await Promise.allSettled((asked.length > 0 ? asked : Object.keys(bundles)).map(bundle));
for (const { reason } of results.filter(({ status }) => status === 'rejected')) {
  // esbuild has printed its own errors.
  if (!reason.errors) console.error(reason);
  process.exitCode = 1;
}
