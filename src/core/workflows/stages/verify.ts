import { redText } from '../../prompts/retries';
import { mayWrite } from '../../scopes/lockfiles';
import { oneLine } from '../../wording';
import { scopesOf } from '../grants';
import type { Run } from '../run';
import { checkFacts } from './integration';
import { attemptProofs } from './proof';
import type { Blocked, Work } from './work';

/** Runs the work's tests. Returns what is red, and a commit that was `rejected` counts as red. */
export async function verify(run: Run, work: Work, rejected?: string): Promise<string | undefined> {
  const { subject, head: commit, worktree, round } = work;
  if (rejected) {
    run.record('rejected', { kind: 'remark.made', subject, text: `commit refused: ${oneLine(rejected, 300)}` });
    return rejected;
  }
  const verified = await run.step('verify', async (world) => {
    // Most work is green, so what its reviewer reads is made while the tests run.
    world.packages.prepare(subject, work.reviewed ?? work.base, commit);
    const checking = world.worktrees.check(commit, work.verify, worktree);
    const attempting = attemptProofs(world, work, checking);
    await Promise.allSettled([checking, attempting]);
    return { ...(await checking), attempted: await attempting };
  });
  // Earlier releases recorded only the check's result here, and nothing where there was no command.
  const { attempted, ...result } = verified ?? {};
  Object.assign(work, { attempted, check: 'command' in result ? result : undefined });
  run.record('verified', ...checkFacts(subject, round, 'work', work.check));
  return work.check?.green === false ? redText(work.check) : undefined;
}

/** Blocks a task whose own `verify` names something that does not exist, unless the task may create that itself. */
export async function blockIfUnrunnable(run: Run, { subject, scopes, check }: Work): Promise<Blocked | undefined> {
  if (!check?.missing) return undefined;
  const { name, file } = check.missing;
  const isPlansFault = await run.read(
    'unrunnable',
    (state) =>
      state.tasks.some(({ id, planned }) => id === subject && planned.verify === check.command) &&
      !(file && mayWrite(scopesOf(state, subject, scopes), file)),
  );
  if (!isPlansFault) return undefined;
  const fault = `the plan's verify command cannot run, since ${name} does not exist`;
  const wayOn = file ? `Let the task write ${file}` : 'Install it, or have worktrees.setup make it,';
  return {
    blocked: `${fault}. ${wayOn} and resume, or replan.\n${redText(check)}`,
    cause: file ? { kind: 'scope', subject, paths: [file] } : undefined,
  };
}
