import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isStray, namesIn, smallText } from '../files';
import type { Git } from './git';

/** Package managers and compilers keep what they install or cache under these names. */
const TOOL_FOLDERS = new Set([
  ...['node_modules', 'bower_components', '.yarn', '.pnp.cjs', '.pnp.loader.mjs', '.pnpm-store', '.turbo', '.nx'],
  ...['.venv', 'venv', '.tox', '.nox', '.pixi', '__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache'],
  ...['vendor', '.bundle', 'target', '.gradle', 'obj', 'deps', '_build', '.build', 'Pods', '.dart_tool', '.terraform'],
  ...['.stack-work', 'dist-newstyle', '.zig-cache', '.cache', '.direnv', '.claude'],
]);

/** Tells whether a path is, or lies in, a folder of installed packages or a tool's cache. */
export function isInstalled(path: string): boolean {
  return path.split('/').some((name) => TOOL_FOLDERS.has(name) || name.endsWith('.egg-info'));
}

/** Lists what git does not track, in submodules too, with ignored files and empty folders. A folder ends in a slash. */
export async function untrackedIn(git: Git): Promise<string[]> {
  const flags = ['--directory'];
  return (await Promise.all([others(git, flags), inSubmodules(git, flags)])).flat();
}

/** Lists the new files in submodules, which `git status` does not. What a build or a test leaves there is left out. */
export async function addedInSubmodules(git: Git): Promise<string[]> {
  const added = await inSubmodules(git, ['--exclude-standard']);
  return added.filter(
    (path) => !isInstalled(path) && !isStray(path) && !/\.(o|a|d|so|dylib|pyc|class|log)$/.test(path),
  );
}

function others(git: Git, flags: string[]): Promise<string[]> {
  return git.list(['ls-files', '-z', '--others', ...flags]);
}

async function inSubmodules(git: Git, flags: string[]): Promise<string[]> {
  if (!smallText(join(git.dir, '.gitmodules'))) return [];
  const links = (await git.list(['ls-files', '-z', '--stage'])).filter((entry) => entry.startsWith('160000'));
  const found: string[][] = [];
  for (const path of new Set(links.map((entry) => entry.slice(entry.indexOf('\t') + 1)))) {
    const inner = git.at(join(git.dir, path));
    // The folder of a submodule that is not checked out should be empty.
    const paths = existsSync(join(inner.dir, '.git'))
      ? (await others(inner, flags)).concat(await inSubmodules(inner, flags))
      : namesIn(inner.dir);
    found.push(paths.map((below) => `${path}/${below}`));
  }
  return found.flat();
}
