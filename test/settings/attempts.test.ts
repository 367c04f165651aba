import { expect, test } from 'vitest';
import { withCount } from '../../src/core/settings/attempts';
import { readSettings } from '../../src/core/settings/reader';
import { withDefaultSettings } from '../../src/core/settings/settings';
import { agentsOf, chooseAgent } from '../../src/core/skills/agent-choice';

const read = (text: string) => readSettings(text, '/project/.formation/config.yaml');
const skill = { formation: 'unit', name: 'do' };

test('a number in quotes is a number', () => {
  expect(read('attempts: "3"').value).toEqual({ attempts: 3 });
});

test.each([
  ['must be at most 10', 1, 'attempts: 11'],
  ['must be a number, not "many"', 1, 'attempts: many'],
  ['no agent "kodex"', 3, 'attempts:\n  - claude\n  - agent: kodex'],
])('refuses attempts: %s', (cause, line, text) => {
  expect(read(text).problems).toMatchObject([{ line, severity: 'error', message: expect.stringContaining(cause) }]);
});

test('the flag goes round the list, and 1 sets it aside', () => {
  const [a, b] = [{ model: 'a' }, { model: 'b' }];
  expect([withCount([a, b], 3), withCount([a, b], 1), withCount(4, 2)]).toEqual([[a, b, a], 1, 2]);
});

test('an entry beats the model of its role, and its writer fixes it until the late rounds', () => {
  const settings = withDefaultSettings({
    agent: { models: { implementer: 'usual', escalation: 'strong' } },
    attempts: [{ model: 'own' }, { agent: 'opencode' }],
  });
  const served = (role, attempt: number, more = {}) => chooseAgent(settings, { role, skill, attempt, ...more });
  expect([served('implementer', 1), served('implementer', 1, { modelFlag: 'flag' }), served('implementer', 2)]).toEqual(
    [{ agent: 'claude', model: 'own' }, { agent: 'claude', model: 'flag' }, { agent: 'opencode' }],
  );
  expect([served('fixer', 2), served('fixer', 2, { escalate: true })]).toEqual([
    { agent: 'opencode' },
    { agent: 'claude', model: 'strong' },
  ]);
  expect(agentsOf(skill, settings)).toContain('opencode');
});
