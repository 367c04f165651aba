import { expect, test } from 'vitest';
import { isAlive } from '../../src/core/processes/identity';
import { makeProject } from '../support/project';
import { playTeammate, RUN } from './formation';

const files = { '.formation/legion/red.yaml': 'members: [{ id: a, role: x }, { id: b, role: y }]' };

test('the lead’s stream shows which teammate failed, and which was never spawned', async () => {
  const lead = (call) => {
    playTeammate(call, 'a', 'completed');
    if (call.resumed) playTeammate(call, 'b', 'failed');
    return 'A great success.';
  };
  const p = await makeProject({ files, agent: { lead } });
  const { code, json } = await p.muster(...RUN, '--skill', 'red');
  expect([code, ...json.members.map(({ status }) => status)]).toEqual([1, 'done', 'failed']);
  expect(json.reason).toContain('never spawned b.');
  expect((await p.muster('resume', '--json')).json.result).toContain('did not finish: b');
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
