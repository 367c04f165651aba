import type { CheckResult, Fact, Proof, Range } from '../../journal/events';
import { ownerOf, standingProofs } from '../../journal/proofs';
import { factsOf, type RunState } from '../../journal/state';
import type { ProofSoFar } from '../../prompts/proof';
import type { Run } from '../run';
import type { World } from '../world';
import { type Attempt, attempt, type Claim, confirm } from './proof-attempts';

// A proof shows that the tests bite: the command that is green with a change is red without it.

interface Change extends Range {
  subject: string;
  label?: string;
  replaces?: boolean;
  verify: string[];
}

export interface Attempted {
  attempts: Attempt[];
  /** The next reviewer is told of these. */
  told: ProofSoFar[];
}

/** Tries the tests without the change, beside their own `check`. */
export async function attemptProofs(
  { state, proofs }: World,
  change: Change,
  check: Promise<CheckResult | undefined>,
): Promise<Attempted | undefined> {
  // What a resolver writes for a landing is mixed with the person's own work.
  if (!state.settings.proof || change.head === change.base || change.label === 'landing') return undefined;
  const attempts: Attempt[] = [];
  for (const claim of claimsOn(state, change)) {
    const attempted = await attempt(proofs, claim, { head: change.head, check });
    if (attempted) attempts.push(attempted);
  }
  if ((await check)?.green === false) return undefined;
  const told = attempts.flatMap(({ subject, verdict, why, command, applied }) => {
    const was = factsOf(state, 'work.proved').findLast(({ proof }) => proof.subject === subject)?.proof.verdict;
    const isOwn = subject === ownerOf(state, change.subject);
    return isOwn || was !== verdict ? { subject, verdict, why, command, applied, was } : [];
  });
  return { attempts, told };
}

/** A change to merged work bears on that work's proof. A change to a whole plan's work may bear on every task's. */
function claimsOn(state: RunState, { subject, base, head, replaces, verify: [command] }: Change): Claim[] {
  const range = { base, head };
  const owner = ownerOf(state, subject);
  const isFirst = owner
    ? state.tasks.findLast(({ id }) => id === owner)?.status !== 'done'
    : state.tasks.length === 0 && factsOf(state, 'work.merged').length === 0;
  if (isFirst || replaces) return [{ subject: owner, command, ranges: [range], head }];
  return [...standingProofs(state).values()].flatMap((proof) => {
    if (owner && proof.subject !== owner) return [];
    const ranges = proof.subject === owner ? [...proof.ranges, range] : proof.ranges;
    return { subject: proof.subject, command: proof.command, ranges, head, since: { proof, range } };
  });
}

/** Confirms the attempts that were red, and records what is new under the subject and round of the work. */
export async function settleProofs(run: Run, attempts: Attempt[], subject: string, round: number): Promise<Proof[]> {
  if (attempts.length === 0) return [];
  const { settled, news } = await run.step('proof', async ({ proofs, state }) => {
    const all: Proof[] = [];
    for (const attempted of attempts) all.push(await confirm(proofs, attempted));
    const standing = standingProofs(state);
    const isNew = (proof: Proof, index: number): boolean =>
      attempts[index]?.verdict === 'red' || standing.get(proof.subject)?.verdict !== proof.verdict;
    return { settled: all.map(({ output: _, ...proof }) => proof), news: all.filter(isNew) };
  });
  run.record('proved', ...news.map((proof): Fact => ({ kind: 'work.proved', subject, round, proof })));
  return settled;
}

/** Only the proofs of the very commit that is merged count. */
export function mergedProofs(proofs: Proof[] = [], merged: string): Fact[] {
  return proofs.filter(({ head }) => head === merged).map((proof) => ({ kind: 'proof.merged', proof }));
}

/** Proves a change that has been checked as a whole, with no reviewer. Returns the facts that follow its merge. */
export async function proveWhole(run: Run, range: Range, check: CheckResult | undefined): Promise<Fact[]> {
  const change = { ...range, subject: '', verify: check ? [check.command] : [] };
  const attempted = await run.step('attempt', (world) => attemptProofs(world, change, Promise.resolve(check)));
  return mergedProofs(await settleProofs(run, attempted?.attempts ?? [], '', 0), range.head);
}
