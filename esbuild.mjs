import { existsSync, mkdirSync } from 'node:fs';
import { build } from 'esbuild';
import writeFileAtomic from 'write-file-atomic';

const node = { platform: 'node', format: 'cjs', target: 'node20', mainFields: ['module', 'main'] };
const program = { ...node, banner: { js: '#!/usr/bin/env node' } };

const bundles = {
  cli: { ...program, entry: 'src/cli/main.ts' },
  runner: { ...node, entry: 'src/core/runner/main.ts' },
  'demo-agent': { ...program, entry: 'src/demo/agent.ts' },
  extension: { ...node, entry: 'src/extension/main.ts', external: ['vscode'] },
  panel: { entry: 'src/webview/main.tsx', format: 'iife', target: 'es2022', loader: { '.ttf': 'file' } },
};

async function bundle(name) {
  const { entry, ...options } = bundles[name];
  if (!existsSync(entry)) return;
  const { outputFiles } = await build({
    ...options,
    entryPoints: { [name]: entry },
    outdir: 'dist',
    bundle: true,
    minify: true,
    write: false,
  });
  // A runner that starts during a build must find a whole file.
  for (const file of outputFiles) await writeFileAtomic(file.path, Buffer.from(file.contents), { mode: 0o755 });
}

mkdirSync('dist', { recursive: true });
const asked = process.argv.slice(2);
await Promise.all((asked.length > 0 ? asked : Object.keys(bundles)).map(bundle));
