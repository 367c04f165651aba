import { expect, test } from 'vitest';
import { readSettings } from '../../src/core/settings/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { type AgentChoice, chooseAgent, definitionOf } from '../../src/core/skills/agent-choice';
import { skillOf } from '../skills/samples';

const skill = skillOf('pipeline', 'model: of-skill\nroles: { implementer: { model: of-role } }');

function settingsOf(agent: string) {
  const text = `agent: { ${agent} }\nagents: { codex: { command: codex-acp }, Claude: { env: { A: b } } }`;
  const { value, problems } = readSettings(text, '/project/.formation/config.yaml');
  expect(problems).toEqual([]);
  return resolveSettings({ file: value ?? {}, env: {} });
}

test.each<[string, string, Omit<AgentChoice, 'skill'>, string]>([
  ["the skill's model is the last resort", '', { role: 'planner' }, 'claude of-skill'],
  ["a skill's role beats the skill", '', { role: 'implementer' }, 'claude of-role'],
  ['a member beats the skill', '', { role: 'member', member: { model: 'own' } }, 'claude own'],
  ['the file beats a member', 'models: { member: m }', { role: 'member', member: { model: 'own' } }, 'claude m'],
  [
    'the flag beats the file',
    'models: { fixer: m, escalation: e }',
    { role: 'fixer', escalate: true, modelFlag: 'f' },
    'claude f',
  ],
  ['escalation serves a retry', 'models: { fixer: m, escalation: e }', { role: 'fixer', escalate: true }, 'claude e'],
  ['escalation serves nothing else', 'models: { fixer: m, escalation: e }', { role: 'fixer' }, 'claude m'],
  ['a retry with no escalation keeps its model', '', { role: 'fixer', escalate: true }, 'claude of-role'],
  [
    'a resolver follows the implementer',
    'models: { implementer: m }, roles: { implementer: codex }',
    { role: 'resolver' },
    'codex m',
  ],
  ['a re-reviewer follows the reviewer', 'models: { reviewer: m }', { role: 're-reviewer' }, 'claude m'],
  ['a final reviewer follows the reviewer', 'roles: { reviewer: codex }', { role: 'final-reviewer' }, 'codex'],
  ['a plan reviewer follows the reviewer', 'roles: { reviewer: codex }', { role: 'plan-reviewer' }, 'codex'],
  ['a debater follows the member', 'models: { member: m }', { role: 'debater' }, 'claude m'],
  [
    'another vendor gets neither flag nor skill',
    'roles: { implementer: codex }',
    { role: 'implementer', modelFlag: 'f' },
    'codex',
  ],
  [
    "another vendor gets no other agent's fallback",
    'models: { implementer: m }, roles: { fixer: codex }',
    { role: 'fixer' },
    'codex',
  ],
  [
    "escalation stays with the implementer's vendor",
    'models: { escalation: e }, roles: { reviewer: codex }',
    { role: 'reviewer', escalate: true },
    'codex',
  ],
  [
    "a member's own agent gets its own model",
    'models: { member: m }',
    { role: 'member', member: { agent: 'Codex', model: 'own' } },
    'codex own',
  ],
  [
    "a member's model alone is for the default agent",
    'roles: { member: codex }',
    { role: 'member', member: { model: 'own' } },
    'codex',
  ],
])('%s', (_, agentSettings, choice, expected) => {
  expect(Object.values(chooseAgent(settingsOf(agentSettings), { ...choice, skill })).join(' ')).toBe(expected);
});

test('a legion stays with Claude Code', () => {
  const settings = settingsOf('');
  settings.agent.roles.lead = 'codex';
  expect(chooseAgent(settings, { role: 'lead', skill }).agent).toBe('claude');
});

test('defines the default agent and the named ones, and refuses any other', () => {
  const settings = settingsOf('command: ours');
  expect(definitionOf(settings, 'claude')).toEqual({ protocol: 'claude', command: 'ours', args: [], env: { A: 'b' } });
  expect(definitionOf(settings, 'codex')).toEqual({ protocol: 'acp', command: 'codex-acp', args: [], env: {} });
  expect(() => chooseAgent(settings, { role: 'member', skill, member: { agent: 'toString' } })).toThrow(
    'Known: claude, codex, gemini, copilot, qwen, opencode.',
  );
});
