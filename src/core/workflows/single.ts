import type { Outcome } from '../journal/events';
import { resultOf } from '../journal/state';
import { singlePrompt } from '../prompts/single';
import { ANYWHERE } from '../scopes/scope';
import { attemptCount } from '../settings/attempts';
import type { SoloSkill, UnitSkill } from '../skills/skill';
import type { AgentCall, Run } from './run';
import { briefOf, type Contribution, contribute } from './stages/contribution';
import { integrate, testedText } from './stages/integration';
import { concludeTask, owesChange } from './stages/no-change';
import { contributeBest } from './unit-attempts';

/** Runs a unit or a solo, which have one agent each. */
export async function single(run: Run, skill: UnitSkill | SoloSkill): Promise<Outcome> {
  const brief = await briefOf(run, skill.readonly);
  const call: AgentCall = {
    role: 'agent',
    subject: '',
    name: skill.name,
    log: '',
    prompt: singlePrompt(skill, brief),
    access: skill.readonly ? 'read' : 'write',
    scopes: [ANYWHERE],
  };
  const count = skill.formation === 'unit' && !skill.readonly && run.spec.base ? attemptCount(run.settings) : 1;
  const contribution =
    count > 1
      ? await contributeBest(run, call, count)
      : await contribute(run.nested('agent'), call, await run.read('failed-before', resultOf));
  return conclude(run, contribution);
}

/** Files the report of a run's only agent, and puts its work, finished or not, on the run's branch. */
export async function conclude(run: Run, contribution: Contribution): Promise<Outcome> {
  const { head, text, blocked, cause } = contribution;
  if (text) run.record('report', { kind: 'report.written', name: 'report.md', text });
  const problem = head && (await integrate(run.nested('integrate'), [{ subject: '', head, name: 'the work' }]));
  if (blocked !== undefined) return { ok: false, message: `The agent did not finish: ${blocked}`, cause };
  if (problem) return problem;
  if (owesChange(run)) return concludeTask(run.nested('task'), head !== undefined, [text ?? '']);
  return { ok: true, message: head ? `Changes made; ${testedText(run)}` : 'Report written; no changes' };
}
