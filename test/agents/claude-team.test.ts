import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { driverFor } from '../../src/core/agents/drivers';
import { isAlive } from '../../src/core/processes/identity';
import { bash, routes, write } from '../support/real-claude';
import { realClaude, run, start, until } from './harness';

const spawn = (name: string | undefined, prompt: string, more = {}) => ({
  tool: 'Agent',
  input: { description: 'A part', name, prompt, ...more },
});
const send = (to: string, message: string) => ({ tool: 'SendMessage', input: { to, message, summary: 'A note' } });
const only = (folder: string) => ({ writable: [folder], forbidden: [] });
const TEAM = { team: true, prompt: 'LEAD', rules: { teammates: { alice: [only('api')], bob: [only('ui')] } } };

test('two teammates message each other, each keeps to its scope, and the last result counts', async () => {
  const lead = () => ({ text: call.shown('teammate-ended').length < 2 ? 'Waiting.' : 'All done.' });
  const after = (what: () => unknown, step) => async () => {
    await vi.waitFor(() => expect(what()).toBeTruthy(), until);
    return step;
  };
  const waiting = () => call.shown('text').some(({ text }) => text === 'Waiting.');
  const said = (text: string) => () => call.shown('message').some((message) => message.text === text);
  const claude = await realClaude(
    routes(
      { when: /^LEAD/, steps: [{ tools: [spawn('alice', 'ALICE'), spawn('bob', 'BOB')] }, lead] },
      {
        when: /^ALICE/,
        steps: [
          write('api/a', ''),
          write('ui/a', ''),
          after(waiting, send('bob', 'Use getUser.')),
          after(said('Will do.'), { text: 'API done.' }),
        ],
      },
      {
        when: /^BOB/,
        steps: [
          write('ui/b', ''),
          bash('touch asked'),
          after(said('Use getUser.'), send('alice', 'Will do.')),
          { text: 'UI done.' },
        ],
      },
    ),
  );
  const call = start(claude, TEAM);
  const result = await call.result;

  expect(result).toMatchObject({ text: 'All done.', denials: expect.objectContaining({ length: 2 }) });
  expect(result.tokens.input).toBe(100 * claude.requests.length);
  expect(
    call
      .shown('spawn')
      .map(({ name, prompt }) => `${name}: ${prompt}`)
      .sort(),
  ).toEqual(['alice: ALICE', 'bob: BOB']);
  expect(call.shown('message')).toEqual([
    { kind: 'message', teammate: 'alice', to: 'bob', text: 'Use getUser.' },
    { kind: 'message', teammate: 'bob', to: 'alice', text: 'Will do.' },
  ]);
  expect(call.shown('teammate-ended')).toContainEqual({
    kind: 'teammate-ended',
    name: 'bob',
    ok: true,
    summary: 'UI done.',
  });
  expect(call.shown('text')).toContainEqual({ kind: 'text', teammate: 'alice', text: 'API done.' });
  expect(call.shown('denial')).toContainEqual(expect.objectContaining({ teammate: 'alice', tool: 'Write' }));
  expect(call.asked).toEqual([{ kind: 'shell', tool: 'Bash', command: 'touch asked', teammate: 'bob' }]);
  expect(['api/a', 'ui/a', 'ui/b'].map((path) => existsSync(join(call.cwd, path)))).toEqual([true, false, true]);
  expect(isAlive(call.started[0][0])).toBe(false);
  expect(driverFor('claude').recover(call.rawFile)).toEqual(result);
});

test('an unnamed subagent is no teammate, and one that asks for its own worktree is not started', async () => {
  const claude = await realClaude(
    routes(
      {
        when: /^LEAD/,
        steps: [spawn(undefined, 'HELPER'), spawn('alice', 'ALICE', { isolation: 'worktree' }), { text: 'Done.' }],
      },
      { when: /^HELPER/, steps: [write('a', ''), { text: 'Helped.' }] },
    ),
  );
  const { result, activities, shown, cwd } = await run(claude, TEAM);
  expect(result.text).toBe('Done.');
  expect(existsSync(join(cwd, 'a'))).toBe(true);
  expect(shown('spawn')).toEqual([]);
  expect(activities.filter(({ teammate }) => teammate)).toEqual([]);
});

test("a teammate's own subagent is held to that teammate's scope", async () => {
  const claude = await realClaude(
    routes(
      { when: /^LEAD/, steps: [spawn('alice', 'ALICE'), { text: 'Done.' }] },
      { when: /^ALICE/, steps: [spawn(undefined, 'HELPER', { run_in_background: false }), { text: 'Delegated.' }] },
      { when: /^HELPER/, steps: [write('ui/a', ''), write('api/a', ''), { text: 'Helped.' }] },
    ),
  );
  const { cwd } = await run(claude, TEAM);
  expect(['ui/a', 'api/a'].map((path) => existsSync(join(cwd, path)))).toEqual([false, true]);
});

test('a team that is stopped counts what it spent, and its teammates keep their scopes when it continues', async () => {
  let stopped = false;
  const claude = await realClaude(
    routes(
      { when: /^LEAD/, steps: [spawn('alice', 'ALICE'), { text: 'Waiting.' }] },
      { when: /^CONTINUE/, steps: [send('alice', 'AGAIN'), { text: 'Done.' }] },
      { when: /AGAIN/, steps: [write('ui/a', ''), write('api/b', ''), { text: 'Finished.' }] },
      {
        when: /^ALICE/,
        steps: [
          async () => {
            await vi.waitFor(() => expect(call.shown('text')).toHaveLength(1), until);
            return write('api/a', '');
          },
          () => {
            stopped = true;
            call.stop();
            return new Promise(() => {});
          },
        ],
      },
    ),
  );
  const call = start(claude, TEAM);
  const first = await call.result;
  expect([stopped, first.failure?.kind]).toEqual([true, 'stopped']);
  expect(first.conversationUsd).toBeGreaterThanOrEqual(3 * 0.0008 - 1e-9);

  const { result, shown } = await run(claude, {
    ...TEAM,
    prompt: 'CONTINUE',
    resume: first.conversation,
    cwd: call.cwd,
  });
  expect(result.text).toBe('Done.');
  expect(shown('teammate-ended')).toMatchObject([{ name: 'alice', ok: true }]);
  expect(['ui/a', 'api/b'].map((path) => existsSync(join(call.cwd, path)))).toEqual([false, true]);
});
