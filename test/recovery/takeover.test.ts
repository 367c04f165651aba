import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { identify, isAlive, type ProcessId } from '../../src/core/processes/identity';
import { pipelineProject } from '../support/pipeline';
import { ASKING, gate, makeProject, type TestProject, until } from '../support/project';
import { DONE, finding, GOOD_ROLES, inTurn, objecting } from '../support/roles';
import type { AgentCall, AgentHandler } from '../support/scripted-agent';
import { processesOf } from './audit';

const ONE = { T1: { writable: 'T1.txt, README.md' } };

/** An implementer that edits a tracked file and a new one, and is still at work until the test ends. */
function midWork(more: (call: AgentCall) => unknown = () => {}) {
  const [reached, released] = [gate(), gate()];
  onTestFinished(released.open);
  const handler: AgentHandler = async (call) => {
    await call.write('T1.txt', 'half done\n');
    await call.write('README.md', 'edited\n');
    await more(call);
    reached.open();
    await released.opened;
    return DONE;
  };
  return { handler, reached: reached.opened };
}

/** A run whose runner was killed while its implementer worked. `next` plays the implementer from then on. */
async function interrupted(next: AgentHandler = () => DONE, more?: (call: AgentCall) => unknown) {
  const work = midWork(more);
  const p = await pipelineProject(ONE, { implementer: inTurn(work.handler, next) });
  await p.runPlan('--detach');
  await work.reached;
  await p.kill();
  return p;
}

function expectEditsOnBranch(p: TestProject, id?: string) {
  expect([p.shown('T1.txt', id), p.shown('README.md', id)]).toEqual(['half done', 'edited']);
}

/** A process that ignores SIGTERM, in a session of its own. */
async function stubborn(env: NodeJS.ProcessEnv) {
  const script = 'process.on("SIGTERM", () => {}); console.log("ready"); setInterval(() => {}, 1000)';
  const child = spawn(process.execPath, ['-e', script], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return identify(child.pid as number) as ProcessId;
}

describe('when only the runner is killed', () => {
  test('the old agent is gone before its own conversation goes on, with its edits in place', async () => {
    const old: ProcessId[] = [];
    let found: unknown;
    const p = await interrupted(
      async (call) => {
        found = [old.filter(isAlive), await call.read('T1.txt')];
        return DONE;
      },
      async ({ pid, env }) => old.push(identify(pid) as ProcessId, await stubborn(env)),
    );
    expect([old.map(isAlive), (await p.muster('status', '--json')).json.status]).toEqual([[true, true], 'interrupted']);

    expect((await p.muster('resume')).code).toBe(0);
    expect(found).toEqual([[], 'half done\n']);
    const [first, second] = p.calls;
    expect(second).toMatchObject({ resumed: true, conversation: first.conversation, cwd: first.cwd });
    expect(p.cast()).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
    expectEditsOnBranch(p);
  });

  test.each([['stop'], ['discard', '--yes']])('%s leaves no survivor', async (command, ...flags) => {
    const p = await interrupted(undefined, ({ env }) => stubborn(env));
    // The sandbox's idle launchers end by themselves once they find their runner gone.
    await expect.poll(() => processesOf(p), { timeout: 60_000 }).toHaveLength(2);
    expect((await p.muster(command, p.state().id, ...flags)).code).toBe(0);
    expect(await processesOf(p)).toEqual([]);
  });

  test("a process that has since been given the runner's or the agent's pid is left alone", async () => {
    const p = await interrupted();
    const stranger = await stubborn({});
    const { journal, owner } = runPaths(p.project, p.state().id);
    const pid = `"pid":${p.calls[0].pid},`;
    expect(readFileSync(journal, 'utf8')).toContain(pid);
    writeFileSync(journal, readFileSync(journal, 'utf8').replace(pid, `"pid":${stranger.pid},`));
    const lock = join(owner, readdirSync(owner)[0]);
    writeFileSync(lock, readFileSync(lock, 'utf8').replace(/^\d+/, String(stranger.pid)));

    expect((await p.muster('resume')).code).toBe(0);
    expect([isAlive(stranger), Boolean(identify(p.calls[0].pid))]).toEqual([true, false]);
  });

  test('a check that was running is ended, and what it left in the worktree is not taken for work', async () => {
    const verify = 'test -f "$HOME/ran" || { echo junk > T1.txt; echo $$ > "$HOME/ran"; sleep 600; }; grep T1 T1.txt';
    const p = await pipelineProject({ T1: { verify: `\`${verify}\`` } }, {}, { config: ASKING });
    await p.runPlan('--detach');
    const ran = join(p.env.HOME, 'ran');
    const pid = await until(() => existsSync(ran) && Number(readFileSync(ran, 'utf8')), 'the check');
    await p.kill();
    expect((await p.muster('resume')).code).toBe(0);
    expect([identify(pid), p.shown('T1.txt'), p.cast()]).toEqual([undefined, 'T1', ['implementer T1', 'reviewer T1']]);
  });

  test('six resumes at once give one owner, and one writer in the worktree', async () => {
    const finish = gate();
    const p = await interrupted(() => finish.opened.then(() => DONE));
    const results = await Promise.all(Array.from({ length: 6 }, () => p.muster('resume', '--detach')));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 2, 2, 2, 2, 2]);
    for (const { code, text } of results) if (code === 2) expect(text).toContain('already running');
    finish.open();
    const { status, id } = await p.ended();
    expect([status, p.cast()]).toEqual(['done', ['implementer T1', 'implementer T1', 'reviewer T1']]);
    expect(readFileSync(runPaths(p.project, id).journal, 'utf8').match(/"run\.started"/g)).toHaveLength(1);
    await expect.poll(() => processesOf(p), { timeout: 10_000 }).toEqual([]);
  });
});

describe('uncommitted edits', () => {
  test('outlast a week, other runs and git’s own clean-up', async () => {
    const p = await interrupted();
    const { id } = p.state();
    const weekAgo = new Date(Date.now() - 8 * 86_400_000);
    const { journal } = runPaths(p.project, id);
    const aged = readFileSync(journal, 'utf8').replace(/"at":\d+/g, `"at":${weekAgo.getTime()}`);
    writeFileSync(journal, aged);
    for (const folder of [p.env.MUSTER_HOME, join(p.root, '.git')]) {
      for (const name of readdirSync(folder, { recursive: true }) as string[])
        utimesSync(join(folder, name), weekAgo, weekAgo);
    }
    expect(statSync(p.calls[0].cwd).mtimeMs).toBeLessThan(Date.now() - 7 * 86_400_000);

    for (const command of ['runs', 'status', 'doctor']) await p.muster(command);
    await p.runPlan();
    await p.muster('discard', p.state().id, '--yes');
    p.git('gc', '--quiet', '--prune=now');
    p.git('worktree', 'prune');
    expect((await p.muster('discard', id)).text).toContain('The edits in 1 worktree');
    expect((await p.muster('resume', id)).code).toBe(0);
    expectEditsOnBranch(p, id);
  });

  test('are not said to be in place when someone has removed their worktree', async () => {
    const p = await interrupted(GOOD_ROLES.implementer);
    rmSync(p.calls[0].cwd, { recursive: true });
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.calls[1].prompt).not.toContain('in place');
    expect(p.shown('T1.txt')).toBe('T1');
  });

  test('go on in the same worktree after their backlog task is renamed', async () => {
    const work = midWork();
    const p = await makeProject({
      files: { '.collaboration/tasks/backlog/TASK_1_tester.yaml': 'id: TASK_1\ntitle: The old name\n' },
      agent: inTurn(work.handler, 'Finished.'),
    });
    await p.muster('run', '--detach');
    await work.reached;
    await p.kill();
    rmSync(join(p.root, '.collaboration/tasks/active/TASK_1_tester.yaml'));
    p.write({ '.collaboration/tasks/active/TASK_1_renamed.yaml': 'id: TASK_1\ntitle: A new name\n' });
    expect([(await p.muster('resume')).code, (await p.muster('land')).code]).toEqual([0, 0]);
    expect([p.calls[1].cwd, p.read('T1.txt')]).toEqual([p.calls[0].cwd, 'half done\n']);
    expect(p.read('.collaboration/tasks/done/TASK_1_renamed.yaml')).toContain('A new name');
  });
});

describe('a conversation that the agent no longer has', () => {
  const forgetful =
    (handler: AgentHandler): AgentHandler =>
    (call) =>
      call.resumed
        ? call.fail({ message: `No conversation found with session ID: ${call.conversation}` })
        : handler(call);

  test('is replaced once, by one that is given the brief and the findings, at no cost in rounds', async () => {
    const p = await pipelineProject(ONE, {
      reviewer: () => objecting(finding('The edge case is missing')),
      fixer: forgetful(GOOD_ROLES.fixer),
    });
    const { code, json } = await p.runPlan();
    const fixers = p.calls.filter(({ role }) => role === 'fixer');
    expect([code, json.tasks[0].fixRounds, fixers.map(({ resumed }) => resumed)]).toEqual([0, 1, [true, false]]);
    for (const words of ['Make T1', 'Keep it simple.', 'T1.txt exists', 'The edge case is missing'])
      expect(fixers[1].prompt).toContain(words);
  });

  test('is replaced after a crash by one that is told of the edits that are there', async () => {
    const p = await interrupted(forgetful(() => DONE));
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.calls.map(({ resumed }) => resumed)).toEqual([false, true, false, false]);
    expect(p.calls[2].prompt).toMatch(/Make T1.*its edits are in place/s);
    expectEditsOnBranch(p);
  });

  test('does not loop when every conversation is rejected', async () => {
    const p = await interrupted((call) => call.fail({ message: 'No conversation found' }));
    const { code, json } = await p.muster('resume', '--json');
    expect([code, json.tasks[0].status]).toEqual([1, 'blocked']);
    expect(p.calls.length).toBeLessThanOrEqual(5);
    expect(p.git('show', `${p.state().tasks[0].head}:T1.txt`)).toBe('half done');
  });
});

describe('resuming a failed run', () => {
  test('does not pay the implementer again when only its reviewer failed', async () => {
    const down: AgentHandler = (call) => call.fail({ error: 'invalid_request', status: 400, message: 'Bad request' });
    const p = await pipelineProject(ONE, { reviewer: inTurn(down, down, GOOD_ROLES.reviewer) });
    expect([(await p.runPlan()).code, (await p.muster('resume')).code]).toEqual([1, 0]);
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'reviewer T1', 'reviewer T1']);
  });
});
