import type { Fact, Outcome } from '../../journal/events';
import { factsOf, openFindings, type RunState } from '../../journal/state';
import { claimsNoChange } from '../../prompts/no-change';
import { compose, taskSections } from '../../prompts/sections';
import { writes } from '../../skills/skill';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { testedText } from './integration';
import { review } from './review';
import { verify } from './verify';
import { type Blocked, newWork, type Work } from './work';

// Work that changed nothing is done only if its writer has shown that no change is needed, the tests are green, and a
// reviewer agrees.

/** Says whether the run is to change something for a backlog task, which is closed when the run is done. */
export function owesChange({ spec: { skill, assignment } }: Pick<Run, 'spec'>): boolean {
  return assignment.backlogId !== undefined && writes(skill);
}

/** Ends a unit, solo, squad or legion that owes a change. It has no fix loop: a resume tells its writers what is wrong. */
export async function concludeTask(run: Run, changed: boolean, reports: string[]): Promise<Outcome> {
  if (changed) {
    run.record('objections-replaced', ...(await run.read('objections', (state) => settledObjections(state, ''))));
    return { ok: true, message: `Changes made; ${testedText(run)}` };
  }
  const unproven = await confirmNoChange(run, reports);
  if (unproven) return { ok: false, message: `The task is not done: ${unproven.blocked}`, cause: unproven.cause };
  return { ok: true, message: `No change is needed, and a reviewer agrees; ${testedText(run)}` };
}

async function confirmNoChange(run: Run, reports: string[]): Promise<Blocked | undefined> {
  const { assignment: task, constraints } = run.spec;
  const report = compose(...reports);
  if (!reports.some(claimsNoChange)) {
    return { blocked: `nothing was changed, and no report shows that no change is needed: ${oneLine(report, 300)}` };
  }
  const { head, check } = await run.step('ground', ({ branch, state }) => ({
    head: branch.head,
    check: state.settings.check,
  }));
  const work = newWork({
    subject: '',
    label: 'task',
    title: task.title,
    brief: taskSections({ task, constraints }),
    report,
    scopes: [],
    verify: check ? [check] : [],
    base: head,
    head,
    round: 0,
  });
  const red = await verify(run, work);
  if (red) return { blocked: `nothing was changed, and the check is red: ${red}` };
  return (await reviewAfresh(run, work)) ?? (await disagreement(run, work));
}

/** Reviews the work in full. That replaces what a reviewer held against an earlier claim that it needs no change. */
export async function reviewAfresh(run: Run, work: Work): Promise<Blocked | undefined> {
  const outdated = await run.read('objections', (state) => settledObjections(state, work.subject, work.round));
  const blocked = await review(run.nested('review'), work);
  if (!blocked && outdated.length > 0) run.record('objections-replaced', ...outdated);
  return blocked;
}

/** Settles the open findings from reviews of no change. */
function settledObjections(state: RunState, subject: string, round = 0): Fact[] {
  const unchanged = factsOf(state, 'work.reviewed').filter(
    (fact) => fact.subject === subject && fact.base === fact.head,
  );
  const evidence = 'Later work has replaced the claim that no change is needed.';
  return openFindings(state, subject)
    .filter(({ by, commit }) => by !== 'person' && unchanged.some(({ head }) => head === commit))
    .map(({ id }) => ({ kind: 'finding.settled', subject, id, state: 'addressed', round, evidence }));
}

/** Blocks work that is still unchanged while findings are open on it. No judge may park those. */
export async function disagreement(run: Run, { subject }: Work): Promise<Blocked | undefined> {
  const open = await run.read('disputed', (state) => openFindings(state, subject).map(({ problem }) => problem));
  if (open.length === 0) return undefined;
  return { blocked: `nothing was changed, and the review says that a change is needed: ${open.join('\n')}` };
}
