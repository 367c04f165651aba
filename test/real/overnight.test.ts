import { expect, test } from 'vitest';
import { bash, read, reply, write } from '../support/real-claude';
import { CLEAN, DONE, planOf } from '../support/roles';
import { claudeProject, ROLE } from './real-project';

test('overnight works through a backlog with the settings of muster init, and no one to ask', async () => {
  const planFor = ({ prompt }) =>
    reply({ plan: planOf(prompt.includes('Greet the user') ? { T1: {} } : { T2: { verify: 'npm test' } }) });
  const p = await claudeProject(
    [
      { when: ROLE.planner, steps: [planFor] },
      { when: ROLE.planReviewer, steps: [reply({ problems: [] })] },
      { when: 'You judge a claim that a task needs no change', steps: [read('T1.txt'), reply(CLEAN)] },
      { when: ROLE.reviewer, steps: [reply(CLEAN)] },
      { when: ROLE.implementer('T1'), steps: [write('T1.txt', 'Hello\n'), reply(DONE)] },
      {
        when: ROLE.implementer('T2'),
        steps: [bash('npm test'), reply({ status: 'DONE_WITHOUT_CHANGE', summary: 'npm test passes.' })],
      },
    ],
    { files: { 'package.json': '{ "scripts": { "test": "test -f README.md" } }\n' } },
  );
  await p.muster('init', '--yes');
  await p.muster('tasks', 'add', 'Greet the user');
  await p.muster('tasks', 'add', 'Verify that the whole suite passes', '--depends', 'TASK_1');
  const { code, json, text } = await p.muster('run', '--skill', 'overnight', '--land', '--json');
  expect(code, text).toBe(0);

  const runs = p.state(json.id).queue.map(({ run }) => p.state(run));
  expect(runs.map(({ calls }) => calls.map(({ role }) => role).join(' '))).toEqual([
    'planner plan-reviewer implementer reviewer',
    'planner plan-reviewer implementer reviewer final-reviewer',
  ]);
  expect(runs[0].settings).toMatchObject({ permissions: 'sandbox', check: 'npm test' });
  const { tasks } = (await p.muster('tasks', '--json')).json;
  expect([tasks.map(({ status }) => status), p.git('show', 'main:T1.txt')]).toEqual([['done', 'done'], 'Hello']);
});
