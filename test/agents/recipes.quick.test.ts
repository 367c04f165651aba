import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launchFor } from '../../src/core/agents/acp/launch';
import { chooseStandIn, keepStandIn } from '../../src/core/control/stand-in';
import { forOtherAgent } from '../../src/core/sandbox/other-agents';
import { CHECK_FILES } from '../../src/core/scopes/judges';
import { mayWrite } from '../../src/core/scopes/lockfiles';
import { readSettings } from '../../src/core/settings/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { chooseAgent, definitionOf } from '../../src/core/skills/agent-choice';
import { skillOf } from '../skills/samples';
import { scratch } from './harness';

const skill = skillOf('pipeline', 'model: opus');
const POLICY = { temp: '', writable: [], readOnly: [], hidden: [], hosts: [], outside: [], sockets: false, unset: [] };

function read(text: string) {
  const { value: file = {}, problems } = readSettings(text, '/project/.formation/config.yaml');
  expect(problems).toEqual([]);
  return { file, settings: resolveSettings({ file, env: {} }) };
}

test.each([
  ['Codex', 'codex-acp', { INITIAL_AGENT_MODE: 'read-only' }],
  ['gemini', 'gemini --acp --approval-mode default', { GEMINI_CLI_TRUST_WORKSPACE: 'true' }],
  ['copilot', 'copilot --acp --disable-builtin-mcps', { COPILOT_ALLOW_ALL: 'false' }],
  ['qwen', 'qwen --acp --approval-mode default', {}],
  ['OpenCode', 'opencode acp', { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' }],
])('%s takes a role by its name alone, in the mode in which it asks', (name, line, env) => {
  const { settings } = read(`agent: { roles: { reviewer: ${name} } }`);
  const { command, args, ...rest } = definitionOf(settings, chooseAgent(settings, { role: 'reviewer', skill }).agent);
  expect([[command, ...args].join(' '), rest]).toEqual([line, { protocol: 'acp', env }]);
});

test("an entry with a command is the person's own, and one without adds to the recipe", () => {
  const { settings } = read('agents: { Gemini: { command: mine }, copilot: { args: [--model, m], env: { A: b } } }');
  expect(definitionOf(settings, 'gemini')).toEqual({ protocol: 'acp', command: 'mine', args: [], env: {} });
  expect(definitionOf(settings, 'copilot')).toMatchObject({
    args: ['--acp', '--disable-builtin-mcps', '--model', 'm'],
    env: { COPILOT_ALLOW_ALL: 'false', A: 'b' },
  });
});

test("another default agent gets --model and no skill's model, and leaves a legion to Claude Code", () => {
  const { settings } = read('agent: { default: qwen, roles: { reviewer: claude } }');
  const chosen = (role, modelFlag?) => Object.values(chooseAgent(settings, { role, skill, modelFlag })).join(' ');
  expect([chosen('planner'), chosen('planner', 'f')]).toEqual(['qwen', 'qwen f']);
  expect([chosen('reviewer', 'f'), chosen('lead', 'f')]).toEqual(['claude opus', 'claude f']);
  expect(readSettings('agent:\n  default: kodex', '/config.yaml').problems).toMatchObject([{ line: 2 }]);
});

test("in the sandbox an agent gets its own login and hosts, but no other's, and cannot change its programs", () => {
  const HOME = scratch({
    '.copilot/config.json': '{}',
    '.copilot/mcp-config.json': '{}',
    '.cache/copilot/pkg/app.js': '',
    '.qwen/.env': 'OPENAI_BASE_URL=https://llm.corp.example/v1',
    'elsewhere/.gemini/oauth_creds.json': '{}',
  });
  const inHome = (...paths: string[]) => paths.map((path) => join(HOME, path));
  const policyOf = (name: string) =>
    forOtherAgent({ ...POLICY, hidden: inHome('.copilot', '.qwen') }, definitionOf(read('').settings, name), {
      HOME,
      GEMINI_CLI_HOME: join(HOME, 'elsewhere'),
    });
  const [copilot, qwen] = [policyOf('copilot'), policyOf('qwen')];
  expect(copilot).toMatchObject({ hidden: inHome('.qwen'), writable: expect.arrayContaining(inHome('.copilot')) });
  expect(copilot.readOnly).toEqual(inHome('.copilot/config.json', '.cache/copilot/pkg', '.copilot/mcp-config.json'));
  const reached = ({ hosts }) => ['api.github.com', 'llm.corp.example'].filter((host) => hosts.includes(host));
  expect([reached(copilot), reached(qwen)]).toEqual([['api.github.com'], ['llm.corp.example']]);
  expect(policyOf('gemini').writable).toContain(join(HOME, 'elsewhere', '.gemini'));
});

test('in the sandbox only Codex is kept from starting another', () => {
  const sandbox = { policy: POLICY, tools: '/tools', temp: '/temp' };
  const through = (name: string) => {
    const program = { ...definitionOf(read('').settings, name), version: '' };
    return launchFor({ program, sandbox, cwd: '/', env: { HOME: scratch(), PATH: '/bin' } }).through?.join(' ');
  };
  expect(through('codex')).toBe('/tools/confine run /usr/bin/env PATH=/tools/unnested:/tools/bin:/bin');
  expect(through('qwen')).toBe('/tools/confine run');
});

test("an agent's settings in the repository need a grant of their own, and its instructions do not", () => {
  const scope = { writable: ['**'], forbidden: [], reserved: CHECK_FILES };
  const paths = ['.codex/config.toml', '.qwen/settings.json', '.opencode/plugin/a.js', 'opencode.json', 'AGENTS.md'];
  expect(paths.filter((path) => mayWrite([scope], path))).toEqual(['AGENTS.md']);
});

/** A machine with these programs, whose person answers `answer`, or who is away if there is none. */
function machine(programs: string[], config = '') {
  const HOME = scratch(Object.fromEntries(programs.map((name) => [`bin/${name}`, '#!/bin/sh\n'])));
  const env = { HOME, PATH: join(HOME, 'bin'), MUSTER_HOME: join(HOME, 'data') };
  const heard: string[] = [];
  const start = async (answer?: string, earlier?: string) => {
    const choose = async ({ choices }) => {
      heard.push(choices.map(({ label }) => label).join(', '));
      return answer;
    };
    const host = { installation: '', env, notify: (text) => heard.push(text), person: answer ? { choose } : undefined };
    const standIn = await chooseStandIn(HOME, { skill: skillOf('unit', ''), ...read(config), earlier }, host);
    keepStandIn(standIn, env);
    return standIn?.name;
  };
  return { start, heard };
}

test.each([
  ['Claude Code is installed', ['claude', 'qwen'], '', undefined],
  ['the settings name the default agent', ['qwen'], 'agent: { default: claude }', undefined],
  ["the settings name Claude Code's program", ['qwen'], 'agent: { command: mine }', undefined],
  ['each role of the run has its agent', ['gemini', 'qwen'], 'agent: { roles: { agent: qwen } }', 'qwen'],
])('nobody is asked for a stand-in when %s', async (_, programs, config, expected) => {
  const { start, heard } = machine(programs, config);
  expect([await start('gemini'), heard]).toEqual([expected, []]);
});

test('with no Claude Code, a person chooses once among the installed agents', async () => {
  const { start, heard } = machine(['codex-acp', 'qwen']);
  await expect(start()).rejects.toThrow('installed: codex, qwen. Choose one, as with "agent: { default: codex }"');
  expect(await start(undefined, 'qwen')).toBe('qwen');
  expect([await start('qwen'), await start('codex'), await start()]).toEqual(['qwen', 'qwen', 'qwen']);
  expect(heard).toEqual(['Use Codex, Use Qwen Code']);
});

test('Codex without its adapter gets the command that installs it', async () => {
  const { start, heard } = machine(['codex']);
  expect(await start()).toBeUndefined();
  expect(heard).toEqual([expect.stringContaining('npm install -g @agentclientprotocol/codex-acp')]);
});
