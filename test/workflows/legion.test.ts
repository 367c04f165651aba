import { expect, test } from 'vitest';
import { memoryProject } from '../memory/project';
import { inTurn } from '../support/roles';
import { expectInOrder, failing, spawnTeammate, writing } from './formation';

const skill = {
  formation: 'legion',
  team: { name: 'Red Team', description: 'ABOUT' },
  members: [
    {
      id: 'a',
      name: 'Ada',
      role: 'PART',
      agent_type: 'Explore',
      responsibilities: 'DUTY',
      skills: 'TALENT',
      scope: 'src',
    },
    { id: 'b', role: 'UNUSED' },
  ],
  member_prompts: { b: 'OWN-PROMPT' },
  communication: {
    principles: 'BRIEFLY',
    patterns: [{ name: 'HANDOVER', who: 'a to b', content: 'FILES' }],
    broadcast_policy: 'SELDOM',
  },
  lifecycle: { design: { description: 'THINK', lead_actions: 'ASK', exit_criteria: 'AGREED' }, build: {} },
};

const statusesIn = ({ members }) => members.map(({ status }) => status);

test('the lead is told every key of the skill, and a member that was not spawned is named', async () => {
  const lead = () => {
    spawnTeammate(p, 'a', true);
    return 'Done.';
  };
  const p = memoryProject({ agent: { lead } });
  const { code, json } = await p.run({ skill, task: 'Tidy up' });
  expectInOrder(p.calls[0].prompt, [
    ...['"red-team"', 'ABOUT', 'subagent_type: Explore', 'Ada', 'PART', 'DUTY', 'TALENT', 'src', 'OWN-PROMPT'],
    ...['BRIEFLY', 'SELDOM', 'HANDOVER (a to b): FILES', 'Tidy up', '1. design', 'THINK', 'ASK', 'AGREED', '2. build'],
  ]);
  expect(p.calls[0].prompt).not.toContain('UNUSED');
  expect([code, ...statusesIn(json)]).toEqual([1, 'done', 'failed']);
  expect(json.reason).toContain('never spawned b.');
});

test('the result names a teammate that failed', async () => {
  const lead = () => {
    spawnTeammate(p, 'a', true);
    spawnTeammate(p, 'b', false);
    return 'A great success.';
  };
  const p = memoryProject({ agent: { lead } });
  expect((await p.run({ skill })).json.result).toContain('did not finish: b');
});

test.each([
  ['done', () => 'Done.'],
  ['failed', failing],
])('a teammate that is still at work is %s along with its lead', async (status, end) => {
  const lead = (call) => {
    spawnTeammate(p, 'a', true);
    spawnTeammate(p, 'b');
    return end(call);
  };
  const p = memoryProject({ agent: { lead } });
  const { json } = await p.run({ skill });
  expect([json.status, ...statusesIn(json)]).toEqual([status, 'done', status]);
});

test('a team that did not form keeps its work off the target, until a resumed lead spawns the rest', async () => {
  const spawning = (name: string) => (call) => {
    spawnTeammate(p, name, true);
    return writing(`${name}.txt`)(call);
  };
  const p = memoryProject({ agent: { lead: inTurn(spawning('a'), spawning('b')) } });
  const { json } = await p.run({ skill, land: true });
  expect([json.reason, json.landed, p.changed()]).toEqual([expect.stringContaining('work is kept'), null, ['a.txt']]);
  expect((await p.resume()).code).toBe(0);
  expect(p.calls[1]).toMatchObject({ resumed: true, prompt: expect.stringContaining('never spawned b') });
  expect(Object.keys(p.repo.files('main'))).toEqual(['README.md', 'a.txt', 'b.txt']);
});
