import type { Fact, Outcome } from '../journal/events';
import { resultOf } from '../journal/state';
import { leadPrompt } from '../prompts/legion';
import { ANYWHERE } from '../scopes/scope';
import type { LegionSkill } from '../skills/skill';
import type { Run } from './run';
import { conclude } from './single';
import { briefOf, contribute } from './stages/contribution';

/** Runs a lead and its named teammates in one process. The runner records each teammate as it sees it spawned. */
export async function legion(run: Run, skill: LegionSkill): Promise<Outcome> {
  const brief = await briefOf(run, skill.readonly);
  const known = await run.read('known', (state) => state.members.map(({ id }) => id));
  run.record(
    'team',
    ...skill.members
      .filter(({ id }) => !known.includes(id))
      .map(({ id, name, scope }): Fact => ({ kind: 'member.changed', id, name, scope, status: 'pending' })),
  );

  const contribution = await contribute(
    run.nested('lead'),
    {
      role: 'lead',
      subject: '',
      name: 'Lead',
      log: 'lead',
      prompt: leadPrompt(skill, brief),
      access: skill.readonly ? 'read' : 'write',
      scopes: [ANYWHERE],
      teammates: skill.members,
    },
    await run.read('failed-before', resultOf),
  );

  const finished = contribution.blocked === undefined;
  const members = await run.read('members', (state) => state.members);
  const missing = members.filter(({ startedAt }) => startedAt === undefined);
  run.record(
    'ended',
    ...members.flatMap(({ id, name, status, startedAt }): Fact[] => {
      if (startedAt === undefined)
        return [{ kind: 'member.changed', id, name, status: 'failed', reason: 'never spawned' }];
      if (status !== 'running') return [];
      if (finished) return [{ kind: 'member.changed', id, name, status: 'done' }];
      return [{ kind: 'member.changed', id, name, status: 'failed', reason: 'it ended with the lead' }];
    }),
  );
  const outcome = await conclude(run, contribution);
  if (!finished) return outcome;
  if (missing.length === 0) {
    const failed = members.filter(({ status }) => status === 'failed').map(({ id }) => id);
    return failed.length > 0 && outcome.ok
      ? { ok: true, message: `${outcome.message}; did not finish: ${failed.join(', ')}` }
      : outcome;
  }
  const names = missing.map(({ id }) => id).join(', ');
  const kept = contribution.head ? 'The work is kept. ' : '';
  const advice = 'Resume to have the lead try again, or run a squad, whose members Muster starts itself.';
  return { ok: false, message: `The team did not form: the lead never spawned ${names}. ${kept}${advice}` };
}
