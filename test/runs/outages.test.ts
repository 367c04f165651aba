import { readFileSync } from 'node:fs';
import { expect, type TestContext, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { TRUSTING } from '../formations/formation';
import { claudeProject } from '../real/real-project';
import { startMockApi } from '../support/mock-api';
import { pipelineProject } from '../support/pipeline';
import { makeProject, type ProjectOptions, until } from '../support/project';
import { type Route, routes, startRealClaude, write } from '../support/real-claude';
import { GOOD_ROLES, inTurn } from '../support/roles';

const TASK = ['run', '--task', 'Do it', '--json'];

/** Each wait of the last run, in whole seconds. */
function waitsOf(p) {
  const lines = readFileSync(runPaths(p.project, p.state().id).journal, 'utf8').trim().split('\n');
  const holds = lines.map((line) => JSON.parse(line)).filter(({ hold }) => hold);
  return holds.map(({ hold, at }) => `${hold.kind} ${Math.round((hold.until - at) / 1000)}`);
}

// These tests mostly wait, so they run side by side. Only a test's own context can then clean up after it.

async function withRealClaude(
  { onTestFinished }: TestContext,
  steps: Route['steps'],
  config?: ProjectOptions['config'],
) {
  const claude = await startRealClaude(routes({ when: 'Do it', steps }));
  onTestFinished(claude.close);
  const env = { ...claude.env, MUSTER_AGENT_COMMAND: claude.command, CLAUDE_CODE_MAX_RETRIES: '0' };
  const p = await makeProject({ config, env, shared: true });
  onTestFinished(p.close);
  return p;
}

test.concurrent.for([
  ['outage', { status: 529, type: 'overloaded_error' }],
  ['usage-limit', { status: 429, type: 'rate_limit_error' }],
])('the real CLI’s %s is waited out from seconds on, and the agent goes on', async ([kind, error], context) => {
  const p = await withRealClaude(context, [inTurn(error, error, write('a.txt', 'a\n')), { text: 'Done.' }]);
  const { json, stderr } = await p.muster(...TASK);
  expect([json.status, p.shown('a.txt'), waitsOf(p)]).toEqual(['done', 'a', [`${kind} 2`, `${kind} 4`]]);
  expect(stderr).toMatch(
    /\[Waiting\] (The model cannot be reached \(.*529.*\); trying again|Usage limit reached; going on) at/,
  );
});

test.concurrent('with the network away the run waits, and pauses once the wait has been too long', async (context) => {
  const p = await withRealClaude(context, [{ text: 'Done.' }], { limits: { waitMinutes: 0.05 } });
  const gone = await startMockApi(() => ({}));
  await gone.close();
  const { ANTHROPIC_BASE_URL } = p.env;
  p.env.ANTHROPIC_BASE_URL = gone.url;
  const { code, json } = await p.muster(...TASK);
  expect([code, json.reason, waitsOf(p)]).toEqual([
    3,
    expect.stringContaining('waitMinutes'),
    ['outage 2', 'outage 1'],
  ]);
  p.env.ANTHROPIC_BASE_URL = ANTHROPIC_BASE_URL;
  expect((await p.muster('resume')).code).toBe(0);
});

test.concurrent('an outage that meets several tasks is one wait, blocks none and costs no attempt', async (context) => {
  let down = true;
  const implementer = async (call) => {
    await until(() => p.calls.length >= 3, 'all three');
    return down ? call.fail({ error: 'server_error', status: 503 }) : GOOD_ROLES.implementer(call);
  };
  const p = await pipelineProject({ T1: {}, T2: {}, T3: {} }, { implementer }, { config: TRUSTING, shared: true });
  context.onTestFinished(p.close);
  await p.runPlan('--detach');
  await until(() => waitsOf(p).length === 2, 'the second wait');
  expect(p.state()).toMatchObject({ status: 'waiting', reason: expect.stringContaining('cannot be reached') });
  down = false;
  const run = await p.ended();
  expect([run.status, waitsOf(p)]).toEqual(['done', ['outage 2', 'outage 4']]);
  expect(
    run.calls.filter(({ role }) => role === 'implementer').every(({ key }) => key.endsWith('/implementer-1')),
  ).toBe(true);
});

test.concurrent('a rate limit that does not end pauses the run', async (context) => {
  const implementer = (call) => call.fail({ error: 'rate_limit', status: 429 });
  const config = { ...TRUSTING, limits: { waitMinutes: 0.02 } };
  const p = await pipelineProject({ T1: {} }, { implementer }, { config, shared: true });
  context.onTestFinished(p.close);
  expect((await p.runPlan()).json).toMatchObject({ status: 'paused', tasks: [{ status: 'running' }] });
  expect([p.state().pause, p.calls.length]).toEqual(['usage-limit', 2]);
});

// This one runs alone, since a slow start would count as silence.
test('a reply that streams for longer than idleMinutes is no silence, and its fragments are not stored', async () => {
  const step = { text: 'A long reply. '.repeat(6), streamMs: 9000 };
  const p = await claudeProject([{ when: 'Do it', steps: [step] }]);
  expect((await p.muster(...TASK, '--idle-minutes', '0.1')).code).toBe(0);
  const { id, calls } = p.state();
  expect([calls.length, p.report('report.md').trim()]).toEqual([1, step.text.trim()]);
  expect(readFileSync(`${runPaths(p.project, id).streams}/${calls[0].stream}.jsonl`, 'utf8')).not.toContain(
    'stream_event',
  );
});
