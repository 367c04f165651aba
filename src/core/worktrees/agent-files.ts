import { copyFileSync, mkdirSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { commandOf, hooksIn, ownSettings, pathsIn } from '../agents/claude/own-settings';
import { namesIn } from '../files';
import type { Git } from '../git/git';
import { isAmong } from '../git/status';
import { isInstalled } from '../git/untracked';
import { pathWithin } from '../path-within';

// People keep their agent's rules, hooks and instructions out of git. A worktree has copies of them for as long as an
// agent works in it, so that no commit and no test sees them.

const NAMES = ['.claude', '.mcp.json', 'CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md'];
/** Claude Code keeps whole checkouts in the first. */
const LEFT_OUT = /(^|\/)(\.claude\/worktrees|\.git|logs?|__pycache__)$|\.(log|jsonl)$/;
/** A hook's packages are linked, since they are too many to copy for each call. */
const PACKAGES = /(^|\/)(node_modules|\.?venv)$/;
const SCRIPT = /(^|\/)[^./]+$|\.(sh|bash|py|[cm]?[jt]s|rb|pl|ps1)$/;

/** Lists the files of the person's agent set-up that git does not track. `git` is in their checkout. */
export async function agentFilesIn(git: Git, env: NodeJS.ProcessEnv): Promise<string[]> {
  const untracked = await git.list(['ls-files', '-z', '--others', '--directory']);
  const named = untracked.filter((path) => path.split('/').some((name) => NAMES.includes(name)));
  const scripts = ownSettings(git.dir, env)
    .flatMap(hooksIn)
    .flatMap((hook) => pathsIn(commandOf(hook), git.dir, env))
    .flatMap((path) => pathWithin(git.dir, resolve(git.dir, path)) || [])
    .filter((path) => SCRIPT.test(path) && isAmong(path, untracked) && !isInstalled(path))
    .filter((path) => statSync(join(git.dir, path), { throwIfNoEntry: false })?.isFile());
  return [...new Set([...named.flatMap((path) => filesAt(git.dir, path.replace(/\/$/, ''), [])), ...scripts])];
}

/** Follows links, since people link their set-up from elsewhere. `above` holds the real folders on the way. */
function filesAt(root: string, path: string, above: string[]): string[] {
  const full = join(root, path);
  const entry = LEFT_OUT.test(path) ? undefined : statSync(full, { throwIfNoEntry: false });
  if (!entry?.isDirectory()) return entry?.isFile() ? [path] : [];
  if (PACKAGES.test(path)) return [path];
  const real = realpathSync(full);
  return above.includes(real)
    ? []
    : namesIn(full).flatMap((name) => filesAt(root, `${path}/${name}`, [...above, real]));
}

/** Returns those of `paths` that the worktree's commit does not have itself. */
export async function lackedBy(worktree: Git, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const tracked = new Set(await worktree.list(['ls-tree', '-r', '-z', '--name-only', 'HEAD']));
  return paths.filter((path) => !tracked.has(path));
}

export function copyIn(checkout: string, dir: string, paths: string[]): void {
  for (const path of inside(dir, paths)) {
    const [from, to] = [join(checkout, path), join(dir, path)];
    const entry = statSync(from, { throwIfNoEntry: false });
    if (!entry) continue;
    rmSync(to, { recursive: true, force: true });
    mkdirSync(dirname(to), { recursive: true });
    if (entry.isDirectory()) symlinkSync(from, to, 'junction');
    else copyFileSync(from, to);
  }
}

/** Removes these files, and the folders that are then empty. */
export function takeOut(dir: string, paths: string[]): void {
  for (const path of inside(dir, paths)) {
    rmSync(join(dir, path), { recursive: true, force: true });
    for (let up = posix.dirname(path); up !== '.' && namesIn(join(dir, up)).length === 0; up = posix.dirname(up)) {
      rmSync(join(dir, up), { recursive: true, force: true });
    }
  }
}

/** A command may have put a link in a folder's place, and nothing is written or removed through one. */
function inside(dir: string, paths: string[]): string[] {
  return paths.filter((path) => pathWithin(dir, dirname(join(dir, path))) === path.split('/').slice(0, -1).join('/'));
}
