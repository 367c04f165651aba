import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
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
  sandbox: {
    ...node,
    entryPoints: { 'sandbox/launcher': 'src/core/sandbox/launcher/main.ts' },
    outExtension: { '.js': '.cjs' },
    // The library asks where it is, which CommonJS spells another way.
    define: { 'import.meta.url': 'ownUrl' },
    banner: { js: "const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
  },
  'demo-agent': { ...program, entryPoints: { 'demo-agent': 'src/demo/agent.ts' } },
  extension: { ...node, entryPoints: { extension: 'src/extension/main.ts' }, external: ['vscode'] },
  panel: {
    entryPoints: { panel: 'src/webview/main.tsx' },
    format: 'iife',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  },
};

const VENDOR = 'node_modules/@anthropic-ai/sandbox-runtime/vendor';
const SCRIPTS = 'src/core/sandbox/scripts';
/** The hooks that Muster's git commands can start. */
const HOOKS = [
  ...['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'pre-merge-commit', 'post-merge'],
  ...['post-checkout', 'post-index-change', 'reference-transaction'],
];

/** The files that go beside the sandbox's launcher, and a digest of them all that names each installed copy. */
function besideLauncher(launcher) {
  const sources = {
    ...Object.fromEntries(['confine', 'enter', 'claude-shell'].map((name) => [name, `${SCRIPTS}/${name}`])),
    ...Object.fromEntries(HOOKS.map((name) => [`hooks/${name}`, `${SCRIPTS}/hook`])),
    'bin/git': `${SCRIPTS}/git`,
    'apply-seccomp-x64': `${VENDOR}/seccomp/x64/apply-seccomp`,
    'apply-seccomp-arm64': `${VENDOR}/seccomp/arm64/apply-seccomp`,
    'proxy-agent.jar': `${VENDOR}/java-proxy-agent/srt-proxy-agent.jar`,
    'LICENSE.sandbox-runtime': `${VENDOR}/../LICENSE`,
  };
  const files = Object.entries(sources).map(([name, source]) => ({
    path: `dist/sandbox/${name}`,
    contents: readFileSync(source),
  }));
  const hash = [launcher, ...files].reduce((sum, { contents }) => sum.update(contents), createHash('sha256'));
  return [...files, { path: 'dist/sandbox/digest', contents: hash.digest('hex').slice(0, 12) }];
}

async function bundle(name) {
  if (!bundles[name]) throw new Error(`There is no bundle "${name}". There are: ${Object.keys(bundles).join(', ')}.`);
  const { outputFiles } = await build({ ...bundles[name], outdir: 'dist', bundle: true, minify: true, write: false });
  for (const file of [...outputFiles, ...(name === 'sandbox' ? besideLauncher(outputFiles[0]) : [])]) {
    mkdirSync(dirname(file.path), { recursive: true });
    // A runner that starts during a build must find a whole file.
    await writeFileAtomic(file.path, Buffer.from(file.contents), { mode: 0o755 });
  }
}

const asked = process.argv.slice(2);
const results = await Promise.allSettled((asked.length > 0 ? asked : Object.keys(bundles)).map(bundle));
for (const { reason } of results.filter(({ status }) => status === 'rejected')) {
  // esbuild has printed its own errors.
  if (!reason.errors) console.error(reason);
  process.exitCode = 1;
}
