import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startTeammate } from '../formations/formation';
import { GOOD_ROLES, planOf } from '../support/roles';
import { type AgentHandler, type ScriptedAgent, startScriptedAgent } from '../support/scripted-agent';
import { type Repository, task } from './support/repositories';
import { gate, sharedWindow, treeText, type Workbench } from './support/shared-window';

const PLAN = `# Add greetings

### T1: Write the greeting
- accept: T1.txt exists
- verify: test -f T1.txt
- writable: T1.txt

### T2: Write the farewell
- accept: T2.txt exists
- verify: test -f T2.txt
- writable: T2.txt
- depends: T1
`;
let agent: ScriptedAgent;
let play: AgentHandler;
let repository: Repository;
let vs: Workbench;

sharedWindow(
  async (folders) => {
    agent = await startScriptedAgent((call) => play(call));
    repository = folders.repository('shop', {
      '.formation/config.yaml': 'check: "true"\npermissions: ask\nlimits: { budgetUsd: 5 }\n',
      '.formation/squad/pair.yaml':
        'readonly: true\nmembers: [{ id: left, name: Left, role: a }, { id: right, name: Right, role: b }]\n',
      '.formation/legion/crew.yaml': 'members: [{ id: scout, name: Scout, role: Looks }]\n',
      '.formation/legacy/hourly.yaml': 'config: { interval_minutes: 60 }\n',
      'docs/welcome.md':
        '# Welcome\n\n### T1: Welcome\n- accept: it is there\n- verify: "true"\n- writable: welcome.txt\n',
      'docs/doomed.md': planOf({ T1: { verify: 'test -f never.txt' } }),
      ...task('TASK_1', 'Add a cart'),
      ...task('TASK_2', 'Add a till', 'dependencies: [TASK_1]\n'),
      ...task('TASK_3', 'Add a sign'),
    });
    return { workspace: repository.root, env: { MUSTER_AGENT_COMMAND: agent.command } };
  },
  (opened) => {
    vs = opened;
  },
);
afterAll(() => agent?.close());

const runs = () => treeText(vs, 'Runs');
const tasks = () => treeText(vs, 'Tasks');
const latest = () => repository.runs().find(({ spec }) => !spec.parent);
const toastButton = (text: string, name: string) => vs.toast(text).getByRole('button', { name, exact: true });
const dialogButton = (name: string | RegExp) => vs.dialog.getByRole('button', { name });

async function launch(skill: string, text: string) {
  await vs.runCommand('Muster: Launch…');
  await vs.pick(skill);
  await vs.enter('2/2', text);
}

async function showPlanQuestion() {
  const question = () => latest()?.questions.find(({ open }) => open);
  await expect.poll(question).toBeDefined();
  await vs.inlineAction('Runs', question()?.text, 'Answer Question…');
}

test('the pickers go back, and Escape starts nothing and remembers nothing', async () => {
  await vs.pane('Skills').locator('.pane-header').click();
  await vs.runCommand('Muster: Launch Squad');
  await vs.pick('blitz');
  await vs.quickInput.getByRole('button', { name: 'Back' }).click();
  await vs.pick('pair');
  await vs.quickRow('TASK_1: Add a cart').waitFor();
  await vs.screenshot('task-picker');
  await vs.page.keyboard.press('Escape');
  await vs.runCommand('Muster: Launch…');
  await vs.quickRow('forge').waitFor();
  await vs.screenshot('skill-picker');
  await vs.page.keyboard.press('Escape');
  await vs.runCommand('Muster: Launch Squad');
  await expect.poll(() => vs.quickInput.locator('.monaco-list-row.focused').innerText()).toContain('council');
  expect(repository.runs()).toEqual([]);
});

test("a permission is a row, a badge and a notification, in which an agent's text is no link", async () => {
  const disguised = 'echo "[safe](command:workbench.action.closeFolder) $(zap)" >note.txt';
  const answers: { allowed: boolean; output: string }[] = [];
  play = async (call) => {
    answers.push(await call.shell('touch made.txt'), await call.shell(disguised));
    return 'Made it.';
  };
  await launch('do', 'Make a file');
  await toastButton('touch made.txt', 'Show').waitFor();
  await expect.poll(() => vs.page.locator('.activitybar .action-item.checked .badge-content').innerText()).toBe('1');
  await vs.screenshot('permission');
  await toastButton('touch made.txt', 'Show').click();
  await dialogButton('Allow Once').click();

  await vs.toast('note.txt').waitFor();
  expect(await vs.toast('note.txt').locator('.notification-list-item-message').locator('a, .codicon').count()).toBe(0);
  await vs
    .pane('Runs')
    .getByRole('treeitem', { name: /note\.txt.*waits for your answer|waits for your answer.*note\.txt/ })
    .click();
  await expect.poll(() => vs.dialog.innerText()).toContain(disguised);
  await vs.screenshot('permission-dialog');
  await dialogButton(/Deny/).click();
  await vs.enter('Deny', 'Not that file.');
  await expect
    .poll(() => answers)
    .toMatchObject([{ allowed: true }, { allowed: false, output: expect.stringContaining('Not that file.') }]);
});

test('one member gets a message, another is stopped and then retried alone', async () => {
  let heard: string | undefined;
  let tries = 0;
  play = async (call) => {
    await call.read('README.md');
    if (call.subject === 'left') heard = await call.nextMessage();
    if (call.subject === 'right' && ++tries === 1) await once(call.signal, 'abort');
    return 'Seen.';
  };
  await launch('pair', 'Look both ways');
  await vs.inlineAction('Runs', 'Right', 'Stop Agent');
  await expect.poll(runs).toContain('Right (failed');
  await vs.screenshot('steering');
  await vs.inlineAction('Runs', 'Right', 'Retry');
  await vs.inlineAction('Runs', 'Left', 'Message Agent');
  await vs.enter('Message Left', 'Mind the kerb.');
  await vs.toast('2 of 2 members answered').waitFor();
  expect([heard, tries]).toEqual([expect.stringContaining('Mind the kerb.'), 2]);
});

test('a teammate gets a message through its lead', async () => {
  let heard = '';
  play = async (call) => {
    const finish = startTeammate(call, 'scout');
    heard = await call.nextMessage();
    finish('completed');
    return 'Passed on.';
  };
  await launch('crew', 'Search the shop');
  await vs.inlineAction('Runs', 'Scout', 'Message Agent');
  await vs.enter('Message Scout', 'Try the cellar.');
  await vs.toast('is done').waitFor();
  expect(heard).toMatch(/scout[\s\S]*Try the cellar\./);
});

test('Stop All keeps the run, Resume ends it, and Discard removes it', async () => {
  play = async (call) => {
    if (!call.resumed) await once(call.signal, 'abort');
    return 'Went on.';
  };
  const before = agent.calls.length;
  await launch('do', 'Take a while');
  await expect.poll(() => agent.calls.length).toBe(before + 1);
  await vs.runCommand('Muster: Stop All');
  await expect.poll(runs).toContain('Take a while (stopped');
  await vs.inlineAction('Runs', 'Take a while', 'Resume');
  await vs.toast('is done').waitFor();
  await vs.contextMenu('Runs', 'Take a while', 'Discard Run');
  await dialogButton('Discard').click();
  await expect.poll(runs).not.toContain('Take a while');
});

test('a run whose journal is damaged has a row, and can be discarded from it', async () => {
  const id = '29990101-000000-dead';
  repository.write(`.git/muster/runs/${id}/journal.jsonl`, 'not a journal\n');
  await expect.poll(runs).toContain(`${id} (its journal cannot be read)`);
  await vs.contextMenu('Runs', id, 'Discard Run');
  await dialogButton('Discard').click();
  await expect.poll(runs).not.toContain(id);
});

test('a run that paused at its budget asks for a higher one', async () => {
  play = (call) => {
    call.spend(call.role === 'member' ? 3 : 0.1);
    return 'Dear.';
  };
  await launch('pair', 'Spend it all');
  await toastButton('is paused', 'Resume').click();
  await vs.enter('Higher Budget', '4');
  await vs.quickInput.getByText('Give more than $6.00.').waitFor();
  await vs.enter('Higher Budget', '$20');
  await vs.toast('is done').waitFor();
  expect(latest()?.settings.limits.budgetUsd).toBe(20);
});

test('Plan and Build waits for approval, takes an unsaved edit of the plan, shows the steps, and lands', async () => {
  const farewell = gate();
  play = async (call) => {
    if (call.role === 'planner') return { plan: PLAN };
    if (call.role === 'plan-reviewer') return { problems: [] };
    if (call.role !== 'implementer') return { spec: 'met', summary: 'Good.', findings: [] };
    await call.write(`${call.subject}.txt`, 'Hello\n');
    if (call.subject === 'T2') await farewell.passed;
    return { status: 'DONE', summary: 'Written.' };
  };
  await vs.runCommand('Muster: Plan and Build');
  await vs.pick('ship');
  await vs.enter('2/2', 'Add greetings');
  await showPlanQuestion();
  await expect.poll(() => vs.dialog.innerText()).toContain('test -f T2.txt');
  await vs.screenshot('plan-question');
  await vs.page.keyboard.press('Escape');

  await vs.inlineAction('Runs', latest()?.questions[0]?.text, 'Edit Plan');
  await vs.page.locator('.view-line', { hasText: 'farewell' }).click();
  await vs.page.keyboard.press('End');
  await vs.page.keyboard.insertText(' warmly');
  expect(latest()?.status).toBe('waiting');
  await vs.page.getByRole('button', { name: 'Approve This Plan' }).click();
  await expect.poll(runs).toMatch(/T2: Write the farewell warmly \(.*Write T2\.txt/);
  await vs.expand('Runs', 'T1: Write the greeting');
  await expect.poll(runs).toMatch(/T1: Write the greeting.*\n {4}.*\n {4}Verify \(passed.*test -f T1\.txt/);
  await vs.screenshot('pipeline');

  farewell.open();
  await toastButton('is done', 'Land…').click();
  await vs.pick('Squash');
  await expect.poll(runs).toContain('Add greetings (landed');
  expect(readFileSync(join(repository.root, 'T2.txt'), 'utf8')).toBe('Hello\n');
});

test('Run This Plan runs the open file with no planner', async () => {
  play = () => 'Not to be reached before the approval.';
  const before = agent.calls.length;
  await vs.openFile('docs/welcome.md');
  await vs.page.getByRole('button', { name: 'Run This Plan' }).click();
  await vs.pick('ship');
  await toastButton('Welcome', 'Review Plan').waitFor();
  expect([latest()?.spec.plan?.file, agent.calls.length]).toEqual([
    join(repository.root, 'docs', 'welcome.md'),
    before,
  ]);
});

test('approving the plan of a stopped run sets it going', async () => {
  play = async (call) => {
    await once(call.signal, 'abort');
    return '';
  };
  await expect.poll(runs).toContain('Welcome (stopped');
  await vs.inlineAction('Runs', latest()?.questions[0]?.text, 'Answer Question…');
  await dialogButton('Approve').click();
  await expect.poll(runs).toMatch(/T1: Welcome.*\n {4}Implementer/);
});

test('a blocked plan is replanned, a task is reverted, and what is left becomes a pull request', async () => {
  const plan = planOf({ T3: {}, T4: {} });
  play = (call) => {
    if (call.role === 'planner') return { plan };
    return call.subject === 'T1' ? { status: 'BLOCKED', summary: 'No way.' } : GOOD_ROLES[call.role](call);
  };
  await vs.openFile('docs/doomed.md');
  await vs.page.getByRole('button', { name: 'Run This Plan' }).click();
  await vs.pick('ship');
  await showPlanQuestion();
  await dialogButton('Approve').click();
  await expect.poll(runs).toContain('The plan (failed');

  await vs.contextMenu('Runs', 'The plan', 'More', 'Replan and Resume');
  await showPlanQuestion();
  await dialogButton('Approve').click();
  await expect.poll(runs).toContain('The plan (ready to land');
  await vs.contextMenu('Runs', 'T4: Make T4', 'More', 'Revert Task');
  await dialogButton('Revert').click();
  await expect.poll(runs).toContain('T4: Make T4 (reverted');
  await expect.poll(runs).toMatch(/The plan \(ready to land.*\n {2}2 of 2 tasks done.*\(T4 reverted since\)/);
  expect(repository.git('diff', '--name-only', 'main', `muster/${latest()?.id}`)).toBe('T3.txt');
});

test('tasks are added, moved by menu and by drag, and follow their files', async () => {
  const isIn = (status: string) =>
    existsSync(join(repository.root, '.collaboration/tasks', status, 'TASK_4_test.yaml'));
  await vs.runCommand('Muster: Add Task…');
  await vs.enter('Add Task', 'Sweep: the floor');
  await vs.pick('P0');
  await expect.poll(tasks).toContain('Backlog (4)\n  TASK_4: Sweep: the floor (next · P0)');
  await vs.drag('Tasks', 'TASK_4: Sweep: the floor', 'Active');
  await expect.poll(() => isIn('active')).toBe(true);
  await expect.poll(tasks).toContain('Active (1)\n  TASK_4');
  await vs.screenshot('tasks');
  await vs.contextMenu('Tasks', 'TASK_4: Sweep: the floor', 'Move To', 'Done');
  await expect.poll(() => isIn('done')).toBe(true);
  repository.write('.collaboration/tasks/backlog/TASK_3_test.yaml', 'id: TASK_3\ntitle: Paint a sign\n');
  await expect.poll(tasks).toContain('TASK_3: Paint a sign');
  repository.git('add', '.');
  repository.git('commit', '--quiet', '--message', 'Tasks');
});

test('Run Next Task takes the marked task, which then awaits landing', async () => {
  play = async (call) => `Wrote it: ${await call.write(`${call.run}.txt`, 'x\n')}`;
  await vs.runCommand('Muster: Run Next Task');
  await vs.pick('do');
  await expect.poll(tasks).toContain('Active (1)\n  TASK_1: Add a cart (awaiting landing');
  await toastButton('is done', 'Land…').click();
  await vs.pick('Merge');
  await expect.poll(tasks).toContain('TASK_2: Add a till (next');

  // Both trees follow what the person then does with git alone.
  const landed = repository.git('rev-parse', 'HEAD').trim();
  repository.git('reset', '--quiet', '--keep', 'HEAD~');
  await expect.poll(runs).toContain('Add a cart (ready to land');
  await expect.poll(tasks).toContain('Active (1)\n  TASK_1: Add a cart (awaiting landing');
  await vs.screenshot('landing-undone');
  repository.git('merge', '--quiet', '--ff-only', landed);
  await expect.poll(runs).toContain('Add a cart (landed');
  await expect.poll(tasks).toContain('TASK_2: Add a till (next');
});

test('the scheduler lists its tasks and says when it starts the next', async () => {
  await vs.runCommand('Muster: Start Scheduler');
  await vs.pick('hourly');
  await vs.pick('Keep on a Branch');
  await vs.dialog.waitFor();
  await vs.screenshot('scheduler-terms');
  await dialogButton(/Only Those/).click();
  await expect.poll(runs).toMatch(/\(next at \d+:\d\d.*\n {2}TASK_2: Add a till \(awaiting landing/);
  await vs.screenshot('scheduler');
  expect(vs.extensionLog()).not.toContain('[error]');
});
