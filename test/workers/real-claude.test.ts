import { expect, test } from 'vitest';
import { claudeProject, never, ROLE } from '../real/real-project';
import { until } from '../support/project';
import { bash, read, reply, write } from '../support/real-claude';
import { CLEAN, DONE, planOf } from '../support/roles';
import { PASSWORD, startValkey, startWorker } from './cluster';

test('a run on two workers survives the loss of one, with Claude Code in the sandbox', async () => {
  const valkey = await startValkey();
  let [hanging, isLost] = [false, false];
  let seen: string[] = [];
  const p = await claudeProject(
    [
      { when: ROLE.finalReviewer, steps: [reply(CLEAN)] },
      { when: ROLE.reviewer, steps: [reply(CLEAN)] },
      { when: 'The Tests Are Red', steps: [read('T2.txt'), write('T2.txt', 'right\n'), reply(DONE)] },
      {
        when: '# T1: Make T1',
        steps: [
          () => write('T1.txt', isLost ? 'second\n' : 'first\n'),
          () => {
            hanging = true;
            return isLost ? reply(DONE) : never();
          },
        ],
      },
      {
        when: '# T2: Make T2',
        steps: [
          write('stray.txt', 'x'),
          bash('echo wrong > T2.txt; echo x > by-shell.txt; echo "queue=$MUSTER_QUEUE."; touch ~/escaped'),
          ({ results }) => {
            seen = results;
            return reply(DONE);
          },
        ],
      },
      { when: 'by-shell.txt', steps: [reply(DONE)] },
    ],
    {
      files: { 'plan.md': planOf({ T1: {}, T2: { verify: 'grep -q right T2.txt' } }) },
      config: { check: 'test -f README.md' },
      env: { MUSTER_QUEUE: valkey.url },
    },
  );
  const workers = [await startWorker(p), await startWorker(p)];
  const running = p.start('run', '--plan', 'plan.md', '--yes', '--workers', '--land', '--json');
  await until(() => hanging || running.child.exitCode !== null, 'T1 to be under way', 120_000);
  expect(hanging, running.output.stderr).toBe(true);
  const first = await until(() => p.state().calls.find(({ subject }) => subject === 'T1'));
  const [lost, left] = workers[0].name === first.worker ? workers : workers.toReversed();
  const listed = await p.muster('workers');
  expect(listed.text).toMatch(new RegExp(`${lost.name}  1 slot\n.*T1 implementer`, 's'));
  await lost.kill();
  isLost = true;

  const { code, json, text } = await running.ended;
  expect(code, text).toBe(0);
  expect(json.tasks).toMatchObject([
    { id: 'T1', status: 'done', fixRounds: 0 },
    { id: 'T2', status: 'done', fixRounds: 1 },
  ]);
  expect([p.read('T1.txt'), p.read('T2.txt')]).toEqual(['second\n', 'right\n']);
  expect(p.git('ls-files', 'stray.txt', 'by-shell.txt')).toBe('');
  expect(seen[0]).toContain('outside your scope');
  expect(seen[1]).toMatch(/queue=\..*Read-only file system/s);
  expect(text).toContain(`The worker ${lost.name} was lost`);

  const { calls } = p.state();
  const writers = (task: string) => calls.filter(({ subject, role }) => subject === task && role !== 'reviewer');
  expect(writers('T1').map(({ worker }) => worker)).toEqual([lost.name, left.name]);
  expect(new Set(writers('T2').map(({ worker, conversation }) => `${worker} ${conversation}`)).size).toBe(1);
  expect(calls.every(({ worker }) => worker)).toBe(true);
  expect(text + left.output.text + p.report('summary.md')).not.toContain(PASSWORD);
  expect(valkey.written()).not.toContain(p.env.ANTHROPIC_API_KEY);
});
