import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { driverFor } from '../../src/core/agents/drivers';
import { probeAgent } from '../../src/core/agents/probe';
import { findProgram } from '../../src/core/agents/program';
import { identify, isAlive } from '../../src/core/processes/identity';
import { routes, steps } from '../support/real-claude';
import { opencode, startRealOpencode } from '../support/real-opencode';
import { repository, run, scratch, start, until } from './harness';

const { read, write, bash, reply } = opencode;
const VERDICT = { type: 'object', properties: { ok: { type: 'boolean' } } };

async function realOpencode(...args: Parameters<typeof startRealOpencode>) {
  const agent = await startRealOpencode(...args);
  onTestFinished(agent.close);
  return agent;
}

test('opencode is proved by a handshake, which calls no model', async () => {
  const { definition, requests } = await realOpencode(steps());
  const surroundings = { cwd: scratch(), env: { PATH: process.env.PATH } };
  const program = await findProgram(definition, surroundings);
  expect(program.version).toMatch(/^\d+\.\d+/);
  const { abilities, lacks } = await probeAgent(program, surroundings);
  expect(abilities).toContain('continue a conversation');
  expect(lacks).toContain('lead a legion');
  expect(requests).toEqual([]);
});

test('it is held to its scope, told why, and gives a structured reply with its cost', async () => {
  const { definition, requests } = await realOpencode(
    routes(
      { when: 'b.txt is outside your scope', steps: [bash('touch asked')] },
      { when: 'Nobody agreed.', steps: [reply({ ok: true })] },
      {
        when: 'Do the task.',
        steps: [{ text: 'Starting.', ...write('src/a.txt', 'a') }, bash('touch allowed'), write('b.txt', 'b')],
      },
    ),
  );
  const rules = { scopes: [{ writable: ['src'], forbidden: [] }], allow: () => ['touch allowed'] };
  const call = await run(definition, { cwd: repository(), schema: VERDICT, model: 'claude-haiku-4-5', rules });
  const { result, cwd } = call;
  expect(result).toMatchObject({ reply: { ok: true }, conversation: call.started[0][1] });
  expect(result.conversationUsd).toBeGreaterThan(0);
  expect(result.denials.map(({ detail }) => detail)).toEqual([join(cwd, 'b.txt'), 'touch asked']);
  expect(call.asked).toEqual([{ kind: 'shell', tool: 'Bash', command: 'touch asked' }]);
  expect(['src/a.txt', 'allowed', 'b.txt', 'asked'].filter((path) => existsSync(join(cwd, path)))).toEqual([
    'src/a.txt',
    'allowed',
  ]);
  expect(call.activities.slice(0, 2)).toEqual([
    { kind: 'start', model: 'anthropic/claude-haiku-4-5', cwd },
    { kind: 'text', text: 'Starting.' },
  ]);
  expect(call.shown('notice')).toEqual([]);
  expect(requests.at(-1)?.model).toBe('claude-haiku-4-5');
  expect(isAlive(call.started[0][0])).toBe(false);
  expect(driverFor('acp').recover(call.rawFile)).toEqual(result);
});

test('it is stopped with no process left, and its conversation continues, but only in its own folder', async () => {
  const { definition, requests } = await realOpencode(
    routes(
      { when: 'Do the task.', steps: [bash('echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600')] },
      { when: 'Go on.', steps: [{ text: 'Done.' }] },
    ),
  );
  const call = start(definition, { cwd: repository(), rules: { trust: true } });
  const pid = await vi.waitFor(() => Number(readFileSync(join(call.cwd, 'pid'), 'utf8')), until);
  call.stop();
  const stopped = await call.result;
  expect(stopped.failure?.kind).toBe('stopped');
  expect(identify(pid)).toBeUndefined();
  expect(driverFor('acp').recover(call.rawFile)).toBeUndefined();

  const elsewhere = await run(definition, { prompt: 'Go on.', resume: stopped.conversation });
  expect(elsewhere.result.failure?.kind).toBe('lost-conversation');
  const { result } = await run(definition, { cwd: call.cwd, prompt: 'Go on.', resume: stopped.conversation });
  expect(result).toMatchObject({ text: 'Done.', conversation: stopped.conversation });
  expect(result.conversationUsd).toBeGreaterThan(stopped.conversationUsd ?? 0);
  expect(JSON.stringify(requests.at(-1)?.messages)).toContain('Do the task.');
});

test('when it is set not to ask, Muster says so, and the tool budget still holds', async () => {
  const { definition } = await realOpencode(
    routes(
      { when: 'all 2 tool calls', steps: [{ text: 'Out of tools.' }] },
      { when: 'Do the task.', steps: [write('a.txt', 'a'), read('README.md')] },
    ),
    { edit: 'allow', bash: 'allow' },
  );
  const { result, shown } = await run(definition, { cwd: repository(), toolBudget: 2 });
  expect(result).toMatchObject({ text: 'Out of tools.', outOfTools: true });
  expect(shown('notice')).toEqual([{ kind: 'notice', text: expect.stringContaining('edits files without asking') }]);
});

test('a refused key and an unknown conversation are told apart', async () => {
  const { definition } = await realOpencode(
    steps({ status: 401, type: 'authentication_error', message: 'invalid x-api-key' }),
  );
  const refused = await run(definition);
  expect(refused.result).toMatchObject({
    failure: { kind: 'sign-in', message: expect.stringContaining('opencode auth login') },
    text: '',
  });
  const unknown = await run(definition, {
    cwd: refused.cwd,
    resume: refused.started[0][1].replace(/^\w+/, 'ses_unknown'),
  });
  expect(unknown.result.failure?.kind).toBe('lost-conversation');
});
