import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { driverFor } from '../../src/core/agents/drivers';
import { findProgram } from '../../src/core/agents/program';
import { identify, isAlive } from '../../src/core/processes/identity';
import { bash, read, reply, routes, steps, write } from '../support/real-claude';
import { git, realClaude, repository, run, scratch, start, until } from './harness';

const SRC = { scopes: [{ writable: ['src'], forbidden: [] }] };
const VERDICT = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] };
/** What the CLI charges for one reply of the mock. */
const REPLY_USD = 0.0008;
const never = () => new Promise<never>(() => {});
const toolNames = (request) => request.tools.flatMap(({ name, defer_loading }) => (defer_loading ? [] : [name])).sort();

describe('a call', () => {
  test('gives its text, cost, tokens and conversation, and can be recovered', async () => {
    const claude = await realClaude(steps({ text: 'Looking.', ...read('README.md') }, { text: 'All good.' }));
    const { result, activities, started, cwd, rawFile } = await run(claude, { cwd: repository() });
    expect(result).toEqual({
      text: 'All good.',
      conversation: started[0][1],
      conversationUsd: expect.closeTo(2 * REPLY_USD, 6),
      tokens: { input: 200, output: 40, cacheRead: 0, cacheWrite: 0 },
      turns: 2,
      denials: [],
      outOfTools: false,
    });
    expect(activities).toEqual([
      { kind: 'start', model: expect.stringContaining('claude'), cwd },
      { kind: 'text', text: 'Looking.' },
      { kind: 'tool', tool: 'Read', detail: expect.stringContaining('README.md') },
      { kind: 'text', text: 'All good.' },
    ]);
    expect(isAlive(started[0][0])).toBe(false);
    expect(driverFor('claude').recover(rawFile)).toEqual(result);
  });

  test('is made with a program that was proved by its version', async () => {
    const { command, env, home } = await realClaude(steps());
    const program = await findProgram({ protocol: 'claude', command, args: [], env: {} }, { cwd: home, env });
    expect(program.version).toMatch(/^2\.\d+\.\d+$/);
  });

  test('sends the prompt as it is: no file is read into it and no command is run', async () => {
    const claude = await realClaude(steps({ text: 'Done.' }));
    const prompt = `/usage @private.txt "quoted" %PATH% & 日本語 🎉\u2028\r\n${'x'.repeat(200_000)}`;
    await run(claude, { prompt, cwd: scratch({ 'private.txt': 'PRIVATE-WORDS' }) });
    const sent = JSON.stringify(claude.requests);
    expect(sent.includes(JSON.stringify(prompt))).toBe(true);
    expect(sent.includes('PRIVATE-WORDS')).toBe(false);
  });

  test.each([true, false])('loads CLAUDE.md as asked (%s)', async (projectInstructions) => {
    const claude = await realClaude(steps({ text: 'Done.' }));
    await run(claude, { projectInstructions, cwd: repository({ 'CLAUDE.md': 'HOUSE-RULES' }) });
    expect(JSON.stringify(claude.requests).includes('HOUSE-RULES')).toBe(projectInstructions);
  });

  test('sends the same cached prefix as another of its kind, in any worktree', async () => {
    const claude = await realClaude(steps({ text: 'Done.' }));
    const [main, worktree] = [repository(), join(scratch(), 'w')];
    git(main, 'worktree', 'add', '--detach', worktree);
    await run(claude, { cwd: main, prompt: 'One task.', schema: VERDICT, toolBudget: 5, rules: SRC });
    const second = claude.requests.length;
    await run(claude, {
      cwd: worktree,
      prompt: 'Another.',
      schema: VERDICT,
      budgetUsd: 3,
      env: { MUSTER_SUBJECT: 'T2' },
    });
    const [a, b] = [claude.requests[0], claude.requests[second]].map(({ tools, system = [] }) => {
      // The first block is a billing header that the CLI derives from the prompt.
      expect(system[0].text).toMatch(/^x-anthropic-billing-header/);
      expect(system.some((block) => block.cache_control)).toBe(true);
      return JSON.stringify([tools, system.slice(1)]);
    });
    expect(a).toBe(b);
  });

  test("takes a person's message while it works", async () => {
    const claude = await realClaude(
      routes(
        { when: 'Use tabs.', steps: [{ text: 'With tabs.' }] },
        { when: 'Do the task.', steps: [() => ({ text: `With spaces (${call.tell('Use tabs.')}).` })] },
      ),
    );
    const call = start(claude);
    expect((await call.result).text).toBe('With spaces (true).\n\nWith tabs.');
  });
});

describe('the guard', () => {
  test('lets an edit within scope through unasked and refuses one outside, whatever the user allows', async () => {
    const claude = await realClaude(
      steps(write('src/a.txt', 'a'), write('src/.claude/settings.json', '{}'), write('b.txt', 'b'), ({ results }) => ({
        text: results[2],
      })),
    );
    const settings = scratch({
      'settings.json': '{"permissions":{"allow":["Write","Edit"],"defaultMode":"acceptEdits"}}',
    });
    const agent = { ...claude, env: { ...claude.env, CLAUDE_CONFIG_DIR: settings, CLAUDE_CODE_SIMPLE: '1' } };
    const { result, cwd, asked, shown } = await run(agent, { rules: SRC });
    expect(['src/a.txt', 'src/.claude/settings.json', 'b.txt'].map((path) => existsSync(join(cwd, path)))).toEqual([
      true,
      true,
      false,
    ]);
    expect(asked).toEqual([]);
    expect(result.text).toContain('b.txt is outside your scope (src)');
    expect(result.denials).toEqual([
      { tool: 'Write', detail: join(cwd, 'b.txt'), reason: expect.stringContaining('scope') },
    ]);
    expect(shown('denial')).toHaveLength(1);
  });

  test('runs harmless and allowed commands, and asks about the rest', async () => {
    const commands = ['git log --oneline', 'touch allowed', 'touch yes', 'echo x > no', 'git stash'];
    const claude = await realClaude(steps(...commands.map(bash), ({ results }) => ({ text: results[0] })));
    const asked: string[] = [];
    const { result, cwd } = await run(claude, {
      cwd: repository(),
      rules: { allow: () => ['touch allowed'] },
      host: {
        ask: async ({ command }) => {
          asked.push(command);
          return command === 'touch yes' ? { allow: true } : { allow: false, reason: 'No.' };
        },
      },
    });
    expect(result.text).toContain('Start');
    expect(asked).toEqual(['touch yes', 'echo x > no']);
    expect(['allowed', 'yes', 'no'].map((path) => existsSync(join(cwd, path)))).toEqual([true, true, false]);
    expect(result.denials.map(({ detail }) => detail)).toEqual(['echo x > no', 'git stash']);
  });

  test.each([
    ['read', ['Glob', 'Grep', 'Read']],
    ['run', ['Bash', 'Glob', 'Grep', 'Read']],
    ['write', ['Bash', 'Edit', 'Glob', 'Grep', 'NotebookEdit', 'Read', 'Write']],
  ] as const)('offers %s access only its tools', async (access, tools) => {
    const claude = await realClaude(steps({ text: 'Done.' }));
    await run(claude, { access });
    expect(toolNames(claude.requests[0])).toEqual(tools);
  });

  test("runs a repository's own hooks and shows them", async () => {
    const hooks = {
      PreToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command: 'echo frozen >&2; exit 2' }] }],
    };
    const claude = await realClaude(steps(write('a.txt', 'a'), { text: 'Done.' }));
    const { result, shown, cwd } = await run(claude, {
      cwd: repository({ '.claude/settings.json': JSON.stringify({ hooks }) }),
    });
    expect(shown('hook')).toEqual([{ kind: 'hook', name: 'PreToolUse:Write', result: 'error' }]);
    expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
    expect(result.denials).toMatchObject([{ tool: 'Write' }]);
  });

  test('leaves only the reply once the tool budget is spent', async () => {
    const claude = await realClaude(steps(read('README.md'), write('a', ''), write('b', ''), reply({ ok: true })));
    const { result, cwd } = await run(claude, { cwd: repository(), toolBudget: 2, schema: VERDICT });
    expect(result).toMatchObject({ reply: { ok: true }, outOfTools: true, denials: [] });
    expect(['a', 'b'].map((path) => existsSync(join(cwd, path)))).toEqual([true, false]);
  });

  test('ends an agent that keeps calling tools past its budget', async () => {
    const claude = await realClaude(steps(bash('ls')));
    const { result } = await run(claude, { toolBudget: 1 });
    expect(result).toMatchObject({
      failure: { kind: 'tool-budget' },
      outOfTools: true,
      conversation: expect.any(String),
    });
  });
});

describe('a failure', () => {
  test.each([
    ['sign-in', { status: 401, type: 'authentication_error' }],
    ['sign-in', { status: 403, type: 'permission_error' }],
    [
      'billing',
      { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' },
    ],
    ['usage-limit', { status: 429, type: 'rate_limit_error', headers: { 'retry-after': '3600' } }],
    ['error', { status: 404, type: 'not_found_error', message: 'model: nonesuch' }],
  ])('is classed as %s, with no long retries and no text: %j', async (kind, step) => {
    const claude = await realClaude(steps(step));
    const { result, rawFile } = await run(claude);
    expect(result).toMatchObject({ failure: { kind }, text: '' });
    expect(claude.requests.length).toBeLessThanOrEqual(4);
    expect(driverFor('claude').recover(rawFile)).toBeUndefined();
  });

  test('says how to sign in when there is no key', async () => {
    const claude = await realClaude(steps());
    const { result } = await run({ ...claude, env: { ...claude.env, ANTHROPIC_API_KEY: '' } });
    expect(result.failure).toEqual({ kind: 'sign-in', message: expect.stringContaining('claude auth login') });
  });

  test("gives a subscription's reset time", async () => {
    const resets = Math.floor(Date.now() / 1000) + 3 * 3600;
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(resets),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    };
    const claude = await realClaude(steps({ status: 429, type: 'rate_limit_error', headers }));
    const env = { ...claude.env, ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token-for-the-mock' };
    const { result } = await run({ ...claude, env });
    expect(result.failure).toMatchObject({ kind: 'usage-limit', resetsAt: resets * 1000 });
  });

  test.each([{ status: 500 }, { status: 401 }, { text: 'Half', drop: true }])(
    'that passes is retried: %j',
    async (step) => {
      const claude = await realClaude(() => (claude.requests.length === 1 ? step : { text: 'Done.' }));
      const { result } = await run(claude);
      expect(result.text).toBe('Done.');
    },
  );

  test.each([
    ['never given', { text: '{"ok":true}' }],
    ['invalid', reply({ ok: 'maybe' })],
  ])('is a reply that is %s', async (_, step) => {
    const { result } = await run(await realClaude(steps(step)), { schema: VERDICT });
    expect(result).toMatchObject({ failure: { kind: 'no-reply' }, text: '', conversation: expect.any(String) });
    expect(result.reply).toBeUndefined();
  });

  test('is a spent budget', async () => {
    const claude = await realClaude(steps({ ...bash('ls'), usage: { input_tokens: 100_000 } }));
    const { result } = await run(claude, { budgetUsd: 0.1 });
    expect(result.failure?.kind).toBe('budget');
    expect(result.conversationUsd).toBeGreaterThan(0.1);
  });

  test('is a conversation that the CLI does not have', async () => {
    const { result } = await run(await realClaude(steps()), { resume: crypto.randomUUID() });
    expect(result.failure?.kind).toBe('lost-conversation');
    expect(result.conversation).toBeUndefined();
  });

  test('is a model that stays silent', async () => {
    const { result } = await run(await realClaude(never), { idleMs: 3000 });
    expect(result.failure).toMatchObject({ kind: 'timeout', message: expect.stringContaining('idleMinutes') });
  });
});

describe('a conversation', () => {
  test('continues in another folder, with new access and a reply of a new shape', async () => {
    const claude = await realClaude(
      routes(
        { when: 'First.', steps: [{ text: 'One.' }] },
        { when: 'Second.', steps: [write('a', ''), reply({ ok: true })] },
      ),
    );
    const first = await run(claude, { prompt: 'First.' });
    const { result, cwd } = await run(claude, {
      prompt: 'Second.',
      resume: first.result.conversation,
      access: 'read',
      schema: VERDICT,
    });
    expect(result).toMatchObject({
      reply: { ok: true },
      conversation: first.result.conversation,
      tokens: { input: 200 },
    });
    expect(result.conversationUsd).toBeCloseTo(3 * REPLY_USD, 6);
    expect(JSON.stringify(claude.requests[1].messages)).toContain('One.');
    expect(JSON.stringify(claude.requests[2].messages)).toContain('No such tool available: Write');
    expect(existsSync(join(cwd, 'a'))).toBe(false);
  });

  test('that is stopped leaves no process, counts what it spent, and continues from that total', async () => {
    const stubborn = `bash -c 'trap "" TERM; echo $$ > pid.tmp; mv pid.tmp pid; exec setsid sleep 600'`;
    const claude = await realClaude(
      routes(
        { when: 'Do the task.', steps: [bash('ls'), bash(stubborn)] },
        { when: 'Go on.', steps: [{ text: 'Done.' }] },
      ),
    );
    const call = start(claude, { rules: { trust: true } });
    const pid = await vi.waitFor(() => Number(readFileSync(join(call.cwd, 'pid'), 'utf8')), until);
    call.stop();
    const stopped = await call.result;
    expect(stopped.failure?.kind).toBe('stopped');
    expect(stopped.conversationUsd).toBeCloseTo(2 * REPLY_USD, 6);
    expect(identify(pid)).toBeUndefined();
    expect(driverFor('claude').recover(call.rawFile)).toBeUndefined();
    const { result } = await run(claude, { prompt: 'Go on.', resume: stopped.conversation });
    expect(result.conversationUsd).toBeCloseTo(3 * REPLY_USD, 6);
  });

  test('that is stopped at a question withdraws it, and does not run the command', async () => {
    const claude = await realClaude(steps(bash('touch late'), { text: 'Done.' }));
    let question: AbortSignal | undefined;
    const ask = (_, withdrawn: AbortSignal) => {
      question = withdrawn;
      return never();
    };
    const call = start(claude, { host: { ask } });
    await vi.waitFor(() => expect(question).toBeDefined(), until);
    call.stop();
    expect(await call.result).toMatchObject({ failure: { kind: 'stopped' }, denials: [] });
    expect(question?.aborted).toBe(true);
    expect(existsSync(join(call.cwd, 'late'))).toBe(false);
  });
});
