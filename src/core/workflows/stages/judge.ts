import type { Fact } from '../../journal/events';
import type { Finding } from '../../journal/state';
import { judgePrompt } from '../../prompts/reviewing';
import { budgetsOf } from '../../skills/skill';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { consult } from './consult';
import { RULINGS, requiring } from './replies';
import { type Blocked, callOn, type Work } from './work';

/** Gets a ruling on each finding. Those that are parked are settled, and those to be fixed stay open. */
export async function judge(run: Run, work: Work, findings: Finding[], why: string): Promise<Blocked | undefined> {
  const { subject, brief, history, round } = work;
  const consulted = await consult(
    run,
    'judge',
    {
      ...callOn(work, 'judge'),
      access: 'read',
      toolBudget: budgetsOf(run.spec.skill).reviewing,
      prompt: judgePrompt(run.spec.skill, brief, findings, history, why),
    },
    requiring(RULINGS, ({ rulings }) => {
      const missing = findings.filter(({ id }) => !rulings.some((ruling) => ruling.id === id));
      return missing.length > 0 ? `there is no ruling on ${missing.map(({ id }) => id).join(', ')}` : undefined;
    }),
  );
  if ('blocked' in consulted) return consulted;
  const rulings = findings.flatMap(({ id }) => consulted.value.rulings.find((ruling) => ruling.id === id) ?? []);
  run.record(
    'ruled',
    ...rulings.flatMap(({ id, decision, why, costIfWrong }): Fact[] => [
      { kind: 'ruling.made', ruling: { subject, finding: id, what: decision, why, costIfWrong, by: 'judge' } },
      ...(decision === 'park'
        ? [{ kind: 'finding.settled' as const, subject, id, state: 'parked' as const, round }]
        : []),
    ]),
  );
  for (const { id, decision, why } of rulings) history.push(`The judge ruled "${decision}" on ${id}: ${why}`);
  const stop = rulings.find(({ decision }) => decision === 'stop');
  return stop && { blocked: `the judge stopped it over ${stop.id}: ${oneLine(stop.why, 500)}` };
}
