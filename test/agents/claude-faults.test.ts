import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { driverFor } from '../../src/core/agents/drivers';
import { userEnvironment } from '../../src/core/processes/environment';
import { identify, isAlive } from '../../src/core/processes/identity';
import { fakeCli, run, scratch, start, until } from './harness';

const { recover } = driverFor('claude');
const pidIn = (cwd: string) => vi.waitFor(() => Number(readFileSync(join(cwd, 'pid'), 'utf8')), until);
const STUBBORN_CHILD = `spawn('sh', ['-c', 'trap "" TERM; echo $$ > p; mv p pid; exec sleep 600'], { detached: true, stdio: 'inherit' }).unref();
  while (!fs.existsSync('pid')) await sleep(5);`;
const WAITING = `system('init'); system('task_started', { task_id: 't', description: 'the build' }); result('Waiting.');`;

describe('false success', () => {
  test('an API error with the subtype success and exit code 0 is an account failure, and no answer', async () => {
    const { result } = await run(fakeCli(`result('Forbidden', { is_error: true, api_error_status: 403 });`));
    expect(result).toMatchObject({
      failure: { kind: 'sign-in', message: expect.stringContaining('Forbidden') },
      text: '',
    });
  });

  test('a denial that only the result lists is reported with its tool', async () => {
    const denied = `{ permission_denials: [{ tool_name: 'Write', tool_use_id: 'x', tool_input: { file_path: 'a' } }] }`;
    expect((await run(fakeCli(`result('Done.', ${denied});`))).result.denials).toMatchObject([
      { tool: 'Write', detail: 'a' },
    ]);
  });

  test('an exit with no result is a failure', async () => {
    const { result } = await run(fakeCli(`system('init'); assistant('m', { type: 'text', text: 'Done.' });`));
    expect(result).toMatchObject({ failure: { kind: 'error' }, text: '', conversation: 'fake' });
  });

  test('an answer that speaks of limits and logins is still an answer', async () => {
    const { result } = await run(fakeCli(`result('Not logged in: usage limit reached');`));
    expect(result.failure).toBeUndefined();
  });

  test('a usage limit given in words alone keeps its reset time', async () => {
    const { result } = await run(fakeCli(`result('Claude AI usage limit reached|1900000000', { is_error: true });`));
    expect(result.failure).toMatchObject({ kind: 'usage-limit', resetsAt: 1_900_000_000_000 });
  });
});

describe('the process', () => {
  test('that lingers after its result is ended, and the result is kept', async () => {
    const { result, started } = await run(fakeCli(`result('Done.'); linger();`));
    expect(result).toMatchObject({ text: 'Done.' });
    expect(isAlive(started[0][0])).toBe(false);
  });

  test('that leaves a grandchild on its pipe does not hang the call, even with no last line end', async () => {
    const { result, cwd } = await run(
      fakeCli(`${STUBBORN_CHILD} fs.writeSync(1, '{"type":"result","result":"Done."}');`),
    );
    expect(result.text).toBe('Done.');
    expect(identify(await pidIn(cwd))).toBeUndefined();
  });

  test('that waits for the end of its input gets it', async () => {
    const { cwd } = await run(
      fakeCli(`result('Done.'); process.stdin.resume().on('end', () => fs.writeFileSync('end', ''));`),
    );
    expect(existsSync(join(cwd, 'end'))).toBe(true);
  });

  test('that exits at once on a 1 MB prompt has its own message shown', async () => {
    const cli = fakeCli(`console.error("error: unknown option '--tools'"); process.exitCode = 1;`);
    const { result } = await run(cli, { prompt: 'x'.repeat(1_000_000) });
    expect(result.failure).toEqual({
      kind: 'error',
      message: expect.stringMatching(/code 1.*unknown option '--tools'/),
    });
  });

  test('that is stopped leaves no child, not even one that ignores SIGTERM in its own session', async () => {
    const call = start(fakeCli(`${STUBBORN_CHILD} process.on('SIGTERM', () => result('Done.')); linger();`));
    const pid = await pidIn(call.cwd);
    call.stop();
    expect((await call.result).failure?.kind).toBe('stopped');
    expect([identify(pid), identify(call.started[0][0].pid)]).toEqual([undefined, undefined]);
    expect(recover(call.rawFile)).toBeUndefined();
  });

  test('that cannot start is a failed result', async () => {
    expect((await run({ command: '/nowhere/claude' })).result.failure?.message).toContain('/nowhere/claude: ENOENT');
    expect((await run(fakeCli(''), { cwd: '/nowhere' })).result.failure?.message).toContain('/nowhere does not exist');
    expect((await run(fakeCli(''), { model: 'a\0b' })).result.failure?.kind).toBe('error');
  });
});

describe('a background task', () => {
  test('keeps the call open for longer than a lingering process would get, and the last result counts', async () => {
    const rest = `await sleep(3000); system('task_notification', { task_id: 't', status: 'completed' }); await sleep(300);`;
    const eof = `process.stdin.resume().on('end', () => process.exit());`;
    const { result } = await run(fakeCli(`${eof} ${WAITING} ${rest} result('Built.');`));
    expect(result.text).toBe('Built.');
  });

  test.each([
    ['is stopped', `system('task_notification', { task_id: 't', status: 'stopped' });`],
    ['is open at the exit', ''],
  ])('that %s makes the call incomplete', async (_, rest) => {
    const { result, rawFile } = await run(fakeCli(`${WAITING} ${rest}`));
    expect(result).toMatchObject({
      failure: { message: expect.stringContaining('"the build" was stopped') },
      text: '',
    });
    expect(recover(rawFile)).toBeUndefined();
  });

  test('that the agent itself stops does not', async () => {
    const stop = `assistant('m', { type: 'tool_use', id: 'u', name: 'TaskStop', input: { task_id: 't' } });`;
    const cli = fakeCli(
      `${WAITING} ${stop} system('task_notification', { task_id: 't', status: 'stopped' }); result('Done.');`,
    );
    expect((await run(cli)).result.text).toBe('Done.');
  });

  test('whose last turn dies leaves no answer', async () => {
    const cli = fakeCli(
      `${WAITING} system('task_notification', { task_id: 't', status: 'completed' }); system('init');`,
    );
    expect((await run(cli)).result).toMatchObject({ failure: { kind: 'error' }, text: '' });
  });

  test('whose results all come at the end, from a process that lingers, gives the last', async () => {
    const task = `system('task_started', { task_id: 't' }); system('task_notification', { task_id: 't', status: 'completed' });`;
    const { result } = await run(fakeCli(`${task} result('Waiting.'); result('Final.'); linger();`), { team: true });
    expect(result.text).toBe('Final.');
  });
});

describe('time', () => {
  const TOOL = `assistant('m', { type: 'tool_use', id: 'u', name: 'Bash', input: { command: 'make' } });`;
  const TOOL_DONE = `emit({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'u' }] } });`;

  test('runs out for an agent that is silent after a tool result, and not for one inside a quiet tool', async () => {
    const [silent, busy] = await Promise.all([
      run(fakeCli(`${TOOL} ${TOOL_DONE} linger();`), { idleMs: 2500 }),
      run(fakeCli(`${TOOL} await sleep(4000); ${TOOL_DONE} result('Done.');`), { idleMs: 2500 }),
    ]);
    expect(silent.result.failure).toMatchObject({ kind: 'timeout', message: expect.stringContaining('idleMinutes') });
    expect(busy.result.text).toBe('Done.');
  });

  test('runs out for a tool call that never ends', async () => {
    const { result } = await run(fakeCli(`${TOOL} linger();`), { agentMs: 500 });
    expect(result.failure).toMatchObject({ kind: 'timeout', message: expect.stringContaining('agentMinutes') });
  });

  const ASK = `emit({ type: 'control_request', request_id: 'q', request: { subtype: 'can_use_tool', tool_name: 'Bash', input: { command: 'make' } } });`;

  test('stands still while a person is asked', async () => {
    const cli = fakeCli(`${ASK} onInput(({ response }) => response && result(response.response.behavior));`);
    const ask = () => sleep(4000, { allow: true } as const);
    expect((await run(cli, { agentMs: 3000, idleMs: 3000, host: { ask } })).result.text).toBe('allow');
  });

  test('goes on once the agent withdraws its question', async () => {
    const cli = fakeCli(`${ASK} emit({ type: 'control_cancel_request', request_id: 'q' }); linger();`);
    const { result } = await run(cli, { idleMs: 1000, host: { ask: () => new Promise(() => {}) } });
    expect(result.failure?.kind).toBe('timeout');
  });

  test('has no end when the limit is beyond what a timer can hold', async () => {
    const { result } = await run(fakeCli(`await sleep(50); result('Done.');`), { agentMs: 2 ** 40, idleMs: 2 ** 40 });
    expect(result.text).toBe('Done.');
  });
});

describe('the launch', () => {
  const ECHO = `let text = ''; process.stdin.setEncoding('utf8').on('data', (chunk) => {
    text += chunk;
    const lines = text.split('\\n');
    if (lines.length > 2) result(JSON.stringify({ args: process.argv.slice(2), env: process.env, sent: JSON.parse(lines[1]) }));
  });`;

  test('passes a long prompt byte for byte on stdin, and keeps the command line short and safe', async () => {
    const prompt = `"quotes" 'too' %PATH% & $(date) \`id\`\r\n\u2028日本語🎉`.repeat(5000);
    const env = userEnvironment({ CLAUDECODE: '1', HTTPS_PROXY: 'proxy', MUSTER_ROLE: 'judge' });
    const seen = JSON.parse((await run(fakeCli(ECHO), { prompt, env, rules: { trust: true } })).result.text);
    expect(seen.sent.message.content === prompt).toBe(true);
    expect(seen.sent.client_composed).toBe(true);
    expect(seen.args[0]).toBe('-p');
    expect(seen.args.join(' ')).toMatch(/^(?!.*(dangerously|bypass)).{1,1000}$/);
    expect(seen.env).toMatchObject({ HTTPS_PROXY: 'proxy', MUSTER_ROLE: 'judge' });
    expect(seen.env.CLAUDECODE).toBeUndefined();
  });

  test('sends no prompt when the start could not be recorded', async () => {
    const started = () => {
      throw new Error('The journal is full.');
    };
    const { result, cwd } = await run(fakeCli(`onInput(() => fs.writeFileSync('got', ''));`), { host: { started } });
    expect(result.failure).toEqual({ kind: 'error', message: 'The journal is full.' });
    expect(existsSync(join(cwd, 'got'))).toBe(false);
  });
});

describe('the stream', () => {
  test('survives a 10 MB line, text sent a byte at a time, bad lines and a last line with no end', async () => {
    const text = '日本語 🎉 \u2028 end';
    const { result, shown } = await run(
      fakeCli(`
        assistant('m', { type: 'text', text: 'x'.repeat(10_000_000) });
        process.stdout.write('Warning: not JSON\\n[1]\\n\\r\\n' + 'null\\n'.repeat(6));
        for (const byte of Buffer.from(JSON.stringify({ type: 'result', result: ${JSON.stringify(text)} }))) {
          await new Promise((sent) => process.stdout.write(Buffer.of(byte), () => setTimeout(sent, 1)));
        }`),
    );
    expect(result.text).toBe(text);
    expect(shown('text')[0].text.slice(-30)).toContain('9980000 more characters');
    const notices = shown('notice').map(({ text }) => text);
    expect([notices.length, notices[0], notices[5]]).toEqual([
      6,
      expect.stringContaining('Warning: not JSON'),
      expect.stringMatching(/^8 lines/),
    ]);
  });

  test('drops a line past the limit, says so, and goes on', async () => {
    const { result, shown } = await run(
      fakeCli(`emit({ type: 'user', x: 'x'.repeat(33 * 2 ** 20) }); result('Done.');`),
    );
    expect(result.text).toBe('Done.');
    expect(shown('notice')).toMatchObject([{ text: expect.stringContaining('longer than 32 MB') }]);
  });

  test('shows and keeps no secret, even one that arrives in two pieces', async () => {
    const cli = fakeCli(`
      console.error('using sk-secret');
      assistant('m', { type: 'text', text: 'I saw sk-secret' });
      process.stdout.write('{"type":"result","structured_output":{"a":["sk-secret"]},"result":"sk-se');
      await sleep(50);
      process.stdout.write('cret"}\\n');`);
    const call = await run(cli, { host: { redact: (text) => text.replaceAll('sk-secret', '[hidden]') } });
    expect(call.result).toMatchObject({ text: '[hidden]', reply: { a: ['[hidden]'] } });
    const kept = readFileSync(call.rawFile, 'utf8');
    expect(kept).toContain('using [hidden]');
    expect(kept + JSON.stringify(call.activities)).not.toContain('sk-se');
  });

  test('is on disk before it is acted on', async () => {
    const rawFile = join(scratch(), 'new', 'raw.jsonl');
    let kept = '';
    const activity = () => {
      kept = readFileSync(rawFile, 'utf8');
    };
    await run(fakeCli(`assistant('m', { type: 'text', text: 'Hello' }); result('');`), { rawFile, host: { activity } });
    expect(kept).toContain('Hello');
  });

  test.runIf(existsSync('/dev/full'))('that cannot be saved starts no agent', async () => {
    const { result, started } = await run(fakeCli(`result('Done.');`), { rawFile: '/dev/full' });
    expect(result.failure?.message).toMatch(/Could not save.*ENOSPC/);
    expect(started).toEqual([]);
  });
});

describe('recovery', () => {
  test('trusts no stream that is cut off before its last result is whole', async () => {
    const cli = fakeCli(
      `${WAITING} system('task_notification', { task_id: 't', status: 'completed' }); system('init'); result('Built.');`,
    );
    const { result, rawFile } = await run(cli);
    const whole = readFileSync(rawFile, 'utf8').trimEnd();
    for (let length = 0; length < whole.length; length++) {
      writeFileSync(rawFile, whole.slice(0, length));
      expect(recover(rawFile)).toBeUndefined();
    }
    appendFileSync(rawFile, whole.slice(-1));
    expect(recover(rawFile)).toEqual(result);
  });

  test('looks only at the last call in a file, and finds nothing in a missing one', async () => {
    const { rawFile } = await run(fakeCli(`result('First.');`));
    await run(fakeCli(`system('init');`), { rawFile });
    expect([recover(rawFile), recover(`${rawFile}.missing`)]).toEqual([undefined, undefined]);
  });
});
