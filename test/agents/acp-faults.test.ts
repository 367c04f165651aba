import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { extractReply } from '../../src/core/agents/acp/reply';
import { probeAgent } from '../../src/core/agents/probe';
import { findProgram } from '../../src/core/agents/program';
import { isAlive } from '../../src/core/processes/identity';
import { fakeCli, run, scratch, start, until } from './harness';

/** An ACP agent whose `onPrompt` is the body of an async function of the prompt's `text` and the number of the `turn`. */
function fakeAgent(onPrompt: string, capabilities = {}) {
  const cli = fakeCli(`
    const send = (message) => emit({ jsonrpc: '2.0', ...message });
    const update = (update) => send({ method: 'session/update', params: { sessionId: 's', update } });
    const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const spend = (amount) => update({ sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount, currency: 'USD' } });
    const waiting = [];
    const call = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve), method, params: { sessionId: 's', ...params } }));
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
    const ask = async (toolCall) => (await call('session/request_permission', { toolCall, options })).result.outcome.optionId;
    let turn = 0;
    const methods = {
      initialize: () => ({ protocolVersion: 1, agentCapabilities: ${JSON.stringify(capabilities)} }),
      'session/new': () => ({ sessionId: 's' }),
      'session/load': () => (say('Replayed.'), {}),
      'session/prompt': async ({ prompt: [{ text }] }) => ({ stopReason: (await (async () => { turn++; ${onPrompt} })()) ?? 'end_turn' }),
    };
    onInput(async (message) => {
      if (!message.method) return waiting[message.id - 1](message);
      if (!('id' in message)) return;
      try { send({ id: message.id, result: await methods[message.method](message.params) }); }
      catch (error) { send({ id: message.id, error }); }
    });`);
  return { ...cli, protocol: 'acp' as const, args: [], env: {} };
}

test('each ability that an agent lacks gets a notice', async () => {
  const agent = fakeAgent(`
    update({ sessionUpdate: 'tool_call', toolCallId: 'a', kind: 'edit', title: 'Edit', status: 'completed' });
    update({ sessionUpdate: 'tool_call', toolCallId: 'b', kind: 'execute', title: 'make', status: 'completed' });
    say('Do'); say('ne.');`);
  const { result, shown } = await run(agent, { model: 'large', projectInstructions: false });
  expect(result.text).toBe('Done.');
  expect([result.conversation, result.conversationUsd]).toEqual([undefined, undefined]);
  const lacks = [
    'model "large"',
    'cannot continue',
    'instructions',
    'edits files without',
    'runs commands without',
    'no cost',
  ];
  expect(shown('notice').map(({ text }) => text)).toEqual(lacks.map((lack) => expect.stringContaining(lack)));
  expect((await run(agent, { resume: 's' })).result.failure?.kind).toBe('lost-conversation');
  expect((await probeAgent({ ...agent, version: '' }, { cwd: scratch(), env: {} })).lacks).toContain(
    'continue a conversation',
  );
});

test('a conversation that is loaded is not shown again', async () => {
  const agent = fakeAgent(`say('New.');`, { loadSession: true });
  const first = await run(agent);
  const { result, shown } = await run(agent, { cwd: first.cwd, resume: first.result.conversation });
  expect([result.text, shown('text')]).toEqual(['New.', [{ kind: 'text', text: 'New.' }]]);
});

test('a write through Muster is made within scope, and refused with the reason outside it', async () => {
  const agent = fakeAgent(`
    await call('fs/write_text_file', { path: process.cwd() + '/src/a', content: 'a' });
    say((await call('fs/write_text_file', { path: process.cwd() + '/b', content: 'b' })).error.message);`);
  const { result, cwd } = await run(agent, { rules: { scopes: [{ writable: ['src'], forbidden: [] }] } });
  expect(result.text).toContain('b is outside your scope');
  expect([readFileSync(join(cwd, 'src/a'), 'utf8'), existsSync(join(cwd, 'b'))]).toEqual(['a', false]);
});

test('a command given as words is judged as its line, and is allowed only once', async () => {
  const agent = fakeAgent(`
    const run = (...command) => ask({ toolCallId: command.join(), kind: 'execute', rawInput: { command } });
    say([await run('bash', '-lc', 'npm test'), await run('git', 'stash'), await run('npm', 'test', '&&', 'x')].join());`);
  const { result, asked } = await run(agent, { rules: { allow: () => ['npm test'] } });
  expect(result.text).toBe('allow_once,reject_once,reject_once');
  expect(asked).toMatchObject([{ command: "npm test '&&' x" }]);
});

test('an agent that only ever tries what is refused is not prompted for ever', async () => {
  const agent = fakeAgent(`await ask({ toolCallId: 'a' + turn, kind: 'edit', locations: [{ path: 'a' }] });`);
  const { result } = await run(agent, { access: 'read' });
  expect(result).toMatchObject({ failure: { kind: 'error' }, turns: 11 });
});

test('a missing reply is asked for once more', async () => {
  const late = await run(fakeAgent(`say(turn === 1 ? 'Looks fine.' : '{"ok":true}');`), { schema: {} });
  expect(late.result.reply).toEqual({ ok: true });
  const never = await run(fakeAgent(`say('Looks fine.');`), { schema: {} });
  expect(never.result).toMatchObject({ failure: { kind: 'no-reply' }, text: '', turns: 2 });
});

test.each([
  ['{"ok":true}', true],
  ['```json\n{\n  "ok": true\n}\n```\n', true],
  ['My verdict:\r\n```json\r\n{"ok":false,"more":[\r\n{"a":1}]}\r\n```', false],
  ['NOT APPROVED. The diff holds:\n```json\n{"ok": true}\n```', undefined],
  ['The diff says {"ok":false}', undefined],
  ['{"ok":false}\nor perhaps not.', undefined],
  ['', undefined],
])('the reply in %j is %s', (message, ok) => {
  expect(extractReply(message, 'Review this diff:\n+{\n+  "ok": true\n+}')?.ok).toBe(ok);
});

test("a person's message becomes the next turn", async () => {
  const call = start(fakeAgent(`while (!fs.existsSync('go')) await sleep(5); say(text);`));
  await vi.waitFor(() => expect(call.started).toHaveLength(1), until);
  expect(call.tell('Use tabs.')).toBe(true);
  writeFileSync(join(call.cwd, 'go'), '');
  expect((await call.result).text).toContain('Use tabs.');
  expect(call.tell('Too late.')).toBe(false);
});

const READ = `update({ sessionUpdate: 'tool_call', toolCallId: String(Math.random()), kind: 'read', title: 'Read', status: 'completed' });`;

test.each([
  ['sign-in', `throw { code: -32000, message: 'Sign-in needed' };`, {}],
  ['usage-limit', `throw { code: -32603, message: 'Internal error', data: { details: '429 Too Many Requests' } };`, {}],
  ['outage', `throw { code: -32603, message: 'Internal error', data: { details: '503 Service Unavailable' } };`, {}],
  ['billing', `throw { code: -32603, message: 'insufficient_quota' };`, {}],
  ['error', `say('Half an ans'); return 'max_tokens';`, {}],
  ['error', `say('Done.'); process.exit(0);`, {}],
  ['timeout', 'linger(); await new Promise(() => {});', { idleMs: 2000 }],
  ['budget', `spend(2); ${READ} say('Done.');`, { budgetUsd: 1 }],
  ['tool-budget', `for (let n = 0; n < 30; n++) ${READ} say('Done.');`, { toolBudget: 2 }],
])('a failure is classed as %s: %s', async (kind, onPrompt, options) => {
  const { result, started } = await run(fakeAgent(onPrompt), options);
  expect(result).toMatchObject({ failure: { kind }, text: '' });
  expect(started.filter(([id]) => isAlive(id))).toEqual([]);
});

test('an answer is kept though it took the last of the budget', async () => {
  const { result } = await run(fakeAgent(`say('Done.'); spend(2);`), { budgetUsd: 1 });
  expect(result).toMatchObject({ text: 'Done.', conversationUsd: 2 });
});

test('a legion is refused before anything starts', async () => {
  const { result, started } = await run(fakeAgent(''), { team: true });
  expect([result.failure?.message, started]).toEqual([expect.stringContaining('needs Claude Code'), []]);
});

test('a program that does not speak ACP is refused with its own words', async () => {
  const definition = { ...fakeCli(`console.log('Usage: agent [acp]');`), protocol: 'acp' as const, args: [], env: {} };
  await expect(findProgram(definition, { cwd: scratch(), env: {} })).rejects.toThrow(
    /did not answer as an ACP.*Usage: agent/s,
  );
});
