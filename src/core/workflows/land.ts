import { whyNotMerged } from '../git/merge';
import type { Cause, CheckResult, Fact, LandingForm, Outcome, Part } from '../journal/events';
import { factsOf, type RunState } from '../journal/state';
import { oneLine, short } from '../wording';
import type { Run } from './run';
import { arrivalOf, catchUp, rejected } from './stages/catch-up';
import { standingCommands, usableCheck } from './stages/integration';

const MAX_LANDINGS = 5;

interface Landing {
  form: LandingForm;
  /** Work that has landed before, and that the person has since taken out of the target, lands again. */
  again: boolean;
  draft?: boolean;
}

/**
 * Brings the run's own change into its target. A refusal changes nothing of the user's. It tries again if a branch moved
 * meanwhile, as the target does when another run lands. The first try takes its steps from `first`.
 */
export async function land(run: Run, landing: Landing, first = run): Promise<Outcome> {
  const tipAt = (name: string): Promise<string | undefined> =>
    run.step(name, ({ target }) => target.tipOf(run.spec.target ?? ''));
  for (let tries = 1; ; tries++) {
    const tip = await tipAt(`before-${tries}`);
    const { stale, ...outcome } = await landOnce(tries === 1 ? first : run.nested(`land-${tries}`), landing);
    // A conflict that no one wants resolved is not asked about again.
    if (outcome.ok || outcome.cause?.kind === 'conflict' || tries === MAX_LANDINGS) return outcome;
    if (!stale && tip === (await tipAt(`after-${tries}`))) return outcome;
  }
}

/** A `stale` outcome was refused for a reason that another try will not meet. */
async function landOnce(run: Run, { form, again, draft = false }: Landing): Promise<Outcome & { stale?: boolean }> {
  const { target, snapshot, assignment } = run.spec;
  const refuse = (why: string, cause?: Cause): Outcome => ({ ok: false, message: `Not landed: ${why}`, cause });
  const detached = run.spec.review ? 'what was reviewed is no local branch.' : 'the run started on a detached HEAD.';
  if (target === null) return refuse(detached, { kind: 'no-target' });
  const asEdits = snapshot !== undefined && form !== 'pr';
  const { own, standing, checked, away } = await run.step('look', async (world) => ({
    own: world.branch.head,
    standing: await world.target.compare(target, world.branch.head, { asEdits, again }),
    checked: isKnownGreen(world.state),
    away: asEdits && !(await world.target.isCheckedOut(target)),
  }));
  if (!standing) return refuse(`the branch ${target} no longer exists.`, { kind: 'no-target' });
  // Version 1 recorded neither the missing parts nor what to merge.
  const {
    tip,
    found,
    missing = [{ base: run.spec.base ?? tip, head: own }],
    parts = [{ base: tip, head: own }],
  } = standing;
  const landed = (fact: Omit<Extract<Fact, { kind: 'run.landed' }>, 'kind'>, message: string): Outcome => {
    run.record('landed', { kind: 'run.landed', ...fact });
    const note = `The commit that the run started from is not on ${target}, and stays off it. The run's own refs hold it until you discard the run.`;
    return { ok: true, message: standing.rewritten && !standing.holdsWork ? `${message}\n${note}` : message };
  };
  if (standing.holdsWork) return landed({ form: 'merge', head: own }, `${target} already has the work.`);
  if (away)
    return refuse(`the work lands as edits in your checkout, which is no longer on ${target}.`, { kind: 'no-target' });

  const arrival = arrivalOf(run, target, asEdits);
  const isReady = (!standing.moved && checked) || (asEdits && !standing.parts);
  const merged = isReady ? own : await catchUp(run, tip, parts, arrival);
  if (typeof merged !== 'string') return refuse(merged.blocked, merged.cause);
  const change = { base: tip, head: merged };
  const arrived = (how: Pick<Part, 'merged' | 'as'>): Part[] => [
    ...missing.map((part) => ({ ...part, ...how })),
    ...(found ? [found] : []),
  ];

  if (asEdits) {
    // The run's branch stays: it must not come to hold more of the person's uncommitted work.
    const refusal = await run.step('edits', (world) =>
      // Version 1 took no snapshot of the checkout, so a landing that it began cannot go on.
      standing.parts ? world.target.writeEdits(target, change) : 'Muster was updated meanwhile. Land again.',
    );
    if (refusal) return refuse(refusal);
    const message = 'Landed as uncommitted edits in your checkout, on top of the work that was included.';
    return landed({ form: 'edits', head: own, parts: arrived({ as: change }) }, message);
  }

  const head = await run.step('head', ({ branch }) =>
    isReady ? own : branch.follow(own, merged, { ...standing, missing }),
  );
  if (!head) return { ...refuse("the run's branch moved meanwhile. Land again."), stale: true };
  if (form === 'pr') {
    const title = oneLine(assignment.title, 72);
    const opened = await run.step('pull-request', (world) =>
      world.target.openPullRequest(target, change, title, draft),
    );
    return 'url' in opened ? landed({ form, head, url: opened.url }, `Opened ${opened.url}`) : refuse(opened.refusal);
  }
  const result =
    form === 'squash'
      ? await run.step('squash', (world) => world.target.squash(tip, change.head, arrival.message))
      : change;
  if (!('head' in result)) return refuse(rejected(whyNotMerged(result)).blocked);
  const as = { base: tip, head: result.head };
  const refusal = await run.step('advance', (world) => world.target.advance(target, as));
  if (refusal) return refuse(refusal);
  return landed({ form, head, parts: arrived({ merged: change, as }) }, `Landed on ${target} as ${short(as.head)}.`);
}

function isKnownGreen(state: RunState): boolean {
  const check = usableCheck(state);
  const holds = ({ commit, green, command }: CheckResult): boolean =>
    commit === state.head && green && command === (check ?? command);
  return (
    standingCommands(state).length === 0 ||
    factsOf(state, 'work.checked').some(({ of, result }) => of === 'merge' && holds(result))
  );
}
