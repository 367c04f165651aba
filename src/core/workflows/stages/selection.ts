import type { AttemptChoice, Comparison } from '../../journal/attempt-facts';
import type { Attempt, Contest } from '../../journal/attempts';
import { type Finalist, selectorPrompt } from '../../prompts/attempts';
import { budgetsOf } from '../../skills/skill';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { consult } from './consult';
import { requiring, SELECTION } from './replies';
import { callOn, type Work } from './work';

/** An attempt is out while another is in a tier before its own. One that did not finish is in none. */
const TIERS: ((attempt: Attempt) => boolean)[] = [
  ({ result }) => result === 'green' || result === 'untested',
  ({ result, rejected }) => result === 'red' && !rejected,
  ({ result }) => result === 'red',
];

/** Chooses among the attempts that have not had a turn: by the tests if they can tell, and else by the selector. */
export async function select(run: Run, work: Work, contest: Contest): Promise<AttemptChoice | undefined> {
  const left = contest.attempts.filter(({ sameAs, blocked }) => !sameAs && blocked === undefined);
  const tier = TIERS.map((isIn) => left.filter(isIn)).find((attempts) => attempts.length > 0) ?? [];
  const [first, ...others] = tier.filter((attempt) => !tier.some((other) => outdoes(contest, other, attempt)));
  if (!first) return undefined;

  let best = first;
  let last: Comparison | undefined;
  for (const other of others) {
    last = await compare(run.nested(`compare-${best.number}-${other.number}`), work, contest, [best, other]);
    if (last.winner === other.number) best = other;
  }
  if (last) return { number: best.number, by: last.by, why: last.why };
  const why = tier.length > 1 ? 'It passes all the tests that any other passes, and more.' : whyAlone(contest, best);
  return { number: best.number, by: 'tests', why };
}

/** A result that is unclear never counts in an attempt's favour, and never against its rival. */
function outdoes({ attempts, crossings }: Contest, one: Attempt, other: Attempt): boolean {
  const resultOf = ({ number }: Attempt, tests: number): string | undefined =>
    number === tests ? 'pass' : crossings.find((cell) => cell.code === number && cell.tests === tests)?.result;
  const results = attempts
    .filter(({ result, sameAs }) => result === 'green' && !sameAs)
    .map(({ number }) => ({ own: resultOf(one, number), its: resultOf(other, number) }));
  return (
    results.every(({ own, its }) => own === 'pass' || its === 'fail') &&
    results.some(({ own, its }) => own === 'pass' && its === 'fail')
  );
}

function whyAlone({ attempts, choice }: Contest, { number, result }: Attempt): string {
  const other = attempts.some(({ sameAs }) => sameAs === number) ? 'different' : 'other';
  return `No ${other} attempt ${choice ? 'that is left ' : ''}${result === 'green' ? 'is green' : 'got as far'}.`;
}

/** A pair that has been compared is not paid for again. */
async function compare(run: Run, work: Work, contest: Contest, pair: [Attempt, Attempt]): Promise<Comparison> {
  const { subject, base, command } = contest;
  const between: Comparison['between'] = [pair[0].number, pair[1].number];
  const known = contest.comparisons.find((comparison) => `${comparison.between}` === `${between}`);
  if (known) return known;

  const finalists: Finalist[] = [];
  for (const attempt of pair) finalists.push(await finalistOf(run, work, contest, attempt));
  const verdict = await consult(
    run,
    'selector',
    {
      ...callOn({ ...work, head: base, worktree: undefined }, 'selector'),
      access: 'read',
      toolBudget: budgetsOf(run.spec.skill).reviewing,
      prompt: selectorPrompt(run.spec.skill, work.brief, command, finalists),
    },
    requiring(SELECTION, ({ winner }) =>
      between.includes(winner) ? undefined : `"winner" must be ${between.join(' or ')}`,
    ),
  );
  const comparison: Comparison =
    'value' in verdict
      ? { between, winner: verdict.value.winner, why: oneLine(verdict.value.why, 1000), by: 'selector' }
      : { between, winner: between[0], why: `It came first, and ${oneLine(verdict.blocked, 300)}.`, by: 'order' };
  run.record('compared', { kind: 'attempts.compared', subject, ...comparison });
  return comparison;
}

async function finalistOf(run: Run, { label }: Work, contest: Contest, attempt: Attempt): Promise<Finalist> {
  const { subject, base } = contest;
  const { number, result, head, reason, report, rejected } = attempt;
  const name = `${label}-attempt-${number}.diff`;
  const diff = head && (await run.derive(({ packages }) => packages.take(subject, name, base, head)));
  if (head && diff !== undefined) run.record(`package-${number}`, { kind: 'diff.packaged', name, base, head });
  const crossings = contest.crossings.filter(({ code }) => code === number).sort((a, b) => a.tests - b.tests);
  return { number, result, head, reason, report, rejected, diff, crossings };
}
