import { standingOf } from '../../src/core/git/standing';
import type { CheckResult } from '../../src/core/journal/events';
import { ownParts } from '../../src/core/journal/parts';
import { branchOf } from '../../src/core/journal/paths';
import { mayWrite } from '../../src/core/scopes/lockfiles';
import { inScope } from '../../src/core/scopes/scope';
import { scopesOf } from '../../src/core/workflows/grants';
import type { Commits, RunBranch, TargetBranch, Trial, Worktrees } from '../../src/core/workflows/world';
import { type Command, commandFor } from './commands';
import { changedPaths, type Files, mergeFiles, type Repository, withFile } from './repository';

// The interfaces of src/core/workflows/world.ts, on a repository in memory.

export interface MemoryWorktree {
  head: string;
  files: Files;
  /** A merge of this commit has begun. */
  merging?: string;
}

/** This is all that outlives a runner, besides the journal. */
export interface Disk {
  repo: Repository;
  worktrees: Map<string, MemoryWorktree>;
  reports: Map<string, string>;
  commands: Record<string, Command>;
  /** Each command that was run, with the files that it saw. */
  ran: { command: string; files: Files }[];
  /** Stands for git's commit hooks. It returns its complaint, if it has one. */
  hook?: (commit: { message: string; files: Files }) => string | false | undefined;
}

async function check(disk: Disk, commit: string, commands: string[]) {
  const files = disk.repo.files(commit);
  let result: CheckResult | undefined;
  for (const command of new Set(commands)) {
    disk.ran.push({ command, files });
    const said = await commandFor(command, disk.commands)(files);
    const [green, output] = [said === true, typeof said === 'string' ? said : ''];
    result = { command, commit, green, output, exitCode: green ? 0 : 1, flaky: false, timedOut: false, ms: 0 };
    if (!green) break;
  }
  return result;
}

export function worktreesOn(disk: Disk, { state, journal }) {
  const { repo, worktrees } = disk;
  return {
    check: (commit, commands) => check(disk, commit, commands),
    warmUp: async () => {},
    addSpares: () => {},
    greenBefore: async () => undefined,
    async lease(key: string, holder: string, commit: string) {
      const dir = `/memory/${holder}`;
      if (!state.leases.has(holder)) worktrees.set(dir, { head: commit, files: repo.files(commit) });
      const { head } = worktrees.get(dir);
      const base = state.leases.has(holder) ? repo.mergeBase(head, state.head ?? state.spec.base) : commit;
      journal.append({ type: 'workspace.leased', key, holder, lease: { dir, head, base } });
    },
    async release(key: string, { holder, dir }) {
      journal.append({ type: 'workspace.released', key, holder });
      worktrees.delete(dir);
    },
  } satisfies Worktrees & Record<string, unknown>;
}

export function commitsOn(disk: Disk, { state }): Commits {
  const { repo, worktrees } = disk;
  const reset = (dir: string, head: string) => worktrees.set(dir, { head, files: repo.files(head) });
  return {
    async commit(key, { dir }, { subject, parent, scopes, askFirst, ...request }) {
      const worktree = worktrees.get(dir);
      const message = `${request.message}\n\nMuster-Step: ${key}`;
      if (repo.commits.get(worktree.head).message === message) return { kind: 'committed', head: worktree.head };
      const before = repo.files(parent);
      const paths = changedPaths(before, worktree.files);
      const outside = paths.filter((path) => !mayWrite(scopesOf(state, subject, scopes), path, paths));
      if (askFirst && outside.length > 0) return { kind: 'outside', paths: outside };
      for (const path of outside) worktree.files = withFile(worktree.files, path, before[path]);
      const { files, merging } = worktree;
      if (outside.length === paths.length && !merging) return { kind: 'unchanged' };
      const unresolved = request.conflicts.filter((path) => files[path]?.includes('<<<<<<<'));
      if (unresolved.length > 0) return { kind: 'rejected', output: `Conflict markers are still in ${unresolved}.` };
      const complaint = disk.hook?.({ message, files });
      if (complaint) return { kind: 'rejected', output: `The commit was rejected:\n${complaint}` };
      const head = repo.commit(merging ? [parent, merging] : [parent], files, message);
      reset(dir, head);
      return { kind: 'committed', head };
    },
    async catchUp({ dir }, _, onto) {
      const { head, files: edited } = worktrees.get(dir);
      const merged = repo.merge(head, onto, 'Merge the newer head into the work');
      const carried = merged.head && mergeFiles(repo.files(head), repo.files(merged.head), edited);
      if (!carried || carried.conflicts.length > 0) return undefined;
      worktrees.set(dir, { head: merged.head, files: carried.files });
      return merged.head;
    },
    async beginMerge({ dir }, onto, commit) {
      const { files, conflicts } = repo.mergedFiles(onto, commit);
      worktrees.set(dir, { head: onto, files, merging: commit });
      return conflicts;
    },
    abandonMerge: async (_, { dir }, __, onto) => void reset(dir, onto),
  };
}

export function branchOn(disk: Disk, { state, journal }) {
  const { repo } = disk;
  const name = branchOf(state);
  const catchUp = () => {
    const head = repo.tip(name);
    if (head !== state.head) journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.moved', head }] });
  };
  const trial = async (changes, standing: string[], apply) => {
    const made: Trial = { from: state.head, head: branch.head, merged: [], refused: [] };
    const commands = [...standing];
    for (const change of changes) {
      const { subject, verify = [] } = change;
      const result = apply(made.head, change);
      if (!result.head) made.refused.push({ subject, ...result });
      else {
        made.merged.push({ subject, before: made.head, after: result.head });
        made.head = result.head;
        commands.push(...verify);
      }
    }
    return made.merged.length > 0 ? { ...made, check: await check(disk, made.head, commands) } : made;
  };
  const branch: RunBranch = {
    get head() {
      return state.head ?? state.spec.base;
    },
    async headIfChanged(base, paths) {
      const changed = changedPaths(repo.files(base), repo.files(branch.head));
      return changed.some((path) => inScope({ writable: paths, forbidden: [] }, path)) ? branch.head : undefined;
    },
    lacking: async (commits) => commits.filter((commit) => !repo.contains(branch.head, commit)),
    checkedWith: async () => [],
    tryMerges: (candidates, commands) =>
      trial(candidates, commands, (head, other) => repo.merge(head, other.head, `Merge ${other.name}`)),
    tryReverts: (merges, message, commands) =>
      trial(merges, commands, (head, { before, after }) => {
        const { files, conflicts } = mergeFiles(repo.files(after), repo.files(head), repo.files(before));
        return conflicts.length > 0 ? { conflicts } : { head: repo.commit([head], files, message) };
      }),
    async move({ from, head }) {
      // As in git, a move that has been made already counts.
      const moves = from === head || [from, head].includes(repo.tip(name));
      if (moves && from !== head && repo.tip(name) !== head) repo.point(name, head);
      catchUp();
      return moves;
    },
    async follow(from, to, { tip, missing = [] }) {
      if (branch.head !== from) return repo.contains(branch.head, to) ? branch.head : undefined;
      const head =
        !state.head || repo.contains(to, from) ? to : repo.commit([from, to], repo.files(to), 'Merge the target');
      const parts = missing.map((part) => ({ ...part, merged: { base: tip, head: to } }));
      journal.append({ type: 'facts.recorded', facts: [{ kind: 'branch.based', head, parts }] });
      return (await branch.move({ from: state.head, head })) ? head : undefined;
    },
  };
  return { branch, catchUp };
}

/** There is no checkout and no remote in memory, so landing as edits and pull requests are tested on real git. */
export function targetOn(disk: Disk, { state }): Partial<TargetBranch> {
  const { repo } = disk;
  return {
    tipOf: async (branch) => repo.tip(branch),
    async compare(branch, head, { again }) {
      const tip = repo.tip(branch);
      if (!tip) return undefined;
      const missing = ownParts(state).filter(
        (part) => (again || !part.form) && !repo.contains(tip, (part.as ?? part).head),
      );
      return standingOf({ contains: async (a, b) => repo.contains(a, b) }, tip, head, missing);
    },
    recentChanges: async () => undefined,
    async tryPart(onto, part, { message }, commands) {
      const ours = repo.contains(onto, part.base) ? onto : repo.commit([part.base], repo.files(onto), 'The target');
      const merged = repo.merge(part.head, ours, 'Merge the target');
      if (!merged.head) return { head: part.head, ours, refused: [merged] };
      const head = ours === onto ? merged.head : repo.commit([onto], repo.files(merged.head), message);
      return { head, refused: [], check: await check(disk, head, commands) };
    },
    squash: async (tip, head, message) => ({ head: repo.commit([tip], repo.files(head), message) }),
    async advance(branch, { base, head }) {
      if (repo.tip(branch) === base) repo.point(branch, head);
      return repo.contains(branch, head) ? undefined : `${branch} has moved.`;
    },
  };
}
