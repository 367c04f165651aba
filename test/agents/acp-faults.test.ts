import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { extractReply } from '../../src/core/agents/acp/reply';
import { driverFor } from '../../src/core/agents/drivers';
import { probeAgent } from '../../src/core/agents/probe';
import { findProgram } from '../../src/core/agents/program';
import { isAlive } from '../../src/core/processes/identity';
import { fakeCli, run, scratch, start, until } from './harness';

/** An ACP agent whose `onPrompt` is the body of an async function of the prompt's `text` and the number of the `turn`. */
function fakeAgent(onPrompt: string, capabilities = {}, name = 'Scripted', session = {}) {
  const cli = fakeCli(`
    const send = (message) => emit({ jsonrpc: '2.0', ...message });
    const update = (update) => send({ method: 'session/update', params: { sessionId: 's', update } });
    const say = (text, messageId) => update({ sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } });
    const spend = (amount) => update({ sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount, currency: 'USD' } });
    const waiting = [];
    const call = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve), method, params: { sessionId: 's', ...params } }));
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
    const ask = async (toolCall) => (await call('session/request_permission', { toolCall, options })).result.outcome.optionId;
    let turn = 0, usage, model;
    const methods = {
      initialize: () => ({ protocolVersion: 1, agentInfo: { name: '${name}', version: '1' }, agentCapabilities: ${JSON.stringify(capabilities)} }),
      'session/new': () => ({ sessionId: 's', ...${JSON.stringify(session)} }),
      'session/set_model': ({ modelId }) => ((model = modelId), {}),
      'session/load': () => (say('Replayed.'), {}),
      'session/prompt': async ({ prompt: [{ text }] }) => ({ stopReason: (await (async () => { turn++; ${onPrompt} })()) ?? 'end_turn', usage }),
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

test("a model is chosen from a list in Gemini CLI's form, which a wrong name shows", async () => {
  const availableModels = ['auto', 'pro-tools'].map((modelId) => ({ modelId, name: modelId.split('-')[0] }));
  const agent = fakeAgent('say(String(model));', {}, 'gemini', { models: { currentModelId: 'auto', availableModels } });
  expect((await run(agent, { model: 'pro' })).result.text).toBe('pro-tools');
  const { shown } = await run(agent, { model: 'opus' });
  expect([shown('start')[0].model, shown('notice')[0].text]).toEqual([
    'auto',
    expect.stringContaining('auto, pro-tools'),
  ]);
});

test("Qwen Code's tokens are counted, so its report may begin like an error", async () => {
  const agent = fakeAgent(`
    const used = () => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: '' }, _meta: { usage: { inputTokens: 5, outputTokens: 2 } } });
    used(); say('Error: 429 is what the server answers.'); used();`);
  const { result } = await run(agent);
  expect(result).toMatchObject({ text: 'Error: 429 is what the server answers.', tokens: { input: 10, output: 4 } });
});

test('the name of a file that Copilot edits is no part of its report', async () => {
  const edit = `
    await ask({ toolCallId: 'a', kind: 'edit', locations: [{ path: 'a' }] });
    say('Info: ' + process.cwd() + '/a');
    update({ sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'completed' });
    say('Done.');`;
  expect((await run(fakeAgent(edit, {}, 'Copilot'))).result.text).toBe('Done.');
});

test('a command that only reads is allowed to a role with no shell, and needs no notice when unasked', async () => {
  const agent = fakeAgent(`
    update({ sessionUpdate: 'tool_call', toolCallId: 'a', kind: 'execute', title: 'git status', status: 'completed' });
    const answers = [];
    for (const command of ['rg -n x src | head', 'cat ../other', 'echo > a'])
      answers.push(await ask({ toolCallId: command, kind: 'execute', rawInput: { command } }));
    say(answers.join());`);
  const { result, shown } = await run(agent, { access: 'read' });
  expect(result.text).toBe('allow_once,reject_once,reject_once');
  expect(shown('notice').filter(({ text }) => text.includes('without asking'))).toEqual([]);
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
  expect((await call.result).text).toMatch(/^Do the task\.\n\n.*Use tabs\.$/s);
  expect(call.tell('Too late.')).toBe(false);
});

const READ = `update({ sessionUpdate: 'tool_call', toolCallId: String(Math.random()), kind: 'read', title: 'Read', status: 'completed' });`;

test.each([
  ['sign-in', `throw { code: -32000, message: 'Sign-in needed' };`, {}],
  ['sign-in', `throw { code: 400, message: 'API key not valid. Please pass a valid API key.' };`, {}],
  ['usage-limit', `throw { code: 429, message: 'You have exhausted your capacity on this model.' };`, {}],
  ['outage', `throw { code: 500, message: '{"error":{"code":500,"message":"Oops"}}' };`, {}],
  ['outage', `throw { code: -32603, message: 'Internal error: The server had an error' };`, {}],
  ['error', `throw { code: 500, message: 'Unknown stream execution error.' };`, {}],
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

const TOKENS = 'usage = { inputTokens: 100, outputTokens: 20 };';
const codex = (meta: object) =>
  `update({ sessionUpdate: 'session_info_update', _meta: { codex: ${JSON.stringify(meta)} } });`;
const FAILED = codex({ threadStatus: { type: 'systemError' } });
const WARNING = `say('Warning: Model metadata for m not found.\\n\\n');`;
const REQUEST = `update({ sessionUpdate: 'usage_update', used: 1, size: 2 });`;
const RETRY = `say('Info: Response was interrupted due to a server error. Retrying...'); ${REQUEST}`;
const GAVE_UP = 'Error: Failed to get response from the AI model; retried 5 times. Last error:';

// The scripts for Codex and Copilot follow what codex-acp 2.13.0 and Copilot 1.0.102 send.
test.each([
  ['usage-limit', 'Codex', WARNING + FAILED, 'exceeded retry limit, last status: 429 Too Many Requests'],
  ['outage', 'Codex', TOKENS + READ + FAILED, 'We’re currently experiencing high demand'],
  ['outage', 'Codex', `say('Half', 'm1'); ${FAILED}`, 'stream disconnected before completion'],
  ['error', 'Codex', FAILED, '{"error":{"message":"bad input"}}'],
  ['sign-in', 'Copilot', TOKENS + READ + RETRY, 'Error: Authentication failed with provider at x (HTTP 401).'],
  ['usage-limit', 'Copilot', '', `${GAVE_UP} 429 slow down`],
  ['outage', 'Copilot', RETRY, `${GAVE_UP} 500 boom`],
  ['outage', 'Copilot', RETRY, 'Error: Could not connect to local model provider'],
  ['billing', 'Copilot', TOKENS + READ, 'Error: 402 pay up'],
  ['error', 'Copilot', '', 'Error: 400 bad input'],
  ['sign-in', 'Another', WARNING, 'unexpected status 401 Unauthorized: bad key'],
])('an error that is sent as a message is classed as %s, from %s (%#)', async (kind, name, before, words) => {
  const { result, rawFile } = await run(fakeAgent(`${before} say(${JSON.stringify(words)});`, {}, name));
  expect(result).toMatchObject({ failure: { kind, message: expect.stringContaining(words) }, text: '', turns: 1 });
  expect(driverFor('acp').recover(rawFile)).toBeUndefined();
});

test.each([
  ['Copilot', TOKENS, ['Error: 401 Unauthorized is what the login route returns.']],
  ['Copilot', TOKENS + READ, ['Error: 429', ' is what the limiter returns.']],
  ['Another', TOKENS + READ, ['Error: 500 Internal Server Error comes from the parser.']],
  ['Another', '', ['The log ends with:\n\n', 'Error: 429 Too Many Requests']],
  ['Another', '', ['The API answers 401 Unauthorized.']],
])('a report that discusses an error is a report, from %s (%#)', async (name, before, pieces) => {
  const { result } = await run(fakeAgent(`${before} for (const p of ${JSON.stringify(pieces)}) say(p);`, {}, name));
  expect([result.failure, result.text]).toEqual([undefined, pieces.join('')]);
});

test("Copilot's tokens are totals, so an error in a later turn is seen to have used none", async () => {
  const script = `${TOKENS} say(turn === 1 ? 'Looks fine.' : 'Error: 402 pay up');`;
  const { result } = await run(fakeAgent(script, {}, 'Copilot'), { schema: {} });
  expect(result).toMatchObject({ failure: { kind: 'billing' }, turns: 2, tokens: { input: 100, output: 20 } });
});

test('a turn with no words, tool calls or tokens is a failure', async () => {
  expect((await run(fakeAgent(''))).result.failure?.message).toContain('with no answer');
});

test("Copilot's remark at a refusal is no answer, so it is told why and goes on", async () => {
  const script = `${TOKENS} if (turn > 1) return void say(text);
    await ask({ toolCallId: 'a', kind: 'edit', locations: [{ path: 'a' }] });
    say('Info: Operation cancelled by user');`;
  const { result } = await run(fakeAgent(script, {}, 'Copilot'), { access: 'read' });
  expect(result).toMatchObject({ text: expect.stringMatching(/^Edit .* was refused.*Go on without/s), turns: 2 });
});

test.each([
  [
    'a hook makes Codex go on',
    'Codex',
    `${WARNING} say('Looking.', 'a'); ${READ} say('Two bugs.', 'b'); say('Stop hook blocked.'); ${READ} say('No more.', 'c');`,
  ],
  [
    'a hook makes Copilot go on',
    'Copilot',
    `say('Two bugs.'); ${REQUEST} say('Checking.'); ${READ} ${REQUEST} say('No m'); ${RETRY} say('No more.');`,
  ],
  [
    'Codex tries a message again',
    'Codex',
    `say('Two b', 'a'); ${codex({ error: { willRetry: true } })} say('Two bugs.', 'b'); say('No more.', 'c');`,
  ],
  [
    'it is cut at the output limit',
    'Another',
    `say(['Two ', 'bu', 'gs.\\n\\nNo more.'][turn - 1], 'm' + turn); if (turn < 3) return 'max_tokens';`,
  ],
  [
    'Codex calls the output limit an error',
    'Codex',
    `${WARNING} if (turn > 1) return void say('gs.\\n\\nNo more.', 'b');
    say('Two bu', 'a'); ${FAILED} say('Incomplete response returned, reason: max_output_tokens\\n\\n');`,
  ],
])('the report is whole, live and recovered, when %s', async (_, name, script) => {
  const { result, rawFile } = await run(fakeAgent(script, {}, name));
  expect(result.text).toBe('Two bugs.\n\nNo more.');
  expect(driverFor('acp').recover(rawFile)).toEqual(result);
});

test.each([
  ['that a hook always adds words to', `say('{"a":"b c"}'); ${REQUEST} say('No more.');`, 2],
  ['that is cut and continued', `say('{"a":"b '); ${REQUEST} say('c"}');`, 1],
])('a structured reply %s is found', async (_, script, turns) => {
  const { result } = await run(fakeAgent(script, {}, 'Copilot'), { schema: {} });
  expect(result).toMatchObject({ reply: { a: 'b c' }, turns });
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
