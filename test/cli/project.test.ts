import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject } from '../support/project';
import { planOf } from '../support/roles';
import { PAIR, writer } from './agents';

const BROKEN_SKILL = { '.formation/unit/bad.yaml': 'description: Fine\nbehavior: [unclosed\n' };

test("skills lists the built-ins and the project's own, a broken one with its problem", async () => {
  const project = await makeProject({ files: { ...PAIR, ...BROKEN_SKILL } });
  const { code, json } = await project.muster('skills', '--json');
  const named = (name: string) => json.skills.find((skill) => skill.name === name);
  expect(code).toBe(0);
  expect(named('ship')).toMatchObject({ formation: 'pipeline', builtIn: true, broken: false });
  expect(named('pair')).toMatchObject({ formation: 'squad', builtIn: false, modes: ['calm', 'bold'] });
  expect([named('bad').broken, json.problems[0].file]).toEqual([true, named('bad').file]);
  expect(await project.muster('skills')).toMatchObject({
    stdout: expect.stringMatching(/^unit +bad +project +broken/m),
    stderr: expect.stringMatching(/bad\.yaml:\d+: /),
  });
});

test('tasks are added, listed, taken in order and moved', async () => {
  const project = await makeProject();
  const tasks = async (...args: string[]) => (await project.muster('tasks', ...args, '--json')).json;
  expect([await tasks(), await tasks('next')]).toEqual([{ tasks: [], problems: [] }, null]);
  await tasks('add', 'First');
  await tasks('add', 'Second');
  const urgent = await tasks('add', 'Fix', 'it: now', '--priority', 'p0', '--depends', 'TASK_1', '--depends=TASK_2');
  expect(urgent).toMatchObject({
    id: 'TASK_3',
    title: 'Fix it: now',
    status: 'backlog',
    priority: 'P0',
    dependencies: ['TASK_1', 'TASK_2'],
    source: join(project.root, '.collaboration', 'tasks', 'backlog', 'TASK_3_tester.yaml'),
  });
  expect((await project.muster('tasks')).stdout).toMatch(/First \(next\)\n.*\n.*now \(waits for TASK_1, TASK_2\)/);
  for (const id of ['TASK_1', 'TASK_2']) expect(await tasks('move', id, 'Done')).toMatchObject({ id, status: 'done' });
  expect(await tasks('next')).toEqual(urgent);
});

test('a broken task file is a problem with its line, and hides no other task', async () => {
  const project = await makeProject({
    files: {
      '.collaboration/tasks/backlog/TASK_1_a.yaml': 'id: TASK_1\ntitle: Fix: it\n',
      '.collaboration/tasks/backlog/TASK_2_a.yaml': 'id: TASK_2\ntitle: "Clear \\e[2Jit"\n',
    },
  });
  expect(await project.muster('tasks', '--json')).toMatchObject({
    code: 0,
    json: { tasks: [{ id: 'TASK_2' }], problems: [{ line: 2 }] },
  });
  expect(await project.muster('tasks', 'next')).toMatchObject({
    stdout: 'TASK_2 (P2): Clear it\n',
    stderr: expect.stringContaining('TASK_1_a.yaml:2: '),
  });
});

test('a backlog that cannot be read is not called empty', async () => {
  const project = await makeProject({ files: { '.taskmaster/tasks/tasks.json': '{ "tasks": [],\n}' } });
  expect(await project.muster('tasks')).toMatchObject({
    stdout: 'No task in the backlog can be read.\n',
    stderr: expect.stringMatching(/tasks\.json:\d: .*trailing comma/),
  });
});

test('plan check lists the tasks, and exits 2 only where the plan cannot run', async () => {
  const project = await makeProject({
    files: {
      'good.md': planOf({ T1: { readonly: true }, T2: { depends: 'T1' } }),
      'bad.md': planOf({ T1: { depends: 'T9' } }),
    },
  });
  const good = await project.muster('plan', 'check', 'good.md', '--json');
  expect([good.code, good.json.problems]).toEqual([0, []]);
  expect(good.json.tasks).toMatchObject([
    { id: 'T1', verify: null, readonly: true },
    { id: 'T2', goal: 'Make T2', depends: ['T1'], writable: ['T2.txt'], verify: 'test -f T2.txt', readonly: false },
  ]);
  expect((await project.muster('plan', 'check', 'good.md')).stdout).toMatch(
    /^T2 +Make T2 +T1 +T2.txt +test -f T2.txt$/m,
  );
  expect(await project.muster('plan', 'check', 'bad.md', '--json')).toMatchObject({
    code: 2,
    json: { problems: [{ line: expect.any(Number), message: expect.stringContaining('T9') }] },
  });
  expect(await project.muster('plan', 'check', 'none.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not exist'),
  });
});

test('init saves what the project suggests, and keeps what is set', async () => {
  const project = await makeProject({
    files: { 'package.json': '{ "scripts": { "test": "vitest run" } }', 'package-lock.json': '{}' },
    config: { check: 'make check' },
  });
  const { code, json } = await project.muster('init', '--json');
  expect([code, json]).toMatchObject([0, { setup: 'npm ci', check: 'make check', allow: ['npm test *'] }]);
  expect(project.read('.formation/config.yaml')).toContain('setup: npm ci');
});

test('doctor passes a sound set-up, and names the billing route but never the key', async () => {
  const project = await makeProject({ agent: writer, env: { ANTHROPIC_API_KEY: 'dummy-key-0123456789' } });
  const { code, json } = await project.muster('doctor', '--json');
  expect([code, json.ok]).toEqual([0, true]);
  expect(json.checks.map(({ name }) => name)).toEqual([
    'Git',
    'Repository',
    'Settings',
    'Skills',
    'Agent claude',
    'Sandbox',
    'Billing',
  ]);
  const { text } = await project.muster('doctor');
  expect(text).toMatch(/scripted agent, at .*ANTHROPIC_API_KEY/s);
  expect(text + JSON.stringify(json)).not.toContain('dummy-key');
  expect(project.calls).toEqual([]);
});

test('doctor names each thing that is wrong, and exits 2', async () => {
  const project = await makeProject({
    agent: writer,
    files: BROKEN_SKILL,
    config: { agents: { absent: { command: './no-such-agent' }, mute: { command: [process.execPath, 'mute.js'] } } },
  });
  project.write({ 'mute.js': '' });
  project.git('config', '--unset', 'user.email');
  project.git('config', 'user.useConfigOnly', 'true');
  const failures = async () => {
    const { code, json } = await project.muster('doctor', '--json');
    expect(code).toBe(2);
    return json.checks.filter(({ ok }) => !ok).map(({ name }) => name);
  };
  expect(await failures()).toEqual(['Repository', 'Skills', 'Agent absent', 'Agent mute']);
  project.write({ '.formation/config.yaml': 'limits: { maxParallel: many }\n' });
  expect(await failures()).toContain('Settings');
});

test('outside a repository, what needs one says so, and the rest works', async () => {
  const project = await makeProject({ agent: writer, files: { 'plan.md': planOf({ T1: {} }) } });
  rmSync(join(project.root, '.git'), { recursive: true });
  for (const line of ['run --task Go', 'status', 'runs', 'doctor']) {
    expect(await project.muster(...line.split(' '))).toMatchObject({
      code: 2,
      text: expect.stringContaining('git init'),
    });
  }
  for (const line of ['skills', 'tasks', 'plan check plan.md', 'run --task Go --dry-run']) {
    expect((await project.muster(...line.split(' '))).code).toBe(0);
  }
});
