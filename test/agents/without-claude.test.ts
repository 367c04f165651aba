import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runIds } from '../../src/core/journal/runs';
import { plant } from '../sandbox/support';
import { makeProject, type ProjectOptions } from '../support/project';
import { GOOD_ROLES, planOf } from '../support/roles';
import { fakeCli } from './harness';

/** A machine with a stand-in for Gemini CLI on PATH. It is signed in if it can read the file `login` in the home. */
async function withGemini(login: string, options?: ProjectOptions) {
  const { command } = fakeCli(`
    const send = (message) => emit({ jsonrpc: '2.0', ...message });
    onInput(({ id, method }) => {
      if (method === 'initialize') send({ id, result: { protocolVersion: 1, agentInfo: { name: 'g', version: '7.0' } } });
      if (method === 'session/new' && fs.existsSync(process.env.HOME + '/${login}')) send({ id, result: { sessionId: 's' } });
      else if (method === 'session/new') send({ id, error: { code: -32000, message: 'Authentication required' } });
      if (method !== 'session/prompt') return;
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Looked.' } };
      send({ method: 'session/update', params: { sessionId: 's', update } });
      send({ id, result: { stopReason: 'end_turn' } });
    });`);
  const p = await makeProject(options);
  const bin = join(p.dir, 'bin');
  mkdirSync(bin);
  symlinkSync(command, join(bin, 'gemini'));
  p.env.PATH = `${bin}:/usr/bin:/bin`;
  return p;
}

test('the one installed agent does the work, doctor says so, and a legion says what to do instead', async () => {
  const p = await withGemini('.gemini/login');
  plant(p.env.HOME, { '.gemini/login': '' });
  const doctor = await p.muster('doctor');
  expect(doctor.code, doctor.text).toBe(0);
  expect(doctor.text).toMatch(/so gemini does the work.*Agent gemini\s+7\.0, at .*cannot report its cost/s);

  const { code, text } = await p.muster('run', '--skill', 'analyze', '--task', 'Look', '--budget-usd=5');
  expect(code, text).toBe(0);
  expect(text).toMatch(/so gemini does the work.*budget cannot count the work of gemini/s);
  expect(text).toMatch(/Spent +cost not reported/);
  expect(p.state().calls).toMatchObject([{ agent: 'gemini', status: 'done' }]);

  const legion = await p.muster('run', '--skill', 'forge', '--task', 'Build');
  expect(legion.text).toMatch(/A legion needs Claude Code.*the skill ship.*npm install -g @anthropic-ai\/claude-code/s);
  expect(runIds(p.project)).toHaveLength(1);
});

test('a reviewer that is missing, signed out, or signed in only outside the sandbox costs no implementer', async () => {
  const p = await withGemini('.config/gcloud/login', { agent: GOOD_ROLES, files: { 'plan.md': planOf({ T1: {} }) } });
  const refusal = async (reviewer: string) => {
    p.write({ '.formation/config.yaml': `agent: { roles: { reviewer: ${reviewer} } }` });
    return (await p.muster('run', '--plan', 'plan.md', '--yes', '--dirty', 'ignore')).text;
  };
  expect(await refusal('qwen')).toContain('Install Qwen Code with "npm install -g @qwen-code/qwen-code"');
  expect(await refusal('gemini')).toMatch(/gemini is not signed in.*run "gemini".*GEMINI_API_KEY/);
  plant(p.env.HOME, { '.config/gcloud/login': '' });
  expect(await refusal('gemini')).toMatch(/not in the sandbox.*add "gemini \*" to sandbox\.outside/);
  expect([p.calls, runIds(p.project)]).toEqual([[], []]);

  p.write({ '.formation/config.yaml': 'agent: { default: gemini }\nsandbox: { outside: ["gemini *"] }' });
  expect((await p.muster('doctor')).code).toBe(0);
});
