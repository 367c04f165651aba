import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../src/core/agents/program';
import { type AgentHandler, startScriptedAgent } from '../support/scripted-agent';
import { run, scratch, start, until } from './harness';

async function scripted(handler: AgentHandler) {
  const agent = await startScriptedAgent(handler);
  onTestFinished(agent.close);
  return agent;
}

test('a handler gets its role and prompt, and its tools go through the guard', async () => {
  const agent = await scripted(async (call) => ({
    inside: await call.write('src/a.txt', 'a'),
    outside: await call.write('b.txt', 'b'),
    text: await call.read('src/a.txt'),
    allowed: await call.shell('echo hi'),
    asked: await call.shell('touch c'),
  }));
  const { result, cwd, started } = await run(agent, {
    env: { MUSTER_ROLE: 'implementer', MUSTER_SUBJECT: 'T1', MUSTER_RUN: 'r' },
    schema: {},
    rules: { scopes: [{ writable: ['src'], forbidden: [] }], allow: () => ['echo *'] },
  });
  expect(result.reply).toEqual({
    inside: true,
    outside: false,
    text: 'a',
    allowed: { allowed: true, output: 'hi\n' },
    asked: { allowed: false, output: 'Nobody agreed.' },
  });
  expect(readFileSync(join(cwd, 'src/a.txt'), 'utf8')).toBe('a');
  expect(result.denials.map(({ tool }) => tool)).toEqual(['Write', 'Bash']);
  const [{ pid }, conversation] = started[0];
  expect(agent.calls).toMatchObject([
    { role: 'implementer', subject: 'T1', run: 'r', prompt: 'Do the task.', cwd, pid, conversation, finished: true },
  ]);
});

test('it passes for an agent program', async () => {
  const { command } = await scripted(() => '');
  const program = await findProgram({ protocol: 'claude', command, args: [], env: {} }, { cwd: scratch(), env: {} });
  expect(program.version).toBe('scripted agent');
});

test('cost adds up over a conversation', async () => {
  const agent = await scripted((call) => {
    if (call.resumed) call.spend(1);
    return 'Done.';
  });
  const first = await run(agent);
  const second = await run(agent, { resume: first.result.conversation });
  expect([first.result.conversationUsd, second.result.conversationUsd]).toEqual([0.01, 1.01]);
});

test('a usage limit arrives with its reset time', async () => {
  const resetsAt = 1_900_000_000_000;
  const agent = await scripted((call) => call.fail({ error: 'rate_limit', status: 429, resetsAt }));
  expect((await run(agent)).result.failure).toMatchObject({ kind: 'usage-limit', resetsAt });
});

test("a person's message reaches the handler", async () => {
  const call = start(await scripted((call) => call.nextMessage()));
  expect(call.tell('Use tabs.')).toBe(true);
  expect((await call.result).text).toBe('Use tabs.');
  expect(call.tell('Too late.')).toBe(false);
});

test.each(['stopped', 'killed'])('a handler writes nothing once its process was %s', async (how) => {
  let open = () => {};
  let late: Promise<unknown> | undefined;
  const agent = await scripted(async (call) => {
    await new Promise<void>((resolve) => {
      open = resolve;
    });
    late = call.write('late.txt', 'x').catch(() => 'refused');
    return 'Done.';
  });
  const call = start(agent);
  await vi.waitFor(() => expect(agent.calls).toHaveLength(1), until);
  if (how === 'stopped') call.stop();
  else process.kill(agent.calls[0].pid, 'SIGKILL');
  expect((await call.result).failure?.kind).toBe(how === 'stopped' ? 'stopped' : 'error');
  open();
  await vi.waitFor(async () => expect(await late).toBe('refused'), until);
  expect(existsSync(join(call.cwd, 'late.txt'))).toBe(false);
  expect(agent.calls[0].finished).toBe(false);
});
