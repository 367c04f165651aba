import { whyNotMerged } from '../../git/merge';
import type { Standing } from '../../git/standing';
import type { Cause, CheckResult, Range } from '../../journal/events';
import { branchOf } from '../../journal/paths';
import { landingBrief } from '../../prompts/landing';
import { redText } from '../../prompts/retries';
import { ANYWHERE } from '../../scopes/scope';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import type { Arrival, World } from '../world';
import { checkFacts, standingCommands } from './integration';
import { repair } from './merge-queue';
import { type Blocked, newWork, roundsSoFar } from './work';

export function arrivalOf(run: Run, branch: string, asEdits: boolean): Arrival {
  return { branch, asEdits, message: `${oneLine(run.spec.assignment.title, 72)}\n\nMuster-Run: ${run.id}\n` };
}

/** Merges the parts that the target lacks into a copy of it, three ways, and checks the result. It moves no branch. */
export async function catchUp(run: Run, tip: string, parts: Range[], arrival: Arrival): Promise<string | Blocked> {
  let head: string | Blocked = tip;
  for (const [at, part] of parts.entries()) {
    const nested = run.nested(at === 0 ? 'catch-up' : `catch-up-${at + 1}`);
    head = await mergePart(nested, head, part, arrival, at === parts.length - 1);
    if (typeof head !== 'string') break;
  }
  return head;
}

/**
 * Moves the run's branch up to the target with no agent and no check, or leaves it where the two conflict. It is part
 * of one step, and returns the branch's head.
 */
export async function followTarget({ target, branch }: World, standing: Standing, arrival: Arrival): Promise<string> {
  const from = branch.head;
  let head = standing.tip;
  for (const part of standing.parts ?? []) {
    const trial = await target.tryPart(head, part, arrival, []);
    if (trial.refused.length > 0) return from;
    head = trial.head;
  }
  await branch.follow(from, head, standing);
  return branch.head;
}

async function mergePart(
  run: Run,
  onto: string,
  part: Range,
  arrival: Arrival,
  last: boolean,
): Promise<string | Blocked> {
  const commandsIn = ({ state }: World): string[] => (last ? standingCommands(state) : []);
  const trial = await run.step('trial-1', (world) => world.target.tryPart(onto, part, arrival, commandsIn(world)));
  run.record('checked', ...checkFacts('', 0, 'merge', trial.check));
  const [refusal] = trial.refused;
  if (!refusal) return ifRed(run, trial.check, arrival) ?? trial.head;
  if ('gone' in refusal) return { blocked: `${arrival.branch} was rewritten meanwhile, so land again.` };
  if ('rejected' in refusal) return rejected(refusal.rejected);

  const { ours = onto, gained = [] } = trial;
  const why = `it conflicts with ${placeOf(arrival)} in ${refusal.conflicts.join(', ')}`;
  const by = arrival.asEdits ? { asEdits: true } : ours === onto ? {} : { base: part.base };
  const cause: Cause = { kind: 'conflict', target: arrival.branch, branchPrefix: run.spec.branchPrefix, ...by };
  if (!(await mayResolve(run, why))) return { blocked: `${why}.`, cause };
  const brief = await run.read('brief', (state) =>
    landingBrief(state, placeOf(arrival, 'the person’s'), refusal.conflicts, gained),
  );
  const resolved = await resolve(run, { base: ours, head: part.head }, why, brief, arrival);
  if (typeof resolved !== 'string') return { ...resolved, cause: resolved.cause ?? cause };
  // The resolver's merge descends from commits that the target no longer has, so only its files are taken.
  const result =
    ours === onto || arrival.asEdits
      ? { head: resolved }
      : await run.step('recommit', ({ target }) => target.squash(onto, resolved, arrival.message, part));
  if (!('head' in result)) return rejected(whyNotMerged(result));
  const check = await run.step('check', (world) => world.worktrees.check(result.head, commandsIn(world)));
  run.record(
    'resolved',
    { kind: 'work.merged', subject: '', before: onto, after: result.head },
    ...checkFacts('', 0, 'merge', check),
  );
  return ifRed(run, check, arrival) ?? result.head;
}

function placeOf({ branch, asEdits }: Arrival, whose = 'your'): string {
  return asEdits ? `${whose} checkout` : branch;
}

function ifRed(run: Run, check: CheckResult | undefined, arrival: Arrival): Blocked | undefined {
  if (check?.green !== false) return undefined;
  const place = placeOf(arrival);
  return {
    blocked: `together with ${place}, ${redText(check)}\nMend that in ${place} or ${branchOf(run)}, and land again.`,
  };
}

export function rejected(output: string): Blocked {
  return { blocked: `a hook rejected its commit. Mend what the hook says, and land again:\n${output}` };
}

function mayResolve(run: Run, why: string): Promise<boolean> {
  return run.step('resolve', async ({ yes, canAsk, answer, ask }) => {
    // A run's own `--yes` covers its landing only if the run was also told to land.
    const agreed = yes || (run.spec.yes === true && run.spec.land);
    if (!answer() && (agreed || !canAsk)) return agreed;
    const choices = [
      { id: 'resolve', label: 'Have an Agent Resolve It' },
      { id: 'cancel', label: 'Do Not Land' },
    ];
    const { choice } = await ask({ kind: 'conflict', subject: '', text: `The work cannot land: ${why}.`, choices });
    return choice === 'resolve';
  });
}

/** Has an agent merge `head` into `base`, and returns that merge once it is green and reviewed. */
async function resolve(
  run: Run,
  { base, head }: Range,
  why: string,
  brief: string,
  { branch }: Arrival,
): Promise<string | Blocked> {
  const { title } = run.spec.assignment;
  const terms = await run.read('terms', (state) => ({
    verify: standingCommands(state),
    round: roundsSoFar(state, ''),
  }));
  const scopes = [ANYWHERE];
  const work = newWork({ subject: '', label: 'landing', title, brief, scopes, base, head, ...terms });
  const others = ['The person’s own changes. `git diff MERGE_HEAD...HEAD` shows them.'];
  const message = `Merge ${branchOf(run)} into ${branch}`;
  return (await repair(run.nested('repair'), { work, why }, { head: base, scopes, others, message })) ?? work.head;
}
