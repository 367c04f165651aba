import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';
import { gate, makeProject, until } from '../support/project';
import { CLEAN, finding, inTurn, objecting } from '../support/roles';
import { ESCAPES, endless, PAIR, writer } from './agents';

test('flags alone start a run, whose JSON is all that stdout holds', async () => {
  const project = await makeProject({ agent: writer });
  const { code, json, stderr } = await project.muster('--task=Make a file', '--json');
  expect(code).toBe(0);
  expect(json).toMatchObject({
    id: expect.stringMatching(/^\d{8}-\d{6}-[0-9a-f]{4}$/),
    formation: 'unit',
    skill: 'do',
    title: 'Make a file',
    status: 'done',
    branch: `muster/${json.id}`,
    costUsd: 0.01,
    tokens: { input: 100, output: 20 },
    reports: join(project.root, '.formation', 'reports', json.id),
    landed: null,
    parent: null,
    tasks: [],
    members: [],
    questions: [],
  });
  expect(json).not.toHaveProperty('reason');
  expect(stderr).toMatch(/^\[\d\d:\d\d:\d\d\]\[.+\]\[Write\] .*made\.txt$/m);
  expect((await project.muster('status', '--json')).json).toEqual(json);
});

test("with no terminal, progress is plain lines on stdout, an agent's words stay text, and the next step closes it", async () => {
  const project = await makeProject({
    agent: (call) => {
      call.say(ESCAPES);
      return writer(call);
    },
  });
  const { stdout } = await project.muster('run', '--task', ESCAPES);
  expect(stdout).toContain('[Text] beforeafter');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(stdout).toMatch(new RegExp(`Next:\n.*\n.*\n  muster land ${project.state().id} +bring the work into main\n$`));
});

test('the flags reach the agents and the frozen settings', async () => {
  const project = await makeProject({ files: PAIR, agent: () => 'Read it.', config: { limits: { runMinutes: 9 } } });
  const limits =
    '--max-parallel 1 --max-agents 3 --max-checks 4 --budget-usd 2.5 --run-minutes none --agent-minutes 6 --idle-minutes 7 --check-minutes .5';
  const flags = `--formation SQUAD --skill pair --mode bold --model haiku --task Look --constraints=Hurry ${limits}`;
  const { json } = await project.muster('run', ...flags.split(' '), '--json');
  expect(json).toMatchObject({ branch: null, result: '2 of 2 members answered' });
  expect(json.members).toEqual([
    { id: 'left', name: 'Left', status: 'done' },
    { id: 'right', name: 'Right', status: 'done' },
  ]);
  expect(project.calls[0]).toMatchObject({ model: 'haiku', prompt: expect.stringMatching(/Be daring/) });
  expect(project.calls[0].prompt).toContain('Hurry');
  expect(project.state().settings.limits).toMatchObject({
    maxParallel: 1,
    maxAgents: 3,
    maxChecks: 4,
    budgetUsd: 2.5,
    runMinutes: null,
    agentMinutes: 6,
    idleMinutes: 7,
    checkMinutes: 0.5,
  });
});

test('a member that was given no share is not listed', async () => {
  const shares = [{ member: 'left', task: 'Make it', writable: ['made.txt'] }];
  const project = await makeProject({
    files: { '.formation/squad/pair.yaml': PAIR['.formation/squad/pair.yaml'].replace('readonly', 'divide') },
    agent: { divider: () => ({ shares }), member: writer, synthesizer: () => 'In sum.' },
  });
  const { json } = await project.muster('run', '--skill', 'pair', '--task', 'Go', '--json');
  expect(json.members).toEqual([{ id: 'left', name: 'Left', status: 'done' }]);
});

test('a dry run prints the prompts, and starts and writes nothing', async () => {
  const project = await makeProject({ files: PAIR, agent: writer });
  const args = ['run', '--skill', 'pair', '--task', 'Look closely', '--dry-run'];
  const { code, json } = await project.muster(...args, '--json');
  expect(code).toBe(0);
  expect(json.prompts.filter(({ text }) => text.includes('Look closely')).length).toBeGreaterThanOrEqual(3);
  expect((await project.muster(...args)).stdout).toContain(json.prompts[0].text.trimEnd());
  expect([project.calls, project.git('status', '--porcelain', '--ignored')]).toEqual([[], '']);
  expect(existsSync(join(project.root, '.git', 'muster'))).toBe(false);
});

test('uncommitted work is refused with its files until --dirty says what to do', async () => {
  const project = await makeProject({ agent: writer });
  project.write({ 'draft.txt': 'draft\n' });
  const refused = await project.muster('run', '--task', 'Go');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('draft.txt') });
  await project.muster('run', '--task', 'Go', '--dirty', 'include');
  expect(project.shown('draft.txt')).toBe('draft');
});

test('--land brings the work home', async () => {
  const project = await makeProject({ agent: writer });
  const { code, json } = await project.muster('run', '--task', 'Go', '--land', '--json');
  expect([code, json.landed.form, project.read('made.txt')]).toEqual([0, 'merge', 'made\n']);
});

test('a failed run exits 1 with its reason, and resume tries it again and prints only what is new', async () => {
  const project = await makeProject({ agent: inTurn((call) => call.fail({ message: 'It broke' }), writer) });
  const failed = await project.muster('run', '--task', 'Go', '--json');
  expect(failed).toMatchObject({ code: 1, json: { status: 'failed', reason: expect.stringContaining('It broke') } });
  const resumed = await project.muster('resume', '--json');
  expect(resumed).toMatchObject({ code: 0, json: { id: failed.json.id, status: 'done' } });
  expect(resumed.stderr).not.toContain('It broke');
});

test('a budget pauses with exit 3, and resume takes a higher one', async () => {
  const project = await makeProject({ files: PAIR, agent: () => 'Read it.' });
  const paused = await project.muster(...'run --skill pair --task Look --max-parallel 1 --budget-usd 0.01'.split(' '));
  expect(paused).toMatchObject({ code: 3, stdout: expect.stringMatching(/muster resume \S+ --budget-usd X/) });
  expect((await project.muster('resume')).code).toBe(3);
  expect((await project.muster('resume', '--budget-usd', '1')).code).toBe(0);
});

test('a plan with no one to ask pauses, lists its question, and goes on once it is answered', async () => {
  const project = await pipelineProject(
    { T1: {} },
    { reviewer: inTurn(objecting(finding('Wrong', { file: 'T1.txt' })), CLEAN) },
  );
  const { code, json } = await project.runGoal();
  expect(code).toBe(3);
  expect(json.questions).toMatchObject([{ id: 'Q1', run: json.id, kind: 'plan', text: expect.any(String) }]);
  expect(json.questions[0].choices.map(({ id }) => id)).toEqual(['approve', 'send-back', 'cancel']);
  expect((await project.muster('status')).stdout).toContain(`muster answer ${json.id} Q1 send-back [TEXT]`);
  expect((await project.muster('answer', json.id, 'Q1', 'perhaps')).code).toBe(2);

  const answered = await project.muster('answer', json.id.slice(-4), 'q1', 'send-back', 'Make it', 'smaller', '--json');
  expect(answered).toMatchObject({ code: 0, json: { question: 'Q1', needsResume: true } });
  expect((await project.muster('resume')).code).toBe(3);
  expect(project.calls.findLast(({ role }) => role === 'planner')?.prompt).toContain('Make it smaller');
  const resumed = await project.muster('resume', '--yes', '--json');
  expect(resumed.json).toMatchObject({
    status: 'done',
    questions: [],
    tasks: [{ id: 'T1', status: 'done', fixRounds: 1 }],
    findings: [{ id: 'F1', subject: 'T1', state: 'addressed', problem: 'Wrong', file: 'T1.txt' }],
  });
});

test('resume passes on --only, --reload-settings and --replan', async () => {
  const stuck = { status: 'BLOCKED', summary: 'No way.' };
  const project = await pipelineProject(
    { T1: {}, T2: {} },
    { implementer: () => stuck, planner: (call) => call.fail({}) },
  );
  expect(await project.runPlan()).toMatchObject({
    code: 1,
    json: { tasks: [{ status: 'blocked' }, { status: 'blocked' }] },
  });
  project.commit({ '.formation/config.yaml': 'check: exit 0\n' });
  const before = project.calls.length;
  await project.muster('resume', '--only', 'T2', '--reload-settings');
  expect(new Set(project.cast().slice(before))).toEqual(new Set(['implementer T2']));
  expect(project.state().settings.check).toBe('exit 0');
  await project.muster('resume', '--replan');
  expect(project.cast()).toContain('planner');
});

test('--detach returns while the run goes on', async () => {
  const project = await makeProject({ agent: endless });
  const started = await project.muster('run', '--task', 'Go', '--detach', '--json');
  expect(started).toMatchObject({ code: 0, json: { status: 'running' } });
  await project.muster('stop');
  expect(await project.muster('resume', '--detach', '--json')).toMatchObject({ code: 0, json: { status: 'running' } });
});

test('SIGINT stops the run, with exit 130 and its JSON', async () => {
  const project = await makeProject({ agent: endless });
  const { child, output, ended } = project.start('run', '--task', 'Go', '--json');
  await until(() => output.stderr.includes('Thinking hard'));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, json: { status: 'stopped' } });
  expect(project.runner()).toBeUndefined();
});

test('a run whose runner dies ends its command with exit 1', async () => {
  const project = await makeProject({ agent: endless });
  const { ended } = project.start('run', '--task', 'Go', '--json');
  await until(() => project.calls.length);
  await project.kill();
  expect(await ended).toMatchObject({ code: 1, json: { status: 'interrupted' } });
});

test('a closed pipe ends the command in silence, and the run goes on to its end', async () => {
  const [closed, left] = [gate(), gate()];
  const project = await makeProject({
    agent: async (call) => {
      await closed.opened;
      call.say('Is anyone there?');
      await left.opened;
      return writer(call);
    },
  });
  const { child, ended } = project.start('run', '--task', 'Go');
  await until(() => project.calls.length);
  child.stdout.destroy();
  closed.open();
  expect(await ended).toMatchObject({ code: 141, stderr: '' });
  left.open();
  expect((await project.ended()).status).toBe('done');
});

test("a scheduler's tasks are its queue, and each is a run with a parent", async () => {
  const project = await makeProject({ agent: writer });
  await project.muster('tasks', 'add', 'Make a file');
  const { code, json } = await project.muster('run', '--formation', 'legacy', '--json');
  expect(code).toBe(0);
  expect(json.tasks).toEqual([{ id: 'TASK_1', goal: 'Make a file', status: 'done', fixRounds: 0, proof: 'none' }]);
  expect(json.queue).toMatchObject([{ task: 'TASK_1', status: 'awaiting-landing', costUsd: 0.01 }]);
  expect((await project.muster('status', json.queue[0].run, '--json')).json.parent).toBe(json.id);
  expect((await project.muster('status', '--json')).json.id).toBe(json.id);
});

test('a mistyped skill is answered with the skills of every formation', async () => {
  const project = await makeProject({ agent: () => 'Done.' });
  const { code, stderr } = await project.muster('run', '--skill', 'concil', '--task', 'Look');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no skill "concil".*council.*ship/)]);
});
