// Builds dist/. Usage: node esbuild.mjs [--watch] [BUNDLE...]
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

/**
 * Makes `npm install --global GIT_URL` work. To build a git dependency npm runs `npm install` in a temporary clone, and
 * passes `--global` on to it. That installs none of the clone's packages, and instead links the clone itself into the
 * global folder, where the link is left dangling once the clone is removed.
 */
function prepareGlobalGitInstall() {
  const { npm_config_global: global, npm_config_global_prefix: prefix, npm_package_name: name } = process.env;
  const isTemporaryClone = process.env._PACOTE_NO_PREPARE_ !== undefined;
  if (global !== 'true' || !isTemporaryClone) return;

  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: 'inherit',
  });
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (existsSync(link) && realpathSync(link) === realpathSync('.')) {
    unlinkSync(link);
    mkdirSync(link);
  }
}

prepareGlobalGitInstall();
// These are imported late, because the call above may have to install them first.
const { build, context } = await import('esbuild');
const { default: writeFileAtomic } = await import('write-file-atomic');

const node = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  mainFields: ['module', 'main'],
  // `import()` becomes `require()`, which spares starting Node's loader of ES modules.
  supported: { 'dynamic-import': false },
};
const program = { ...node, banner: { js: '#!/usr/bin/env node' } };

/** Keeps the commands that need the large libraries in files of their own, which `muster status` never reads. */
const splitCli = {
  name: 'split-cli',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/cli-(work|mcp)$/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path: `${path}.js`, external: true } : undefined,
    );
  },
};

/** Keeps BullMQ and ioredis in dist/queue.js, which a run on one machine never reads. */
const splitQueue = {
  name: 'split-queue',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/libraries$/ }, ({ importer }) =>
      /core.queue/.test(importer) ? { path: './queue.js', external: true } : undefined,
    );
  },
};

/** BullMQ does not say that its PostgreSQL backend can be left out where nothing uses it. */
const dropPostgres = {
  name: 'drop-postgres',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(postgres|utils\/with-backend)$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.endsWith('postgres') ? `${path}/index.js` : `${path}.js`),
      sideEffects: false,
    }));
  },
};

const VENDOR = 'node_modules/@anthropic-ai/sandbox-runtime/vendor';
const SCRIPTS = 'src/core/sandbox/scripts';
/** The hooks that Muster's git commands can start. */
const HOOKS = [
  ...['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'pre-merge-commit', 'post-merge'],
  ...['post-checkout', 'post-index-change', 'reference-transaction'],
];

/** The files that are copied beside the sandbox's launcher: each name in dist/sandbox, and its source. */
const SANDBOX_FILES = {
  ...Object.fromEntries(['confine', 'enter', 'claude-shell'].map((name) => [name, `${SCRIPTS}/${name}`])),
  ...Object.fromEntries(HOOKS.map((name) => [`hooks/${name}`, `${SCRIPTS}/hook`])),
  'bin/git': `${SCRIPTS}/git`,
  'unnested/bwrap': `${SCRIPTS}/bwrap`,
  'apply-seccomp-x64': `${VENDOR}/seccomp/x64/apply-seccomp`,
  'apply-seccomp-arm64': `${VENDOR}/seccomp/arm64/apply-seccomp`,
  'proxy-agent.jar': `${VENDOR}/java-proxy-agent/srt-proxy-agent.jar`,
  'LICENSE.sandbox-runtime': `${VENDOR}/../LICENSE`,
};

/** Adds those files to the launcher's, with a digest of them all that names each installed copy. */
const copySandboxFiles = {
  name: 'copy-sandbox-files',
  setup(bundler) {
    // A plugin can add files to the watch only by loading one, so this loads the entry point.
    bundler.onLoad({ filter: /launcher.main\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path),
      loader: 'ts',
      watchFiles: Object.values(SANDBOX_FILES).map((source) => resolve(source)),
    }));
    bundler.onEnd(({ errors, outputFiles }) => {
      if (errors.length > 0) return;
      for (const [name, source] of Object.entries(SANDBOX_FILES)) {
        outputFiles.push({ path: `dist/sandbox/${name}`, contents: readFileSync(source) });
      }
      const hash = outputFiles.reduce((sum, { contents }) => sum.update(contents), createHash('sha256'));
      outputFiles.push({ path: 'dist/sandbox/digest', contents: hash.digest('hex').slice(0, 12) });
    });
  },
};

/** A runner that starts during a build must find whole files, which esbuild's own writing does not promise. */
const writeAtomically = {
  name: 'write-atomically',
  setup(bundler) {
    bundler.onEnd(async ({ errors, outputFiles }) => {
      if (errors.length > 0) return;
      for (const { path, contents } of outputFiles) {
        mkdirSync(dirname(path), { recursive: true });
        await writeFileAtomic(path, Buffer.from(contents), { mode: 0o755 });
      }
    });
  },
};

const bundles = {
  cli: {
    ...program,
    entryPoints: { cli: 'src/cli/main.ts', 'cli-work': 'src/cli/cli-work.ts', 'cli-mcp': 'src/cli/cli-mcp.ts' },
    plugins: [splitCli],
  },
  // BullMQ names the clients of other servers, and a native module that it can do without.
  queue: {
    ...node,
    entryPoints: { queue: 'src/core/queue/libraries.ts' },
    plugins: [dropPostgres],
    external: ['pg', '@valkey/valkey-glide', 'msgpackr-extract'],
  },
  runner: { ...node, entryPoints: { runner: 'src/core/runner/main.ts' } },
  sandbox: {
    ...node,
    entryPoints: { 'sandbox/launcher': 'src/core/sandbox/launcher/main.ts' },
    outExtension: { '.js': '.cjs' },
    plugins: [copySandboxFiles],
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

function optionsOf(name, ...morePlugins) {
  const plugins = [...(bundles[name].plugins ?? []), splitQueue, writeAtomically, ...morePlugins];
  return { ...bundles[name], plugins, outdir: 'dist', bundle: true, write: false };
}

async function buildOnce(names) {
  const results = await Promise.allSettled(names.map((name) => build({ ...optionsOf(name), minify: true })));
  for (const { reason } of results.filter(({ status }) => status === 'rejected')) {
    // esbuild has printed the errors in the source, but not those that a plugin threw, as on a full disk.
    if (!reason.errors || reason.errors.some(({ pluginName }) => pluginName)) console.error(reason.message);
    process.exitCode = 1;
  }
}

function problemLine(severity, { location, text }) {
  const { file, line, column } = location ?? { file: 'esbuild.mjs', line: 1, column: 0 };
  return `${file}:${line}:${column + 1}: ${severity}: ${text}`;
}

/**
 * Rebuilds a bundle when one of its files changes, with a source map and without minifying. The problem matcher in
 * .vscode/tasks.json reads what this prints. F5 starts the editor at the first "finished", so that line waits for every
 * bundle. The editor forgets a problem that a build does not repeat, so each build lists the problems of all bundles.
 */
async function watch(names) {
  const building = new Set();
  const problems = new Map();
  const start = (name) => {
    if (building.size === 0) console.log('[watch] build started');
    building.add(name);
  };
  const finish = (name, { errors, warnings }) => {
    problems.set(name, [
      ...errors.map((message) => problemLine('error', message)),
      ...warnings.map((message) => problemLine('warning', message)),
    ]);
    building.delete(name);
    if (building.size > 0) return;
    for (const line of new Set([...problems.values()].flat())) console.log(line);
    console.log('[watch] build finished');
  };

  for (const name of names) start(name);
  for (const name of names) {
    const report = {
      name: 'report',
      setup(bundler) {
        bundler.onStart(() => start(name));
        bundler.onEnd((result) => finish(name, result));
      },
    };
    const watcher = await context({ ...optionsOf(name, report), sourcemap: true, logLevel: 'silent' });
    await watcher.watch();
  }
}

const { values, positionals } = parseArgs({ options: { watch: { type: 'boolean' } }, allowPositionals: true });
const unknown = positionals.find((name) => !bundles[name]);
if (unknown) throw new Error(`There is no bundle "${unknown}". There are: ${Object.keys(bundles).join(', ')}.`);
await (values.watch ? watch : buildOnce)(positionals.length > 0 ? positionals : Object.keys(bundles));
