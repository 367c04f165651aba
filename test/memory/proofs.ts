import type { Proofs } from '../../src/core/workflows/proving';
import { changedPaths, withFile } from './repository';
import { type Disk, worktreesOn } from './services';

/** What a proof runs is kept out of `disk.ran`, which lists the work's own checks. */
export function proofsOn(disk: Disk, context): Proofs {
  const { repo } = disk;
  const { check } = worktreesOn({ ...disk, ran: [] }, context);
  return {
    has: async (commit) => repo.commits.has(commit),
    changed: async (base, head) => changedPaths(repo.files(base), repo.files(head)),
    read: async (commit, path) => repo.files(commit)[path],
    async overlay({ base, head, paths, texts = {} }) {
      const apply = (files, path) => withFile(files, path, texts[path] ?? repo.files(head)[path]);
      return repo.commit([base], paths.reduce(apply, repo.files(base)), 'Part of the work');
    },
    attempt: async (commit, command, beside) => ((await beside.check)?.green ? check(commit, [command]) : undefined),
    async confirm(without, whole, command) {
      const again = await check(without, [command]);
      return again.green ? [again] : [again, await check(whole, [command])];
    },
  };
}
