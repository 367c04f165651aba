import { expect, test } from 'vitest';
import { memoryScheduler } from '../memory/backlog';
import { memoryPipeline, memoryProject } from '../memory/project';
import { addressing, byTask, DONE, GOOD_ROLES, inTurn, planOf, promptOf, writing } from '../support/roles';
import { memorySquad, writing as reporting, spawnTeammate } from './formation';
import { goOn, say } from './person';

const ALSO = 'Also add a changelog';
const fixer = writing({ 'CHANGELOG.md': 'New.\n' });
const UNIT = { ...GOOD_ROLES, fixer, agent: reporting('T1.txt') };
const CHECK = { config: { check: 'check' }, commands: { check: () => true } };
const ADDRESSED = { status: 'done', findings: [{ by: 'person', problem: ALSO, state: 'addressed' }] };
const ESCALATE = { status: 'ESCALATE', summary: 'Three pieces.' };

test('a finished unit does more in its own conversation, which is tested, reviewed and merged', async () => {
  const p = memoryProject({ agent: UNIT, ...CHECK });
  await p.run();
  expect(say(p, ALSO)).toEqual({ as: 'request', subject: '' });
  expect((await goOn(p)).json).toMatchObject(ADDRESSED);
  expect(p.cast()).toEqual(['agent', 'fixer', 're-reviewer']);
  expect(p.calls[1]).toMatchObject({ conversation: p.calls[0].conversation, toolBudget: 200 });
  expect(p.calls[1].prompt).not.toContain('ESCALATE. A planner');
  expect(p.calls[2].prompt).toMatch(/Also add a changelog.*\+New\..*new work/s);
  expect(p.changed()).toEqual(['CHANGELOG.md', 'T1.txt']);
  expect(p.ran.at(-1)).toEqual({ command: 'check', files: p.repo.files(p.branch) });
});

test('a request whose work is red stays open, and off the branch', async () => {
  const commands = { check: (files) => !files['CHANGELOG.md'] };
  const p = memoryProject({ agent: UNIT, ...CHECK, commands });
  await p.run();
  say(p, ALSO);
  expect((await goOn(p)).json).toMatchObject({ status: 'failed', findings: [{ state: 'open' }] });
  expect(p.changed()).toEqual(['T1.txt']);
});

test('the next try at a request is told once where the edits are that did not pass', async () => {
  const reReviewer = inTurn(addressing(), addressing(), GOOD_ROLES['re-reviewer']);
  const fixers = inTurn(fixer, () => DONE, GOOD_ROLES.fixer);
  const p = memoryProject({ agent: { ...UNIT, fixer: fixers, 're-reviewer': reReviewer }, ...CHECK });
  await p.run();
  say(p, ALSO);
  expect((await goOn(p)).json.status).toBe('failed');
  say(p, 'Call it Unreleased');
  expect((await goOn(p)).json.status).toBe('done');
  say(p, 'One more thing');
  await goOn(p);
  const told = p.calls.filter(({ role }) => role === 'fixer').map(({ prompt }) => /HEAD\.\.\.(\w+)/.exec(prompt)?.[1]);
  expect(told.map((commit) => commit && p.repo.files(commit)['CHANGELOG.md'])).toEqual([
    ...[undefined, undefined],
    ...['New.\n', undefined],
    undefined,
  ]);
});

test('a run that has landed goes on, and lands again', async () => {
  const p = memoryProject({ agent: UNIT });
  await p.run({ land: true });
  say(p, ALSO);
  await goOn(p);
  expect(p.repo.files('main')['CHANGELOG.md']).toBe('New.\n');
});

test('a live run does the request before it lands', async () => {
  const agent = (call) => say(p, ALSO) && UNIT.agent(call);
  const p = memoryProject({ agent: { ...UNIT, agent } });
  expect((await p.run({ land: true })).json).toMatchObject(ADDRESSED);
  expect(p.state().jobs.map(({ job }) => job.kind)).toEqual(['work', 'changes', 'land']);
  expect(p.repo.files('main')['CHANGELOG.md']).toBe('New.\n');
});

test.each([
  ['failed', (call) => call.fail({ message: 'It broke.' })],
  ['stopped', (_, p) => void p.stop()],
])('the agent of a %s unit gets the request with its task, and no fixer is paid', async (status, first) => {
  const both = (call) => reporting('T1.txt')(call) && reporting('CHANGELOG.md')(call);
  const p = memoryProject({ agent: { ...UNIT, agent: inTurn((call) => first(call, p), both) } });
  expect((await p.run()).json.status).toBe(status);
  say(p, ALSO);
  expect((await goOn(p)).json).toMatchObject(ADDRESSED);
  expect(p.cast()).toEqual(['agent', 'agent', 're-reviewer']);
  expect(p.calls[1].prompt).toContain(ALSO);
});

test('a squad, a legion and a scheduler go on too', async () => {
  const members = ['T1', 'T2'].map((id) => ({ id, scope: `${id}.txt` }));
  const squad = memorySquad({ members }, { ...UNIT, member: (call) => reporting(`${call.subject}.txt`)(call) });
  await squad.launch();
  const lead = (call) => {
    spawnTeammate(legion, 'a', true);
    return UNIT.agent(call);
  };
  const legion = memoryProject({ agent: { ...UNIT, lead } });
  await legion.run({ skill: { formation: 'legion', members: [{ id: 'a', role: 'Writes' }] } });
  const scheduler = memoryScheduler(1, { agent: UNIT, runs: { 1: () => ({ written: { 'T1.txt': 'first\n' } }) } });
  await scheduler.run();
  for (const p of [squad, legion, scheduler]) {
    say(p, ALSO);
    expect((await goOn(p)).json).toMatchObject(ADDRESSED);
    expect(p.shown('CHANGELOG.md')).toBe('New.');
  }
});

test('a request for one task is done in its scope and its conversation', async () => {
  const p = memoryPipeline({ T1: {}, T2: {} });
  await p.runPlan();
  expect(say(p, ALSO, { task: 't2' })).toEqual({ as: 'request', subject: 'T2' });
  expect((await goOn(p)).json).toMatchObject(ADDRESSED);
  const own = p.calls.find(({ role, subject }) => role === 'implementer' && subject === 'T2');
  expect(p.calls.at(-2)).toMatchObject({ role: 'fixer', subject: 'T2', conversation: own.conversation });
});

test('a live pipeline does a request before its final review, which is told of it', async () => {
  const implementer = byTask({ T2: (call) => say(p, ALSO) && GOOD_ROLES.implementer(call) });
  const p = memoryPipeline({ T1: {}, T2: {} }, { implementer, fixer });
  expect((await p.runPlan()).json).toMatchObject(ADDRESSED);
  expect(p.cast().slice(4)).toEqual(['fixer', 're-reviewer', 'final-reviewer']);
  expect(promptOf(p, 'final-reviewer')).toContain(`Request\n\n- ${ALSO}`);
});

test.each([
  ['its agent finds it too large', {}, ['fixer']],
  ['the person says so', { replan: true }, []],
])('a request goes to the planner where %s, and is closed by a review of the new tasks', async (_, more, first) => {
  const planner = () => ({ plan: planOf({ T2: { depends: 'T1' } }) });
  const p = memoryPipeline({ T1: {} }, { planner, fixer: () => ESCALATE });
  await p.runPlan();
  say(p, ALSO, more);
  const { json } = await goOn(p);
  expect(json).toMatchObject({ ...ADDRESSED, tasks: [{ status: 'done' }, { id: 'T2', status: 'done' }] });
  const planning = ['planner', 'plan-reviewer', 'implementer T2', 'reviewer T2', 're-reviewer', 'final-reviewer'];
  expect(p.cast().slice(2)).toEqual([...first, ...planning]);
  expect(promptOf(p, 'planner')).toContain(ALSO);
  expect(promptOf(p, 're-reviewer')).toContain('+T2');
});

test('a request that its new tasks have missed goes to a fixer, and not back to the planner', async () => {
  const planner = () => ({ plan: planOf({ T2: {} }) });
  const p = memoryPipeline({ T1: {} }, { planner, fixer: () => ESCALATE, 're-reviewer': addressing() });
  await p.runPlan();
  say(p, ALSO);
  expect((await goOn(p)).json).toMatchObject({ status: 'failed', findings: [{ state: 'open' }] });
  expect(p.cast().filter((role) => role === 'planner')).toHaveLength(1);
});

test('a request whose plan is rejected stays open', async () => {
  const planner = inTurn({ plan: planOf({ T1: {} }) }, { plan: planOf({ T2: {} }) });
  const p = memoryPipeline({ T1: {} }, { planner });
  await p.runGoal({ person: () => 'approve' });
  say(p, ALSO, { replan: true });
  const { json } = await goOn(p, { person: () => 'cancel' });
  expect(json).toMatchObject({ status: 'failed', findings: [{ state: 'open' }], tasks: [{ id: 'T1' }] });
  expect(json.reason).toContain('the plan was rejected');
});

test('a pipeline that built nothing plans again, with the request', async () => {
  const p = memoryPipeline({ T1: {} });
  await p.runGoal({ person: () => 'cancel' });
  say(p, ALSO);
  expect((await goOn(p, { yes: true })).json).toMatchObject(ADDRESSED);
  expect(promptOf(p, 'planner')).toContain(ALSO);
});

test('a request that is made during the final review is still done', async () => {
  const finalReviewer = (call) => say(p, ALSO) && GOOD_ROLES.reviewer(call);
  const p = memoryPipeline(
    { T1: { writable: 'T1.txt, CHANGELOG.md' }, T2: {} },
    { 'final-reviewer': finalReviewer, fixer },
  );
  expect((await p.runPlan()).json).toMatchObject(ADDRESSED);
});

test('a run that is killed at any line of a request pays for no finished call again', async () => {
  const planner = () => ({ plan: planOf({ T2: {} }) });
  for (let more = 1, killed = true; killed; more++) {
    const p = memoryPipeline({ T1: {} }, { planner, fixer: () => ESCALATE });
    await p.runPlan();
    say(p, ALSO);
    killed = (await goOn(p, { killAt: p.lines.length + 1 + more })).json.status !== 'done';
    if (killed) expect((await p.resume()).json).toMatchObject(ADDRESSED);
    expect(p.calls.filter(({ finished }) => finished)).toHaveLength(9);
  }
});

test('words that cannot apply are refused, with a way on', async () => {
  const reader = memoryProject({ agent: () => 'A report.' });
  await reader.run({ skill: { formation: 'unit', readonly: true, role: 'Reads' } });
  expect(() => say(reader, ALSO)).toThrow(/only reads.*Start a run that writes/);
  const unit = memoryProject({ agent: UNIT });
  await unit.run();
  expect(() => say(unit, ' \n')).toThrow('Say what else');
  expect(() => say(unit, 'x'.repeat(100_001))).toThrow('Put it in a file');
  expect(() => say(unit, ALSO, { replan: true })).toThrow('Leave out --replan');
  expect(() => say(unit, ALSO, { task: 'T1' })).toThrow('Name no task');
  const p = memoryPipeline({ T1: {} });
  await p.runPlan();
  expect(() => say(p, ALSO, { task: 'T9' })).toThrow('Name one of T1');
});
