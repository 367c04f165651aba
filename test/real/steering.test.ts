import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { openQuestions } from '../../src/core/journal/state';
import { identify } from '../../src/core/processes/identity';
import { ASKING, gate, type TestProject, until } from '../support/project';
import { bash, write } from '../support/real-claude';
import { opencode } from '../support/real-opencode';
import { claudeProject, logOf, opencodeWith } from './real-project';

const TASK = 'Tend the garden';
const LONG_COMMAND = 'echo $$ > "$MUSTER_HOME/pid.tmp"; mv "$MUSTER_HOME/pid.tmp" "$MUSTER_HOME/pid"; exec sleep 600';

const interrupted = (tools: { write: typeof write; bash: typeof bash }) => [
  { when: 'You were interrupted', steps: [tools.write('second.txt', '2'), { text: 'Finished.' }] },
  { when: TASK, steps: [tools.write('first.txt', '1'), tools.bash(LONG_COMMAND)] },
];

async function stopAndResume(p: TestProject) {
  const running = p.start('run', '--task', TASK);
  const file = join(p.env.MUSTER_HOME, 'pid');
  await until(() => existsSync(file), 'the long command');
  expect((await p.muster('stop')).code).toBe(0);
  expect([(await running.ended).code, identify(Number(readFileSync(file, 'utf8')))]).toEqual([130, undefined]);

  const { code, text } = await p.muster('resume');
  expect(code, text).toBe(0);
  const [first, ...later] = p.state().calls;
  expect(later).toMatchObject([{ conversation: first.conversation, status: 'done' }]);
  expect(first.costUsd).toBeGreaterThan(0);
  expect([p.shown('first.txt'), p.shown('second.txt'), p.worktrees()]).toEqual(['1', '2', []]);
}

test('Claude Code is stopped with its children, and resumes in its conversation with its edits', async () => {
  const p = await claudeProject(interrupted({ write, bash }), { config: { permissions: 'trust' } });
  await stopAndResume(p);
  expect(p.state().costUsd).toBeCloseTo(p.requests.length * 0.0008, 6);
});

test('so is opencode', async () => {
  const { definition } = await opencodeWith(interrupted(opencode));
  const config = { permissions: 'trust', agents: { opencode: definition }, agent: { roles: { agent: 'opencode' } } };
  const p = await claudeProject([], { config });
  await stopAndResume(p);
  expect(p.requests).toEqual([]);
});

test('a command is put to the person, whose answer and reason reach the agent', async () => {
  const p = await claudeProject(
    [{ when: TASK, steps: [bash('touch yes.txt'), bash('touch no.txt'), ({ results }) => ({ text: results[1] })] }],
    { config: ASKING },
  );
  const id = await startRun(p.project, { task: TASK }, { ...p.host, person: { choose: async () => 'api-key' } });
  const asked = (question: string) => until(() => openQuestions(p.state()).some((open) => open.id === question));
  await asked('Q1');
  expect((await p.muster('status', '--json')).json).toMatchObject({
    status: 'waiting',
    questions: [{ id: 'Q1', kind: 'permission', detail: 'touch yes.txt' }],
  });
  await p.muster('answer', id, 'Q1', 'once');
  await asked('Q2');
  await p.muster('answer', id, 'Q2', 'deny', 'One is enough.');
  expect((await p.ended()).status).toBe('done');
  expect(p.git('diff', '--name-only', 'main', `muster/${id}`)).toBe('yes.txt');
  expect(p.report('report.md')).toContain('One is enough.');
});

test('a message reaches an agent while it works', async () => {
  const told = gate();
  const p = await claudeProject([
    { when: 'Use tabs.', steps: [write('a.txt', '\ttabs\n'), { text: 'With tabs.' }] },
    { when: TASK, steps: [() => told.opened.then(() => ({ text: 'With spaces.' }))] },
  ]);
  const running = p.start('run', '--task', TASK);
  await until(() => p.requests.length > 0);
  expect((await p.muster('tell', p.state().id, 'agent', 'Use tabs.')).code).toBe(0);
  told.open();
  expect((await running.ended).code).toBe(0);
  expect([p.report('report.md'), p.shown('a.txt')]).toEqual(['With spaces.\n\nWith tabs.\n', '\ttabs']);
  expect(logOf(p, 'do')).toContain('[Message] from you\n    Use tabs.');
});

test('signed out, a run pauses and says what to do, and goes on once signed in', async () => {
  const p = await claudeProject([{ when: TASK, steps: [write('a.txt', 'a'), { text: 'Done.' }] }]);
  const key = p.env.ANTHROPIC_API_KEY;
  delete p.env.ANTHROPIC_API_KEY;
  const { code, json } = await p.muster('run', '--task', TASK, '--json');
  expect([code, json.status, json.costUsd, p.requests]).toEqual([3, 'paused', 0, []]);
  expect(json.reason).toMatch(/claude.*login/);

  p.env.ANTHROPIC_API_KEY = key;
  const resumed = await p.muster('resume');
  expect([resumed.code, p.shown('a.txt'), p.report('report.md')]).toEqual([0, 'a', 'Done.\n']);
  expect(resumed.text).not.toContain(key);
});
