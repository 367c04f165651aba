import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/core/processes/identity';
import { makeProject } from '../support/project';
import { expectInOrder, playTeammate, RUN } from './formation';

const SKILL = {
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
const files = { '.formation/legion/red.yaml': dump(SKILL) };

test('the lead is told every key of the skill, and a member that was not spawned is named', async () => {
  const p = await makeProject({ files, agent: { lead: (call) => `${playTeammate(call, 'a', 'completed')}` } });
  const { code, json } = await p.muster(...RUN, '--skill', 'red');
  expectInOrder(p.calls[0].prompt, [
    ...['"red-team"', 'ABOUT', 'subagent_type: Explore', 'Ada', 'PART', 'DUTY', 'TALENT', 'src', 'OWN-PROMPT'],
    ...['BRIEFLY', 'SELDOM', 'HANDOVER (a to b): FILES', 'Tidy up', '1. design', 'THINK', 'ASK', 'AGREED', '2. build'],
  ]);
  expect(p.calls[0].prompt).not.toContain('UNUSED');
  expect([code, ...json.members.map(({ status }) => status)]).toEqual([1, 'done', 'failed']);
  expect(json.reason).toContain('never spawned b.');
});

test('the result names a teammate that failed', async () => {
  const lead = (call) => {
    playTeammate(call, 'a', 'completed');
    playTeammate(call, 'b', 'failed');
    return 'A great success.';
  };
  const p = await makeProject({ files, agent: { lead } });
  expect((await p.muster(...RUN, '--skill', 'red')).json.result).toContain('did not finish: b');
});

test('a process that lingers after its last result is ended, and the result counts', async () => {
  const p = await makeProject({
    files,
    agent: (call) => {
      for (const name of ['a', 'b']) playTeammate(call, name, 'completed');
      return 'All done.';
    },
  });
  p.write(
    { '../lingering.sh': `#!/bin/sh\n"${p.env.MUSTER_AGENT_COMMAND}" "$@"\n[ "$1" = -p ] && exec sleep 600\nexit 0\n` },
    0o755,
  );
  p.env.MUSTER_AGENT_COMMAND = `${p.dir}/lingering.sh`;
  const { code } = await p.muster(...RUN, '--skill', 'red');
  expect([code, p.report('report.md'), isAlive(p.state().calls[0].process)]).toEqual([0, 'All done.\n', false]);
});
