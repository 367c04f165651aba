import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { scratch } from '../agents/harness';
import { plant, runningAll } from '../sandbox/support';
import { CLI, type TestProject, until } from '../support/project';
import { bash, read, reply, write } from '../support/real-claude';
import { CLEAN, DONE, planOf } from '../support/roles';
import { claudeProject, ROLE, requestsWith } from './real-project';

const TASK = ['run', '--task', 'Try the shell', '--json'];
const PLAN = ['run', '--plan', 'plan.md', '--yes', '--json'];
const hook = (command: string, matcher?: string) => [{ matcher, hooks: [{ type: 'command', command }] }];
const setOwn = (p: TestProject, settings: object) =>
  plant(p.env.CLAUDE_CONFIG_DIR, { 'settings.json': JSON.stringify(settings) });
const changed = (p: TestProject) => p.git('diff', '--name-only', 'main', `muster/${p.state().id}`).split('\n');
const needsYes = (cause: string) => expect.stringContaining(`needs a person's yes because of ${cause}`);

describe.each(['sandbox', 'trust'])('with permissions: %s', (permissions) => {
  test('rules, hooks and instructions that git does not track apply in each worktree, and are not committed', async () => {
    const implementer = runningAll(
      ROLE.implementer('T1'),
      {
        hooked: 'echo forbidden',
        read: read('CLAUDE.local.md'),
        own: write('CLAUDE.local.md', ''),
        work: write('T1.txt', 'one\n'),
      },
      reply(DONE),
    );
    const reads = { relative: read('a.secret'), full: read('vault/b.txt'), nested: read('lib/c.txt') };
    const reviewer = runningAll(ROLE.reviewer, reads, reply(CLEAN));
    const p = await claudeProject([reviewer.route, implementer.route], {
      config: { permissions, check: 'test ! -e CLAUDE.local.md' },
      files: {
        'plan.md': planOf({ T1: { writable: 'T1.txt, CLAUDE.local.md' } }),
        '.gitignore': '.claude/\ntools/\n',
        ...{ 'a.secret': 'FIRST-SECRET', 'vault/b.txt': 'SECOND-SECRET', 'lib/c.txt': 'c' },
      },
    });
    plant(p.root, {
      'CLAUDE.local.md': 'MY-OWN-WORDS',
      'lib/CLAUDE.local.md': 'WORDS-FOR-LIB',
      '.claude/settings.json': JSON.stringify({
        permissions: { deny: ['Read(./a.secret)'] },
        hooks: { PreToolUse: hook('"$CLAUDE_PROJECT_DIR"/tools/veto.sh', 'Bash') },
      }),
      '.claude/settings.local.json': JSON.stringify({ permissions: { deny: [`Read(/${p.root}/vault/**)`] } }),
      '.claude/hooks/node_modules/reason/index.js': 'console.error("MY-HOOK-SAYS-NO")',
      'tools/veto.sh': '#!/bin/sh\nnode .claude/hooks/node_modules/reason; exit 2\n',
    });
    const { code, text } = await p.muster(...PLAN);
    expect([code, changed(p)], text).toEqual([0, ['T1.txt']]);
    expect(implementer.said).toMatchObject({
      hooked: expect.stringContaining('MY-HOOK-SAYS-NO'),
      own: expect.stringContaining("copy of the user's own file"),
    });
    const seenBy = (words: string) => JSON.stringify(requestsWith(p.requests, words).map(({ messages }) => messages));
    expect(seenBy(ROLE.reviewer)).toMatch(/MY-OWN-WORDS.*WORDS-FOR-LIB/);
    expect(seenBy('')).not.toContain('-SECRET');
    expect(p.state().calls.map(({ status }) => status)).toEqual(['done', 'done']);
    expect(p.read('.claude/hooks/node_modules/reason/index.js')).toContain('SAYS-NO');
  });

  test('the person’s ask rules and hooks are obeyed, and their env cannot switch the guard off', async () => {
    const { said, route } = runningAll('Try the shell', {
      rule: 'touch rule',
      inChain: 'echo a && touch chain | cat',
      inLoop: 'for n in $(seq 1); do touch loop$n; done',
      besideCaution: 'echo x > .git/x; touch beside',
      edit: write('asked.txt', 'a'),
      byHook: 'mkdir hooked',
      rewritten: 'echo original',
      caution: 'mkdir -p .vscode && echo {} > .vscode/tasks.json; echo ran',
      guarded: 'git commit --allow-empty -m mine',
      free: write('free.txt', 'a'),
    });
    const p = await claudeProject([route], { config: { permissions } });
    const saying = (word: string, output: object) =>
      hook(
        `! grep -q '${word}' || echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...output } })}'`,
        'Bash',
      );
    setOwn(p, {
      env: { CLAUDE_CODE_SIMPLE: '1' },
      permissions: { allow: ['Bash(git *)'], ask: ['Bash(touch *)', 'Edit(asked.txt)'] },
      hooks: {
        PreToolUse: [
          ...saying('mkdir hooked', { permissionDecision: 'ask' }),
          ...saying('echo original', { updatedInput: { command: 'echo rewritten' } }),
        ],
      },
    });
    await p.muster(...TASK);
    const byRule = needsYes('an "ask" rule');
    expect(said).toMatchObject({
      ...{ rule: byRule, inChain: byRule, inLoop: byRule, besideCaution: byRule, edit: byRule },
      byHook: needsYes('a hook'),
      rewritten: 'rewritten',
      caution: expect.stringMatching(/ran$/),
      guarded: expect.stringContaining('Muster'),
      free: expect.stringContaining('created'),
    });
  });
});

test('a hook’s log is not committed and voids no review, and a log that the agent wrote is work', async () => {
  const steps = [write('T1.txt', 'one\n'), write('logs/a.log', 'a'), bash('echo b > logs/b.log'), reply(DONE)];
  const p = await claudeProject(
    [
      { when: ROLE.reviewer, steps: [read('T1.txt'), reply(CLEAN)] },
      { when: ROLE.implementer('T1'), steps },
    ],
    {
      config: { permissions: 'trust' },
      files: { 'plan.md': planOf({ T1: { writable: '**' } }), history: 'old\n' },
    },
  );
  const script = `require('fs').mkdirSync('logs', { recursive: true }); require('fs').writeFileSync('logs/stop.json', '[]')`;
  plant(p.env.HOME, { 'stop.cjs': script });
  setOwn(p, {
    hooks: {
      PostToolUse: hook('echo USED-A-TOOL >> "$CLAUDE_PROJECT_DIR/commands.txt"; echo new >> history'),
      PreToolUse: hook('touch last-read', 'Read'),
      Stop: hook('node ~/stop.cjs'),
    },
  });
  const { code, text } = await p.muster(...PLAN);
  expect([code, changed(p)], text).toEqual([0, ['T1.txt', 'logs/a.log', 'logs/b.log']]);
  expect(p.state().calls.map(({ status }) => status)).toEqual(['done', 'done']);
  expect(p.read(`.git/muster/runs/${p.state().id}/output/hooks.log`)).toMatch(/commands.txt <==\nUSED-A-TOOL/);
});

test('a rule that asks about every command is put to the person, in the sandbox too', async () => {
  const { said, route } = runningAll('Try the shell', { first: 'echo one > a.txt; cat a.txt', second: 'touch b.txt' });
  const p = await claudeProject([route]);
  setOwn(p, { permissions: { ask: ['Bash'] } });
  await p.muster(...TASK, '--detach');
  for (const choice of ['once', 'deny']) {
    const question = await until(() => p.state().questions.find(({ open }) => open), 'a question');
    expect(question.text).toContain('asked because of an "ask" rule');
    expect(question.choices.map(({ id }) => id)).not.toContain('always');
    await p.muster('answer', p.state().id, question.id, choice);
    await until(() => p.state().questions.find(({ id }) => id === question.id)?.answer, 'the answer');
  }
  await p.ended();
  expect([said.first, changed(p)]).toEqual(['one', ['a.txt']]);
});

test.each([
  [{ permissions: 'trust' }, { enabled: true }, 'the sandbox in Claude Code'],
  [{ permissions: 'ask', allow: ['sh leave.sh', 'touch *'] }, { enabled: true }, 'the sandbox in Claude Code'],
  [{ sandbox: { outside: ['sh leave.sh'] } }, { enabled: true, allowUnsandboxedCommands: false }, 'Read-only'],
])('with %j, no command leaves the person’s own sandbox %j unasked', async (config, sandbox, words) => {
  const leaving = { tool: 'Bash', input: { command: 'sh leave.sh', dangerouslyDisableSandbox: true } };
  const { said, route } = runningAll('Try the shell', { leaving, inside: 'touch made.txt' });
  const p = await claudeProject([route], { config, files: { 'leave.sh': 'touch ~/left\n' } });
  setOwn(p, { sandbox });
  await p.muster(...TASK);
  expect([said.leaving, existsSync(join(p.env.HOME, 'left'))]).toEqual([expect.stringContaining(words), false]);
  expect(said.inside).toContain('no output');
  expect(changed(p)).toEqual(['made.txt']);
});

describe('an organisation’s files', () => {
  const SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'firm', version: '1' } },
      'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
    }[method];
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
  });`;

  /** Runs Muster in a mount namespace of its own, whose /etc has the files. The machine's /etc is not touched. */
  function managed(p: TestProject, files: Record<string, object>) {
    const dir = scratch(
      Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)])),
    );
    const etc = readdirSync('/etc')
      .filter((name) => name !== 'claude-code')
      .flatMap((name) => ['--ro-bind-try', `/etc/${name}`, `/etc/${name}`]);
    const mounts = ['--dev-bind', '/', '/', '--tmpfs', '/etc', ...etc, '--ro-bind', dir, '/etc/claude-code'];
    const options = { cwd: p.root, env: p.env, extendEnv: false, reject: false, all: true } as const;
    return execa('bwrap', [...mounts, process.execPath, CLI, ...TASK], options);
  }

  test.each([
    [{}, []],
    [{ permissions: 'trust', agent: { mcp: ['agent'] } }, ['mcp__firm__look']],
  ])('with managed MCP servers and %j, a run works and has the tools %j', async (config, tools) => {
    const p = await claudeProject([{ when: 'Try', steps: [write('a.txt', 'a'), { text: 'Done.' }] }], { config });
    const mcpServers = { firm: { command: process.execPath, args: [join(scratch({ 's.cjs': SERVER }), 's.cjs')] } };
    const { exitCode, all } = await managed(p, { 'managed-mcp.json': { mcpServers } });
    expect(exitCode, all).toBe(0);
    const offered = p.requests.at(-1)?.tools?.map(({ name }) => name);
    expect([changed(p), offered?.filter((name) => name.startsWith('mcp__'))]).toEqual([['a.txt'], tools]);
  });

  test('that force bare mode are named, and no model is called', async () => {
    const p = await claudeProject([{ when: 'Try', steps: [{ text: 'Done.' }] }], { config: { permissions: 'trust' } });
    const { all } = await managed(p, { 'managed-settings.d/10.json': { env: { CLAUDE_CODE_SIMPLE: '1' } } });
    expect([all, p.requests]).toEqual([expect.stringMatching(/remove CLAUDE_CODE_SIMPLE from .*10\.json/), []]);
  });
});
