import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { makeProject, type TestProject, until } from '../support/project';
import { endless, PAIR, writer } from './agents';

async function detached(project: TestProject, agents: number, ...flags: string[]): Promise<string> {
  const { json } = await project.muster('run', '--task', 'Go', '--detach', '--json', ...flags);
  await until(() => project.calls.length >= agents, 'the agents to start');
  return json.id;
}

test('stop ends the run that another command follows, and says so when nothing runs', async () => {
  const project = await makeProject({ agent: endless });
  const { ended } = project.start('run', '--task', 'Go');
  await until(() => project.calls.length);
  const { id } = project.state();
  expect(await project.muster('stop', '--json')).toMatchObject({ code: 0, json: { status: 'stopped', stopped: [id] } });
  expect((await ended).code).toBe(130);
  expect(await project.muster('stop', id)).toMatchObject({ code: 0, stdout: expect.stringContaining('not running') });
});

test('stop --all stops every run, and runs lists them newest first', async () => {
  const project = await makeProject({ agent: endless });
  const [first, second] = [await detached(project, 1), await detached(project, 2)];
  expect((await project.muster('stop', '--all', '--json')).json.stopped).toEqual([second, first]);
  expect((await project.muster('runs', '--json')).json.runs).toMatchObject([
    { id: second, status: 'stopped' },
    { id: first, status: 'stopped' },
  ]);
});

test('tell reaches one agent and stop --agent ends another, while the run goes on', async () => {
  const project = await makeProject({ files: PAIR, agent: { member: endless, synthesizer: () => 'In sum.' } });
  const id = await detached(project, 2, '--skill', 'pair');
  expect(await project.muster('tell', id, 'nobody', 'Hello')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('left'),
  });
  expect((await project.muster('stop', id, '--agent', 'right', '--json')).json).toEqual({ id, agent: 'right' });
  expect((await project.muster('tell', id, 'left', '--', '--force', 'is $(fine)')).code).toBe(0);
  expect((await project.ended()).members).toMatchObject([{ status: 'done' }, { status: 'failed' }]);
  expect(project.report('left.md')).toContain('--force is $(fine)');
});

test('logs --follow prints to the end of the run, and Ctrl-C in it leaves the run going and the JSON whole', async () => {
  const project = await makeProject({ agent: endless });
  const id = await detached(project, 1);
  const [patient, impatient] = [project.start('logs', '--follow'), project.start('logs', id, '-f', '--json')];
  await until(() => [patient, impatient].every(({ output }) => output.stdout.includes('Thinking hard')));
  impatient.child.kill('SIGINT');
  expect(await impatient.ended).toMatchObject({ code: 130, json: { id } });
  expect(project.state().status).toBe('running');

  await project.muster('tell', id, 'agent', 'That is enough');
  const { code, stdout } = await patient.ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining('That is enough')]);
  expect((await project.muster('logs')).stdout).toBe(stdout);
  const { lines } = (await project.muster('logs', '--json')).json;
  expect(lines.map(({ text }) => `${text}\n`).join('')).toBe(stdout);
});

test('a pipe gets every line of a flood, in order', async () => {
  const project = await makeProject({
    agent: (call) => {
      for (let line = 0; line < 20_000; line++) call.say(`line ${line} of the flood`);
      return 'Done.';
    },
  });
  const { stdout } = await project.muster('run', '--task', 'Go');
  const numbers = [...stdout.matchAll(/line (\d+) of/g)].map(([, number]) => Number(number));
  expect(numbers.length).toBe(20_000);
  expect(numbers.every((number, index) => number === index)).toBe(true);
});

test('status writes deleted reports again', async () => {
  const project = await makeProject({ agent: writer });
  const { json } = await project.muster('run', '--task', 'Go', '--json');
  await project.ended();
  rmSync(join(project.root, '.formation'), { recursive: true });
  expect((await project.muster('status')).stdout).toContain(join(json.reports, 'report.md'));
  expect(existsSync(join(json.reports, 'summary.md'))).toBe(true);
});

test('a damaged journal is named with its line, and hides no other run', async () => {
  const project = await makeProject({ agent: () => 'Looked.' });
  const run = async () => (await project.muster('run', '--task', 'Go', '--json')).json.id;
  const [damaged, whole] = [await run(), await run()];
  const { journal } = runPaths(project.project, damaged);
  appendFileSync(journal, 'not JSON\n');
  expect((await project.muster('runs', '--json')).json).toMatchObject({
    runs: [{ id: whole }],
    problems: [{ file: journal }],
  });
  expect(await project.muster('runs')).toMatchObject({
    stdout: expect.stringMatching(new RegExp(`^${whole} +unit/do +done`, 'm')),
    stderr: expect.stringContaining(journal),
  });
  expect((await project.muster('status', damaged)).code).toBe(2);
});
