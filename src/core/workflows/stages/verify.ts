import { redText } from '../../prompts/retries';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { checkFacts } from './integration';
import type { Work } from './work';

/** Runs the work's tests. Returns what is red, and a commit that was `rejected` counts as red. */
export async function verify(run: Run, work: Work, rejected?: string): Promise<string | undefined> {
  const { subject, head: commit, worktree, round } = work;
  if (rejected) {
    run.record('rejected', { kind: 'remark.made', subject, text: `commit refused: ${oneLine(rejected, 300)}` });
    return rejected;
  }
  work.check = await run.step('verify', ({ worktrees, packages }) => {
    // Most work is green, so what its reviewer reads is made while the tests run.
    packages.prepare(subject, work.reviewed ?? work.base, commit);
    return worktrees.check(commit, work.verify, worktree);
  });
  run.record('verified', ...checkFacts(subject, round, 'work', work.check));
  return work.check?.green === false ? redText(work.check) : undefined;
}
