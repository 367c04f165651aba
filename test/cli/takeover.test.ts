import { describe, expect, test } from 'vitest';
import { TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { makeProject, until } from '../support/project';
import { DONE, GOOD_ROLES, inTurn } from '../support/roles';
import { inTerminal, NO_TMUX } from './terminal';

/** T1's first agent writes half of its work, and never ends. A scripted agent has no conversation to open. */
async function halfWritten() {
  let written = false;
  const stuck = async (call) => {
    written = await call.write('T1.txt', 'half\n');
    return new Promise(() => {});
  };
  const roles = { implementer: inTurn(stuck, DONE), reviewer: GOOD_ROLES.reviewer };
  const p = await pipelineProject({ T1: {} }, roles, { config: TRUSTING });
  const { id } = (await p.runPlan('--detach')).json;
  await until(() => written, 'the first edit');
  const takeOver = async () => {
    const terminal = inTerminal(p, ['takeover', id, 't1']);
    await terminal.shows(/You get a shell in its worktree instead.*Type exit/s);
    return terminal;
  };
  return { ...p, id, takeOver };
}

describe.skipIf(NO_TMUX)('an agent whose conversation cannot be opened', () => {
  test('gives a shell, and a stopped run goes on with what is left there, even if the terminal is closed', async () => {
    const p = await halfWritten();
    await p.muster('stop');
    expect((await p.muster('takeover', p.id, 'T1')).stderr).toMatch(/needs a terminal.*muster open/);
    const terminal = await p.takeOver();
    terminal.type('echo rest >> T1.txt; echo mine > other.txt; git add -A; git commit -qm Mine; echo "[do""ne]"');
    await terminal.shows(/\[done\]/);
    terminal.close();

    await until(() => p.state().status === 'done', 'the run to go on');
    expect(p.cast()).toEqual(['implementer T1', 'reviewer T1']);
    expect([p.shown('T1.txt'), p.shown('other.txt')]).toEqual(['half\nrest', 'mine']);
  });

  test('has what is left reviewed in a unit too, and is not called again after its runner has died', async () => {
    const agent = { ...GOOD_ROLES, agent: () => new Promise(() => {}) };
    const p = await makeProject({ config: TRUSTING, agent });
    const { id } = (await p.muster('run', '--task', 'Greet', '--detach', '--json')).json;
    await until(() => p.calls.length > 0, 'the agent');
    await p.kill();
    const terminal = inTerminal(p, ['takeover', id, 'agent', '--shell']);
    await terminal.shows(/Type exit/);
    terminal.type('echo hello > hello.txt; exit');

    expect(await terminal.exitCode()).toBe(0);
    expect([p.cast(), p.shown('hello.txt')]).toEqual([['agent', 'reviewer'], 'hello']);
    expect(p.calls[1].prompt).toMatch(/Greet.*by hand, and changed: hello.txt.*\+hello/s);
  });

  test('has one person at a time, and goes on by itself if they change nothing', async () => {
    const p = await halfWritten();
    const terminal = await p.takeOver();
    await inTerminal(p, ['takeover', p.id, 'implementer']).shows(/already been taken over.*\[exit 2\]/s);
    await inTerminal(p, ['takeover', p.id, 'T2']).shows(/no agent "T2". It has had: T1\./);
    expect(p.cast()).toEqual(['implementer T1']);
    terminal.type('exit');

    expect(await terminal.exitCode()).toBe(0);
    expect(p.cast()).toEqual(['implementer T1', 'implementer T1', 'reviewer T1']);
    expect([p.calls[1].resumed, p.shown('T1.txt')]).toEqual([true, 'half']);
  });
});
