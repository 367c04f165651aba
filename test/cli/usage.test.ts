import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { version } from '../../package.json';
import { CLI, makeProject, type TestProject } from '../support/project';
import { ESCAPES, writer } from './agents';

let project: TestProject;
beforeAll(async () => {
  project = await makeProject({ agent: writer, shared: true });
});
afterAll(() => project.close());

test.each([
  ['stauts', /unknown command 'stauts'.*Did you mean status/s],
  ['run --nope', /unknown option '--nope'/],
  ['run Fix it', /too many arguments/],
  ['run --formation mob', /one of unit, solo, squad, legion, legacy, pipeline/],
  ['run --dirty maybe', /one of include, ignore/],
  ['run --task=', /must not be empty/],
  ['run --max-parallel 0', /whole number from 1/],
  ['run --max-parallel=1.5', /whole number from 1/],
  ['run --budget-usd -1', /number above 0/],
  ['run --budget-usd 5$', /number above 0/],
  ['run --agent-minutes none', /number above 0/],
  ['run --agent-minutes 999999', /at most 20160/],
  ['run --task x --skill nope', /no skill "nope"/],
  ['run --task x --skill council --mode nope', /no mode "nope"/],
  ['run --plan missing.md', /missing\.md:1: This file does not exist/],
  ['run', /backlog/],
  ['resume', /no run yet/],
  ['status', /no run yet/],
  ['status nope', /no run "nope"/],
  ['logs ../..', /no run/],
  ['stop nope --all', /not both/],
  ['stop --all --agent a', /cannot be used with/],
  ['land --squash --pr', /cannot be used with/],
  ['tell nope T1', /missing required argument 'text'/],
  ['answer nope Q1', /missing required argument 'choice'/],
  ['revert nope', /missing required argument 'task'/],
  ['discard', /missing required argument 'run'/],
  ['tasks add', /missing required argument 'title'/],
  ['tasks add A --priority P9', /one of P0, P1, P2, P3/],
  ['tasks move TASK_1 sideways', /one of backlog, active, done, blocked/],
  ['tasks move TASK_1 done', /TASK_1/],
  ['tasks nxet', /too many arguments|unknown command/],
  ['plan check', /missing required argument 'file'/],
])('"muster %s" exits 2 with its cause as one JSON value, and starts nothing', async (line, cause) => {
  const { code, json, stderr } = await project.muster(...line.split(' '), '--json');
  expect({ code, error: json.error }).toEqual({ code: 2, error: expect.stringMatching(cause) });
  expect(stderr).toMatch(cause);
  expect(project.calls).toEqual([]);
});

test('without --json an error leaves stdout empty, and what was typed stays text', async () => {
  for (const args of [[ESCAPES], ['status', ESCAPES]]) {
    const { code, stdout, stderr } = await project.muster(...args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(/^error: .*beforeafter/);
  }
});

test('with no arguments it lists every command, and starts nothing', async () => {
  const { code, stdout } = await project.muster();
  expect(code).toBe(0);
  const commands =
    'run resume stop tell answer status runs logs land revert discard init skills tasks plan doctor demo';
  for (const name of commands.split(' ')) expect(stdout).toMatch(new RegExp(`^  ${name} `, 'm'));
});

test('the manual names every flag of run and resume', async () => {
  const manual = readFileSync(new URL('../../docs/cli.md', import.meta.url), 'utf8');
  for (const command of ['run', 'resume']) {
    const flags = (await project.muster('help', command)).stdout.match(/--[a-z-]+/g) ?? [];
    expect(flags.length).toBeGreaterThan(10);
    expect(flags.filter((flag) => !manual.includes(flag))).toEqual([]);
  }
});

test('--json also holds before the command, and for the version', async () => {
  expect((await project.muster('--json', 'runs')).json).toEqual({ runs: [], problems: [] });
  expect((await project.muster('--version')).stdout).toBe(`${version}\n`);
  expect((await project.muster('--version', '--json')).json).toEqual({ text: version });
});

test('the file that every command reads holds none of the large libraries', () => {
  expect(readFileSync(CLI).length).toBeLessThan(180_000);
});
