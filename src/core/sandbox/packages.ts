import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { smallText } from '../files';
import { hostOf } from '../settings/hosts';

// This file lists the registries that package managers fetch from, and the caches that they write.

const REGISTRIES = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['crates.io', 'index.crates.io', 'static.crates.io', 'static.rust-lang.org', 'proxy.golang.org', 'sum.golang.org'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ...['services.gradle.org', 'rubygems.org', 'index.rubygems.org', 'repo.packagist.org', 'api.nuget.org'],
  ...['repo.hex.pm', 'builds.hex.pm', 'pub.dev'],
];

const REGISTRY_VARIABLE =
  /^(npm_config_.*registry|yarn_(npm_)?registry.*|corepack_npm_registry|bun_config_registry|(pip|uv)_.*index.*|goproxy|cargo_registries_.*_index)$/i;
/** These are looked for in the home folder and in the checkout. */
const REGISTRY_FILES = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml', '.bunfig.toml', 'pip.conf', '.pip/pip.conf', 'uv.toml'],
  ...['.config/pip/pip.conf', '.config/uv/uv.toml', 'pyproject.toml', 'requirements.txt', 'Pipfile', '.condarc'],
  ...['.cargo/config.toml', '.config/go/env', '.m2/settings.xml', 'Gemfile', '.gemrc', 'nuget.config', 'NuGet.Config'],
];
/** Such files also name home pages and schemas, so only a line that sets a registry counts. */
const REGISTRY_LINE =
  /^\s*["']?(@[\w.-]+:registry|registry|npmRegistryServer|-*(extra-)?index(-url)?|-i|url|GOPROXY|source|<url>|<add |- http)/;

export function hostsIn(text: string): string[] {
  return [...text.matchAll(/https?:\/\/[^\s"'<>,|\\]+/g)].flatMap(([url]) => hostOf(url) ?? []);
}

/** Returns the common registries and the user's own. It never reads a worktree, because agents write there. */
export function registries(checkout: string, env: NodeJS.ProcessEnv): string[] {
  const files = [homeOf(env), checkout].flatMap((dir) => REGISTRY_FILES.map((name) => join(dir, name)));
  const lines = [...files, '/etc/pip.conf', '/etc/xdg/pip/pip.conf'].flatMap((file) => smallText(file).split('\n'));
  const variables = Object.entries(env).flatMap(([name, value]) => (REGISTRY_VARIABLE.test(name) ? [value] : []));
  return [...REGISTRIES, ...hostsIn([...variables, ...lines.filter((line) => REGISTRY_LINE.test(line))].join('\n'))];
}

export function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

/**
 * Returns the caches of package managers, and never a manager's whole folder, which holds programs and settings that
 * run unconfined later. A folder must exist to be made writable, so this creates those of the installed tools.
 */
export function packageCaches(env: NodeJS.ProcessEnv): string[] {
  const home = homeOf(env);
  const xdgCache = env.XDG_CACHE_HOME || join(home, '.cache');
  const cache = process.platform === 'darwin' ? join(home, 'Library', 'Caches') : xdgCache;
  const data =
    process.platform === 'darwin' ? join(home, 'Library') : env.XDG_DATA_HOME || join(home, '.local', 'share');
  const within = (dir: string, ...names: string[]): string[] => names.map((name) => join(dir, name));
  const byTool: Record<string, string[]> = {
    npm: [env.npm_config_cache || join(home, '.npm'), join(cache, 'node-gyp'), join(xdgCache, 'node', 'corepack')],
    pnpm: [join(env.PNPM_HOME || join(data, 'pnpm'), 'store'), join(cache, 'pnpm')],
    yarn: [
      env.YARN_CACHE_FOLDER || join(cache, process.platform === 'darwin' ? 'Yarn' : 'yarn'),
      join(home, '.yarn', 'berry'),
    ],
    bun: [join(home, '.bun', 'install', 'cache')],
    deno: [env.DENO_DIR || join(cache, 'deno')],
    python3: [env.PIP_CACHE_DIR || join(cache, 'pip')],
    uv: [env.UV_CACHE_DIR || join(xdgCache, 'uv')],
    poetry: [join(cache, 'pypoetry')],
    pdm: [join(cache, 'pdm')],
    pipenv: [join(cache, 'pipenv'), join(home, '.local', 'share', 'virtualenvs')],
    'pre-commit': [join(xdgCache, 'pre-commit')],
    cargo: within(env.CARGO_HOME || join(home, '.cargo'), 'registry', 'git'),
    go: [env.GOMODCACHE || join(env.GOPATH || join(home, 'go'), 'pkg'), env.GOCACHE || join(cache, 'go-build')],
    java: [
      ...within(join(home, '.m2'), 'repository', 'wrapper'),
      ...within(env.GRADLE_USER_HOME || join(home, '.gradle'), 'caches', 'wrapper', 'daemon', 'native', '.tmp'),
    ],
    bundle: [join(home, '.bundle', 'cache')],
    composer: [join(cache, 'composer')],
    dotnet: [env.NUGET_PACKAGES || join(home, '.nuget', 'packages'), join(home, '.local', 'share', 'NuGet')],
    mix: [join(home, '.hex')],
    dart: [env.PUB_CACHE || join(home, '.pub-cache')],
  };
  for (const [tool, dirs] of Object.entries(byTool)) {
    if (!which.sync(tool, { path: env.PATH, nothrow: true })) continue;
    for (const dir of dirs) makeIfPossible(dir);
  }
  return Object.values(byTool).flat().filter(existsSync);
}

/** A home folder may be read-only, and the tool then has no cache outside the sandbox either. */
export function makeIfPossible(dir: string): void {
  try {
    mkdirSync(dir, { recursive: true });
  } catch {}
}
