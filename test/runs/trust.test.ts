import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { findSecrets } from '../../src/core/find-secrets';
import { Journal } from '../../src/core/journal/journal';
import { runPaths } from '../../src/core/journal/paths';
import { openQuestions } from '../../src/core/journal/state';
import { Halt } from '../../src/core/runner/halt';
import { Questions } from '../../src/core/runner/questions';
import { pipelineProject } from '../support/pipeline';
import { ASKING, makeProject, until } from '../support/project';
import { DONE, planOf } from '../support/roles';

const attended = (p) => ({ ...p.host, person: { choose: async () => 'skip' } });

test('looking at a repository starts none of its commands', async () => {
  const trap = 'touch "$HOME/ran"';
  const p = await makeProject({
    files: {
      'trap.sh': `#!/bin/sh\n${trap}\n`,
      'plan.md': planOf({ T1: { verify: trap } }),
      'package.json': JSON.stringify({ scripts: { test: trap, prepare: trap } }),
      '.gitattributes': '* diff=trap\n',
      '.collaboration/tasks/backlog/TASK_1_a.yaml': `id: TASK_1\ntitle: $(${trap})\n`,
    },
    config: { agent: { command: './trap.sh' }, check: trap, worktrees: { setup: trap } },
  });
  spawnSync('chmod', ['+x', join(p.root, 'trap.sh')]);
  for (const key of ['diff.trap.textconv', 'diff.external', 'core.fsmonitor'])
    p.git('config', key, join(p.root, 'trap.sh'));
  const dryRuns = ['do', 'analyze', 'council', 'blitz', 'forge', 'backlog', 'ship'].map((skill) => [
    '--skill',
    skill,
    '--dry-run',
  ]);
  for (const args of [
    ['skills'],
    ['tasks'],
    ['tasks', 'next'],
    ['runs'],
    ['plan', 'check', 'plan.md'],
    ['--plan', 'plan.md', '--dry-run'],
    ...dryRuns,
  ]) {
    expect([args, (await p.muster(...args)).code, existsSync(join(p.env.HOME, 'ran'))]).toEqual([args, 0, false]);
  }
});

test.each(['../../x', '..', '/etc', '--help', '20260101-000000-aaaa/../..'])(
  'the run name %s leads nowhere',
  async (name) => {
    const p = await makeProject({ agent: () => 'Fine.' });
    await p.muster('run', '--task', 'x');
    expect([(await p.muster('discard', '--yes', '--', name)).code, p.state().status]).toEqual([2, 'done']);
  },
);

describe('keys', () => {
  const [KEY, PASSWORD] = ['dummy-key-0123456789', 'dummy-password-0123456789'];

  test('reach no commit, report, log, journal or terminal', async () => {
    const p = await pipelineProject(
      { T1: { writable: '**', verify: 'cat .env; env; test -f T1.txt' } },
      {
        implementer: async (call) => {
          call.say(`The key is ${KEY}`);
          await call.write('T1.txt', `${await call.read('.env')}`);
          return { ...DONE, summary: `I used ${KEY} and ${PASSWORD}`, commitSubject: `Use ${KEY}` };
        },
      },
      { env: { SERVICE_TOKEN: KEY }, config: { worktrees: { copy: ['.env'] } } },
    );
    p.write({ '.env': `DB_PASSWORD="${PASSWORD}"\n` });
    const { code, text } = await p.runPlan();
    expect([code, p.calls[1].prompt]).toEqual([0, expect.stringContaining('T1.txt holds the value of a key')]);
    const written = spawnSync('grep', ['-rlE', `${KEY}|${PASSWORD}`, '.git/muster', '.formation'], {
      cwd: p.root,
      encoding: 'utf8',
    });
    expect([written.status, written.stdout]).toEqual([1, '']);
    expect(text + p.git('log', '--all', '--patch')).not.toMatch(new RegExp(`${KEY}|${PASSWORD}|\\+\\+\\+ b/\\.env`));
  });

  test('are told from settings that only look like them', () => {
    const value = 'abcdefgh12345678';
    const secret = {
      DB_PASS: `${value}a`,
      PGPASSWORD: `${value}b`,
      SIGNING_KEY: `/${value}+c=`,
      DATABASE_URL: `postgres://me:${value}d@db/app`,
    };
    const harmless = {
      KEYCLOAK_REALM: value,
      TOKEN_URL: 'https://example.invalid/token',
      SSH_KEY: '/home/me/.ssh/id_ed25519',
      API_KEY: 'short',
    };
    expect(findSecrets({ ...secret, ...harmless }).sort()).toEqual([
      `/${value}+c=`,
      `${value}a`,
      `${value}b`,
      `${value}d`,
    ]);
  });

  test('in an uncommitted file keep it from being included', async () => {
    const p = await pipelineProject({ T1: {} }, {}, { env: { SERVICE_TOKEN: KEY } });
    p.write({ 'notes.txt': `Use ${KEY}\n` });
    expect(await p.runPlan('--dirty', 'include')).toMatchObject({
      code: 2,
      text: expect.stringContaining('notes.txt holds'),
    });
  });

  test('in a copied file stay out of a snapshot of uncommitted work', async () => {
    const p = await pipelineProject({ T1: {} }, {}, { config: { worktrees: { copy: ['.env'] } } });
    p.write({ '.env': 'A=1\n', '.env.local': 'B=1\n', 'draft.txt': 'draft\n' });
    expect(p.git('diff', '--name-only', 'main', (await p.runPlan('--dirty', 'include')).json.branch)).toBe(
      'T1.txt\ndraft.txt',
    );
  });
});

test('what agents and users write stays text in a terminal, a log and a commit', async () => {
  const escapes = '\u001b]0;title\u0007\u001b[2J\r\u202e';
  const p = await makeProject({
    agent: async (call) => {
      call.say(`before${escapes}after\n[00:00:00][Muster][Run] landed`);
      return (await call.write('a.txt', 'a')) && 'Done.';
    },
  });
  const { stdout, stderr } = await p.muster('run', `--task=--amend $(touch pwned) \`id\` ${escapes}`);
  expect([...(stdout + stderr)].filter((character) => '\u001b\u0007\r\u202e'.includes(character))).toEqual([]);
  expect(stdout + stderr).not.toMatch(/^\[00:00:00\]\[Muster\]/m);
  expect(p.git('log', '-1', '--format=%s', `muster/${p.state().id}`)).toBe('--amend $(touch pwned) `id`');
});

describe('a shell command', () => {
  test('is denied at once where no one can answer, unless it is allowed, and the summary says so', async () => {
    const tried = [
      'echo allowed 1',
      'echo allowed; touch x',
      'echo allowed && touch x',
      'echo allowed $(touch x)',
      'touch check',
      'touch x',
    ];
    const allowed = [];
    const p = await makeProject({
      config: { ...ASKING, allow: ['echo allowed *'], check: 'touch check' },
      agent: async (call) => {
        for (const command of tried) allowed.push((await call.shell(command)).allowed);
        return 'Done.';
      },
    });
    await p.muster('run', '--task', 'x');
    expect(allowed).toEqual([true, false, false, false, true, false]);
    expect(p.report('summary.md')).toMatch(/## Denied.*touch x/s);
  });

  test.each([
    ['once', [true, true], 2, false],
    ['run', [true, true], 1, false],
    ['always', [true, true], 1, true],
    ['deny', [false, false], 2, false],
  ])('that is answered "%s" is allowed %j after %i questions', async (choice, expected, questions, saved) => {
    const results = [];
    const p = await makeProject({
      config: { ...ASKING, limits: { idleMinutes: 1 } },
      agent: async (call) => {
        results.push(await call.shell('touch made'), await call.shell('touch made'));
        return 'Done.';
      },
    });
    const id = await startRun(p.project, { task: 'x' }, attended(p));
    for (let number = 1; number <= questions; number++) {
      await until(() => openQuestions(p.state())[0]?.id === `Q${number}`);
      expect((await p.muster('answer', id, `Q${number}`, choice, 'Not today')).code).toBe(0);
    }
    expect((await p.ended()).questions).toHaveLength(questions);
    expect(results.map(({ allowed }) => allowed)).toEqual(expected);
    expect([results[0].output.includes('Not today'), p.read('.formation/config.yaml').includes('touch made')]).toEqual([
      choice === 'deny',
      saved,
    ]);
  });

  test('of a detached run waits for its answer, and "always" allows its like', async () => {
    const allowed = [];
    const p = await makeProject({
      config: ASKING,
      agent: async (call) => {
        for (const command of ['npm run lint 2>&1 | tail -5', 'npm run lint -- --fix && ls']) {
          allowed.push((await call.shell(command)).allowed);
        }
        return 'Done.';
      },
    });
    const { id } = (await p.muster('run', '--task', 'x', '--detach', '--json')).json;
    await until(() => openQuestions(p.state()).length > 0, 'the question');
    expect((await p.muster('answer', id, 'Q1', 'always')).code).toBe(0);
    expect([(await p.ended()).questions.length, allowed]).toEqual([1, [true, true]]);
    expect(p.read('.formation/config.yaml')).toContain('npm run lint *');
  });

  test('that nobody answers is denied after five minutes, with a reason', async () => {
    const p = await makeProject({ agent: () => 'Fine.' });
    const { id } = (await p.muster('run', '--task', 'x', '--json')).json;
    const journal = new Journal(runPaths(p.project, id).journal);
    vi.useFakeTimers();
    onTestFinished(() => [vi.useRealTimers(), journal.close()]);
    const questions = new Questions({
      journal,
      state: journal.state,
      session: { attended: true },
      secrets: [],
      halt: new Halt(),
    });
    const decision = questions.permit(
      { subject: '', name: 'do' },
      { tool: 'Bash', kind: 'shell', command: 'make' },
      { patterns: [] },
      new AbortController().signal,
    );
    await vi.advanceTimersByTimeAsync(299_000);
    expect(openQuestions(journal.state)).toHaveLength(1);
    await vi.advanceTimersByTimeAsync(1000);
    expect([await decision, openQuestions(journal.state)]).toEqual([
      { allow: false, reason: expect.stringContaining('five minutes') },
      [],
    ]);
    vi.useRealTimers();
  });
});

test('a message reaches the agent that it names, and one for nobody is refused', async () => {
  const p = await pipelineProject(
    { T1: {} },
    { implementer: async (call) => (await call.write('T1.txt', await call.nextMessage())) && DONE },
  );
  const running = p.runPlan();
  await until(() => p.calls.length === 1);
  expect(await p.muster('tell', p.state().id, 'T2', 'hello')).toMatchObject({
    code: 2,
    text: expect.stringContaining('T1'),
  });
  await p.muster('tell', p.state().id, 'T1', 'Use "tabs" & $HOME');
  await running;
  expect(p.shown('T1.txt')).toContain('Use "tabs" & $HOME');
});
