import { expect, test } from 'vitest';
import { openQuestions } from '../../src/core/journal/state';
import { memoryPipeline, memoryProject } from '../memory/project';
import {
  addressing,
  byTask,
  DONE,
  finding,
  GOOD_ROLES,
  inTurn,
  objecting,
  planOf,
  promptOf,
  ruling,
  writing,
} from '../support/roles';
import { writing as reporting } from './formation';
import { comment, goOn, retry, say, until } from './person';

const PORT = 'Which port should I use?';
const ASKS = { status: 'BLOCKED', summary: 'The brief names no port.', question: PORT };
const STUCK = { status: 'BLOCKED', summary: 'There is no way.' };
const { implementer: good } = GOOD_ROLES;
const twoPlans = (first: object, second: object) => inTurn({ plan: planOf(first) }, { plan: planOf(second) });
const statusOf = (p, id: string) => p.state().tasks.find((task) => task.id === id)?.status;
/** A person who is there and says nothing. */
const silent = () => new Promise<string>(() => {});

test.each([
  ['in its field', ASKS],
  ['as its summary', { status: 'BLOCKED', summary: PORT }],
])('a question %s is answered while another task goes on, and no one replans', async (_, asks) => {
  const T2 = async (call) => {
    await until(() => statusOf(p, 'T1') === 'done');
    return good(call);
  };
  const p = memoryPipeline({ T1: {}, T2: {} }, { implementer: byTask({ T1: inTurn(asks, good), T2 }) });
  const { json } = await p.runGoal({ yes: true, person: () => ({ choice: 'answer', text: 'Use 8080' }) });
  expect(json).toMatchObject({ status: 'done', questions: [] });
  expect(p.state().questions).toMatchObject([{ kind: 'decision', subject: 'T1', text: `T1 asks: ${PORT}` }]);
  const [first, second, ...more] = p.calls.filter(({ role, subject }) => role === 'implementer' && subject === 'T1');
  expect([second.conversation, more]).toEqual([first.conversation, []]);
  for (const prompt of [second.prompt, promptOf(p, 'reviewer'), promptOf(p, 'final-reviewer')])
    expect(prompt).toMatch(/Which port should I use\?\s+Their answer: Use 8080/);
  expect(p.cast().filter((role) => role === 'planner')).toHaveLength(1);
});

test('a fixer may ask too, and gets the answer', async () => {
  const p = memoryPipeline(
    { T1: {} },
    { reviewer: () => objecting(finding('Wrong')), fixer: inTurn(ASKS, GOOD_ROLES.fixer) },
  );
  const { json } = await p.runPlan({ person: () => ({ choice: 'answer', text: 'Use 8080' }) });
  expect(json.status).toBe('done');
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 'fixer T1', 're-reviewer T1']);
  expect(promptOf(p, 'fixer')).toContain('Use 8080');
});

test.each([
  ['gets an answer', { person: () => ({ choice: 'answer', text: 'Use 8080' }) }, true],
  ['has no one to ask', {}, false],
])('the fixer of a request that asks and %s goes on with its edits', async (_, request, isAnswered) => {
  const fixer = inTurn(writing({ 'README.md': 'Serves.\n' }, ASKS), writing({ 'port.txt': '8080\n' }));
  const p = memoryPipeline({ T1: {} }, { fixer });
  await p.runPlan();
  say(p, 'Also serve it');
  const { json } = await goOn(p, request);
  expect(json).toMatchObject({ status: 'done', questions: [], findings: [{ state: 'addressed' }] });
  expect(p.changed()).toEqual(['README.md', 'T1.txt', 'port.txt']);
  const [first, second, ...more] = p.calls.filter(({ role }) => role === 'fixer');
  expect([first.prompt.includes('## Tasks Merged'), second.conversation, more]).toEqual([true, first.conversation, []]);
  expect(promptOf(p, 're-reviewer').includes(`${PORT}\n  Their answer: Use 8080`)).toBe(isAnswered);
});

test.each([
  ['no one is there', {}, 2],
  ['the person leaves it unanswered', { person: () => 'skip' }, 1],
  ['no answer comes in time', { person: silent, limits: { answerMinutes: 0.0001 } }, 1],
])('the planner takes over where %s', async (_, request, attempts) => {
  const p = memoryPipeline({}, { planner: twoPlans({ T1: {} }, { T2: {} }), implementer: byTask({ T1: () => ASKS }) });
  const { json } = await p.runGoal({ yes: true, ...request });
  expect(json).toMatchObject({ status: 'done', questions: [], tasks: [{ status: 'superseded' }, { status: 'done' }] });
  expect(p.cast().filter((role) => role === 'implementer T1')).toHaveLength(attempts);
  expect(promptOf(p, 'planner')).toContain(PORT);
});

test('a question outlives a run that ends on it, and a landing does not wait for it', async () => {
  const implementer = byTask({ T1: inTurn(ASKS, ASKS, good), T3: () => STUCK });
  const p = memoryPipeline({ T1: {}, T2: {}, T3: {} }, { implementer });
  const { json } = await p.runPlan();
  expect(json).toMatchObject({ status: 'failed', questions: [{ id: 'Q1', kind: 'decision', subject: 'T1' }] });
  expect(json.reason).toContain(`muster continue ${json.id} --task T1 "YOUR ANSWER"`);
  const landing = p.land();
  expect(p.state().status).toBe('running');
  await landing;

  const paid = p.calls.length;
  expect(say(p, 'Use 8080')).toEqual({ as: 'answer', subject: 'T1' });
  expect([statusOf(p, 'T1'), openQuestions(p.state())]).toEqual(['pending', []]);
  await goOn(p);
  expect([p.cast().slice(paid), statusOf(p, 'T1')]).toEqual([['implementer T1', 'reviewer T1'], 'done']);
});

test('a run that is stopped while it waits keeps its question', async () => {
  const p = memoryPipeline({ T1: {} }, { implementer: inTurn(ASKS, good) });
  const running = p.runGoal({ yes: true, person: silent });
  await until(() => p.lines.some((line) => line.includes('/said')));
  p.stop();
  expect((await running).json).toMatchObject({ status: 'stopped', questions: [{ id: 'Q1' }] });
  say(p, 'Use 8080', { task: 'T1' });
  expect((await goOn(p)).json.status).toBe('done');
  expect(p.cast().slice(2)).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
});

test.each([
  ['gets an answer', { person: () => ({ choice: 'answer', text: 'Use 8080' }) }, true],
  ['has no one to ask', {}, false],
  ['gets no answer in time', { person: silent, limits: { answerMinutes: 0.0001 } }, false],
])('a unit that asks and %s goes on in its conversation', async (_, request, isAnswered) => {
  const p = memoryProject({
    agent: inTurn(`Half done.\r\n\r\n**QUESTION FOR THE PERSON:** ${PORT}\r\n`, reporting('a.txt')),
  });
  expect((await p.run(request)).json).toMatchObject({ status: 'done', questions: [] });
  expect([p.calls.length, p.calls[1].resumed, p.changed()]).toEqual([2, true, ['a.txt']]);
  expect(p.calls[1].prompt.includes(`${PORT}\n  Their answer: Use 8080`)).toBe(isAnswered);
});

test('a unit that only ever asks has not done its task, and one that has no question is not asked again', async () => {
  const asking = memoryProject({ agent: () => `QUESTION FOR THE PERSON: ${PORT}` });
  expect((await asking.run()).json).toMatchObject({ status: 'failed', reason: expect.stringContaining(PORT) });
  const sure = memoryProject({ agent: () => 'All is well.\n\nQUESTION FOR THE PERSON: None.' });
  expect([(await sure.run()).json.status, sure.calls.length]).toEqual(['done', 1]);
});

const WORDS = [
  ['a retry', (p) => retry(p, 'T1')],
  ['a comment', (p) => comment(p, 'T1', 'Use 8080')],
  ['a request', (p) => say(p, 'Use 8080', { task: 'T1' })],
] as const;

test.each(WORDS)('%s on a blocked task shows at once, and goes before the other tasks end', async (word, give) => {
  const T2 = async (call) => {
    await until(() => statusOf(p, 'T1') === 'blocked');
    give(p);
    expect(statusOf(p, 'T1')).toBe('pending');
    await until(() => statusOf(p, 'T1') === 'done');
    return good(call);
  };
  const p = memoryPipeline({ T1: {}, T2: {} }, { implementer: byTask({ T1: inTurn(STUCK, STUCK, good), T2 }) });
  const { json } = await p.runGoal({ yes: true });
  expect(json).toMatchObject({ status: 'done', findings: word === 'a retry' ? [] : [{ state: 'addressed' }] });
  expect(p.cast().filter((role) => /^(planner|fixer)/.test(role))).toEqual(['planner']);
  const { prompt } = p.calls.findLast(({ role, subject }) => role === 'implementer' && subject === 'T1');
  expect(prompt.includes('Use 8080')).toBe(word !== 'a retry');
});

test.each(WORDS)('%s overtakes a replan that is being written or awaits approval', async (_, give) => {
  for (const when of ['planning', 'approval']) {
    const replanned = () => {
      if (when === 'planning') give(p);
      return { plan: planOf({ T2: {} }) };
    };
    const person = ({ id }) => {
      if (id === 'Q1') return 'approve';
      setImmediate(() => give(p));
      return silent();
    };
    const planner = inTurn({ plan: planOf({ T1: {} }) }, replanned);
    const p = memoryPipeline({}, { planner, implementer: inTurn(STUCK, STUCK, good) });
    const { json } = await p.runGoal({ person });
    expect(json).toMatchObject({ status: 'done', tasks: [{ id: 'T1', status: 'done' }], questions: [] });
    expect(p.report('plan.md')).toBe(planOf({ T1: {} }));
  }
});

test('a comment that came too late for a task which then blocked gets it another try', async () => {
  const late = () => void comment(p, 'T1', 'Use 8080') ?? STUCK;
  const p = memoryPipeline({ T1: {} }, { implementer: inTurn(STUCK, late, good) });
  const { json } = await p.runGoal({ yes: true });
  expect(json).toMatchObject({ status: 'done', tasks: [{ id: 'T1' }], findings: [{ state: 'addressed' }] });
  expect(p.state().jobs.at(-1).outcome.message).toBe('1 comment settled');
});

test('a comment outlives the task that a replan replaces', async () => {
  const first = () => void comment(p, 'T1', 'Use 8080') ?? STUCK;
  const implementer = byTask({ T1: inTurn(first, STUCK) });
  const p = memoryPipeline({}, { planner: twoPlans({ T1: {} }, { T2: {} }), implementer });
  expect((await p.runGoal({ yes: true })).json).toMatchObject({ status: 'done', findings: [{ state: 'addressed' }] });
  expect(promptOf(p, 'planner')).toContain('Use 8080');
  expect(promptOf(p, 're-reviewer')).toMatch(/Use 8080.*\+T2/s);
});

test('a replan says what it replaces, and once it is rejected the plan that ran is shown', async () => {
  const ran = { T1: {}, T2: { depends: 'T1' } };
  const p = memoryPipeline({}, { planner: twoPlans(ran, { T3: {} }), implementer: () => STUCK });
  await p.runGoal({ person: ({ id }) => (id === 'Q1' ? 'approve' : 'cancel') });
  expect(p.state().questions[1].detail).toMatch(
    /T1: Make T1 \(blocked: .*There is no way.*\n- T2: Make T2 \(not started\)/,
  );
  expect(p.state().plan).toMatchObject({ text: planOf(ran), approved: true, round: 0 });
  expect(p.report('plan.md')).toBe(planOf(ran));
});

const NOT_A_SECRET = { ...DONE, summary: 'That is no secret.' };

test('a comment whose fixer changes nothing costs one call, and stays open with the reply', async () => {
  const p = memoryPipeline({ T1: {} }, { fixer: () => NOT_A_SECRET, judge: ruling('park') });
  await p.runPlan();
  comment(p, 'T1', 'Remove this secret');
  const { json } = await goOn(p);
  expect(json).toMatchObject({ status: 'failed', findings: [{ state: 'open', reply: 'That is no secret.' }] });
  expect(json.reason).toContain(`muster dismiss ${json.id} T1/F1`);
  expect(p.cast().slice(2)).toEqual(['fixer T1']);

  p.record([{ kind: 'finding.settled', subject: 'T1', id: 'F1', state: 'parked' }]);
  expect((await p.resume()).json.status).toBe('done');
  expect(p.calls).toHaveLength(3);
});

test('a task with such a comment is neither merged nor replanned, and nothing lands', async () => {
  const reviewer = (call) => void comment(p, 'T1', 'Remove this secret') ?? GOOD_ROLES.reviewer(call);
  const p = memoryPipeline({ T1: {} }, { reviewer, fixer: () => NOT_A_SECRET });
  const { json } = await p.runGoal({ yes: true, land: true });
  expect(json).toMatchObject({ status: 'failed', landed: null, tasks: [{ status: 'blocked' }] });
  expect(p.cast().slice(2)).toEqual(['implementer T1', 'reviewer T1', 'fixer T1']);
});

test('no judge rules on a comment', async () => {
  const p = memoryPipeline({ T1: {} }, { 're-reviewer': addressing(), judge: ruling('park') });
  await p.runPlan();
  comment(p, 'T1', 'Remove this secret');
  expect((await goOn(p)).json).toMatchObject({ status: 'failed', findings: [{ state: 'open', reply: 'Did it.' }] });
  expect(p.cast()).not.toContain('judge T1');
});

test('a later job neither hides a comment that is open, nor pays for it again', async () => {
  const implementer = byTask({ T2: inTurn(STUCK, STUCK, good) });
  const p = memoryPipeline({ T1: {}, T2: {} }, { implementer, fixer: () => NOT_A_SECRET });
  await p.runPlan({ land: true });
  comment(p, 'T1', 'Remove this secret');
  await goOn(p);
  retry(p, 'T2');
  expect((await goOn(p)).json).toMatchObject({ status: 'failed', landed: null, reason: expect.stringContaining('F1') });
  expect(p.cast().filter((role) => role.startsWith('fixer'))).toHaveLength(1);
});

test('a comment on a task that has never been green is addressed by its fix', async () => {
  const fixer = (call) => (call.prompt.includes('Name it ok') ? writing({ 'ok.txt': 'ok' })(call) : DONE);
  const p = memoryPipeline({ T1: { verify: 'test -f ok.txt', writable: 'T1.txt, ok.txt' } }, { fixer });
  expect((await p.runPlan()).json.status).toBe('failed');
  const paid = p.calls.length;
  comment(p, 'T1', 'Name it ok');
  expect((await goOn(p)).json).toMatchObject({ status: 'done', findings: [{ state: 'addressed' }] });
  expect(p.cast().slice(paid)).toEqual(['fixer T1', 'reviewer T1', 're-reviewer T1']);
});

test('a deferred finding is addressed with the reply that asked for its fix', async () => {
  const p = memoryPipeline({ T1: {} }, { reviewer: () => objecting(finding('A nit', { severity: 'minor' })) });
  await p.runPlan();
  comment(p, 'T1', 'Do fix it', { replyTo: 'F1' });
  expect((await goOn(p)).json.findings).toMatchObject([{ state: 'addressed' }, { state: 'addressed' }]);
});

test('a run that is killed at any line of a question and its answer pays for no finished call again', async () => {
  const person = () => ({ choice: 'answer', text: 'Use 8080' });
  for (let killAt = 1, killed = true; killed; killAt++) {
    const p = memoryPipeline({ T1: {} }, { implementer: (call) => (call.prompt.includes('8080') ? good(call) : ASKS) });
    killed = (await p.runPlan({ person, killAt })).json.status !== 'done';
    for (const { id } of openQuestions(p.state())) p.answer(id, 'answer', 'Use 8080');
    if (killed) expect((await p.resume({ person })).json.status).toBe('done');
    expect(p.calls.filter(({ finished }) => finished)).toHaveLength(3);
  }
});
