import { existsSync, lstatSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mayWrite } from '../scopes/lockfiles';
import type { Scope } from '../scopes/scope';
import { listed } from '../wording';
import { isCompiled } from './compiled';
import { GitError } from './failure';
import { type Git, gitFailure, gitOutput, onPaths, PLAIN_DIFF } from './git';
import { withHiddenChanges } from './marks';
import { putOnBranch } from './refs';
import { type Change, changesIn, gitFile, headOf, isAmong, stage } from './status';
import { addedInSubmodules } from './untracked';

export interface CommitRequest {
  /** HEAD was here when the agent started. */
  parent: string;
  message: string;
  /** Names the step, so that a commit made just before a crash is found and not made again. */
  step: string;
  /** A change must be inside one of these. */
  scopes: Scope[];
  /** Muster or the set-up command put these files there, so they are never committed. */
  setupFiles: string[];
  /** A merge left these files conflicted. */
  conflicts: string[];
  /** These values must reach no commit. */
  secrets: string[];
  /** The commit is made on this branch. Without one, HEAD is detached. */
  branch?: string;
  /** No agent has worked since `parent` was HEAD, so a commit on top of it is a person's, and is kept. */
  keepCommits?: boolean;
  /** Changes outside the scopes are only named, so that the agent can ask to keep them. */
  askFirst?: boolean;
  /** Returns the reason if the change of a path that is in scope cannot be committed. */
  objection(path: string): Promise<string | undefined>;
  /** Gets the changes outside the scopes as a patch, before they are taken out. */
  setAside(paths: string[], patch: string): void;
  /** Gets the new files that a compiler made, before they are removed. */
  leaveOut(paths: string[]): void;
}

export type CommitResult =
  | { kind: 'committed'; head: string }
  | { kind: 'unchanged' }
  /** This comes only with `askFirst`. Nothing has been taken out or committed. */
  | { kind: 'outside'; paths: string[] }
  /** An agent can put this right. The edits are still there. */
  | { kind: 'rejected'; output: string };

const TRAILER = 'Muster-Step';

/** Commits what is in a worktree, with the user's hooks and signing. It is safe to repeat. */
export async function commitWork(git: Git, request: CommitRequest): Promise<CommitResult> {
  const head = await headOf(git);
  if (head !== request.parent) {
    const steps = await git.run(['log', '-1', '--no-show-signature', `--format=%(trailers:key=${TRAILER},valueonly)`]);
    if (steps.split('\n').includes(request.step)) return { kind: 'committed', head };
    if (request.keepCommits && (await git.contains(head, request.parent))) {
      const rest = await commitWork(git, { ...request, parent: head });
      return rest.kind === 'unchanged' ? { kind: 'committed', head } : rest;
    }
    // The agent made commits of its own. Their changes stay, and are judged like any others.
    await git.run(['update-ref', '--no-deref', 'HEAD', request.parent]);
  }

  const found = await withoutSetupFiles(git, await withHiddenChanges(git), request.setupFiles);
  const changes = withoutCompiled(git, found, request);
  const nested = changes.find(({ path }) => path.endsWith('/'));
  if (nested) return reject(`${nested.path} holds a git repository of its own. Remove ${nested.path}.git.`);
  const edited = await editedSubmodule(git, changes);
  if (edited)
    return reject(`Files in the submodule ${edited} were changed, and no commit here can hold that. Undo it.`);
  const added = (await addedInSubmodules(git)).filter((path) => !isAmong(path, request.setupFiles));
  if (added.length > 0) {
    const names = listed(added.slice(0, 20));
    return reject(`No commit here can hold a file that is added in a submodule. Move or remove: ${names}`);
  }
  const merging = existsSync(gitFile(git, 'MERGE_HEAD'));
  if (changes.length === 0 && !merging) return { kind: 'unchanged' };
  const paths = changes.map(({ path }) => path);
  const outside = paths.filter((path) => !mayWrite(request.scopes, path, paths));
  if (outside.length > 0 && request.askFirst) return { kind: 'outside', paths: outside };
  for (const path of paths) {
    const objection = await request.objection(path);
    if (objection) return reject(objection);
  }
  await stage(git, paths);
  if (outside.length > 0) await takeOut(git, outside, request);
  if (outside.length === paths.length && !merging) return { kind: 'unchanged' };

  const unresolved = request.conflicts.filter((path) => hasConflictMarkers(join(git.dir, path)));
  if (unresolved.length > 0) return reject(`Conflict markers are still in ${unresolved.join(', ')}.`);
  const leak = await fileWithSecret(git, request);
  if (leak) return reject(`${leak} holds the value of a key or password. Read it from the environment instead.`);

  await putOnBranch(git, request.branch);
  const args = ['commit', '--quiet', '--cleanup=whitespace', '--file=-'];
  const input = `${request.message.trim()}\n\n${TRAILER}: ${request.step}\n`.replaceAll('\0', '');
  const result = await git.attempt(args, { input });
  if (result.exitCode === 0) return { kind: 'committed', head: await headOf(git) };
  // A hook's refusal is 1. Anything else, such as a missing signer, is for a person to mend.
  if (result.exitCode !== 1) throw new GitError(`${commitFailure(result).message}\nThe edits are kept in ${git.dir}.`);
  if (!merging && (await changesIn(git)).every(({ path }) => isAmong(path, request.setupFiles))) {
    return { kind: 'unchanged' };
  }
  return reject(`The commit was rejected:\n${gitOutput(result)}`);
}

/** Explains a commit that failed for another reason than a hook's refusal. */
export function commitFailure(result: Parameters<typeof gitOutput>[0]): GitError {
  const slow = 'A hook or your signing program did not finish. If it needs more time, raise limits.checkMinutes.';
  return gitFailure(['commit'], result, result.exitCode === null ? slow : undefined);
}

function reject(output: string): CommitResult {
  return { kind: 'rejected', output };
}

async function editedSubmodule(git: Git, changes: Change[]): Promise<string | undefined> {
  for (const { path } of changes.filter((change) => existsSync(join(git.dir, change.path, '.git')))) {
    const inner = git.at(join(git.dir, path));
    if ((await changesIn(inner, 'normal')).some(({ state }) => state !== '??')) return path;
    // A commit that was made in this clone of the submodule would be lost with the worktree.
    const madeHere = await inner.run(['log', '--walk-reflogs', '--grep-reflog=^commit', '--format=%H', 'HEAD']);
    if (madeHere.includes(await headOf(inner))) return path;
  }
  return undefined;
}

/** Returns all that differs from `commit`, new files too. Every patch here is in Latin-1, which keeps any bytes. */
export async function patchOfWork(git: Git, commit: string, setupFiles: string[]): Promise<string> {
  const changes = await withoutSetupFiles(git, await changesIn(git), setupFiles);
  await stage(
    git,
    changes.map(({ path }) => path),
  );
  return patchOf(git, ['--cached', commit]);
}

async function patchOf(git: Git, range: string[]): Promise<string> {
  const patch = await git.run(['diff', ...PLAIN_DIFF, '--binary', '--unified=3', ...range], { encoding: 'latin1' });
  return patch && `${patch}\n`;
}

async function withoutSetupFiles(git: Git, changes: Change[], setupFiles: string[]): Promise<Change[]> {
  const isSetupFile = ({ path, state }: Change): boolean => /^[?A]/.test(state) && isAmong(path, setupFiles);
  const staged = changes.filter((change) => isSetupFile(change) && change.state !== '??').map(({ path }) => path);
  if (staged.length > 0) await git.run(...onPaths(['rm', '--cached', '--force', '--quiet'], staged));
  return changes.filter((change) => !isSetupFile(change) && !removedIfPlaceholder(git.dir, change));
}

/** An agent that runs the tests leaves their programs behind. A file that a scope names is kept. */
function withoutCompiled({ dir }: Git, changes: Change[], { scopes, leaveOut }: CommitRequest): Change[] {
  const named = new Set(scopes.flatMap(({ writable }) => writable));
  const compiled = new Set(
    changes.filter(({ path, state }) => state === '??' && !named.has(path) && isCompiled(dir, path)),
  );
  if (compiled.size > 0) leaveOut([...compiled].map(({ path }) => path));
  for (const { path } of compiled) rmSync(join(dir, path));
  return changes.filter((change) => !compiled.has(change));
}

/** Claude Code's sandbox mounts over empty, read-only files of its own making, which stay if it is killed. */
function removedIfPlaceholder(dir: string, { path, state }: Change): boolean {
  const entry =
    state === '??' && path.startsWith('.') ? lstatSync(join(dir, path), { throwIfNoEntry: false }) : undefined;
  if (!entry?.isFile() || entry.size > 0 || (entry.mode & 0o222) !== 0) return false;
  rmSync(join(dir, path), { force: true });
  return true;
}

async function takeOut(git: Git, paths: string[], { parent, setAside }: CommitRequest): Promise<void> {
  const all = await git.run(['write-tree']);
  await git.run(...onPaths(['reset', '--quiet', parent], paths));
  const kept = await git.run(['write-tree']);
  if (all === kept) return;
  setAside(paths, await patchOf(git, [kept, all]));
  await git.run(['read-tree', '--reset', all]);
  await git.run(['read-tree', '--reset', '-u', kept]);
}

function hasConflictMarkers(file: string): boolean {
  return !!lstatSync(file, { throwIfNoEntry: false })?.isFile() && /^(<{7}|>{7}) /m.test(readFileSync(file, 'latin1'));
}

/** A value that the repository already holds is no secret. */
async function fileWithSecret(git: Git, { secrets, parent }: CommitRequest): Promise<string | undefined> {
  if (secrets.length === 0) return undefined;
  const staged = await git.run(['diff', ...PLAIN_DIFF, '--cached', '--text', '--unified=0']);
  for (const secret of secrets.filter((value) => staged.includes(value))) {
    const search = (where: string): ReturnType<Git['attempt']> =>
      git.attempt(['grep', '--no-color', '-l', '-F', '-f', '-', where], { input: `${secret}\n` });
    if ((await search(parent)).exitCode !== 0) return (await search('--cached')).stdout.split('\n')[0];
  }
  return undefined;
}
