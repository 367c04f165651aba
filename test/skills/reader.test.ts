import fc from 'fast-check';
import { dump, load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { errorsIn } from '../../src/core/problem';
import { readSkill } from '../../src/core/skills/reader';
import { FORMATIONS, type Formation } from '../../src/core/skills/skill';
import { SAMPLES, skillOf } from './samples';

const common = {
  name: 'sample',
  description: 'One line.',
  readonly: true,
  role: { identity: 'the-identity', priority: 'the-priority' },
  behavior: ['the-behavior'],
  workflow: [{ step: 'the-step', action: 'the-action' }],
  output: { primary: 'the-primary', secondary: 'the-secondary' },
  model: 'sonnet',
  limits: { maxParallel: 2, agentMinutes: 0.5, budgetUsd: null },
  projectInstructions: false,
};
const anywhere = { writable: [], forbidden: [] };

const particular: Record<Formation, object> = {
  unit: {},
  solo: {
    analysisPrinciples: [{ name: 'the-principle', description: 'the-meaning' }],
    perspectives: [{ name: 'the-viewpoint', lens: 'the-lens', trigger: 'the-trigger' }],
  },
  squad: {
    principles: { focus: 'the-focus', forbidden: ['the-ban'], required: ['the-duty'] },
    modes: { fast: 'the-fast-mode', deep: 'the-deep-mode' },
    sharedContext: { description: 'the-context', stack: { languages: ['the-language'], port: 8080 } },
    divide: true,
    members: [
      {
        id: 'api',
        name: 'the-api-name',
        role: 'the-api-role',
        modeBehavior: { fast: 'the-fast-stance', deep: 'the-deep-stance' },
        scope: { writable: ['the-api/**'], forbidden: ['the-api/the-secret'] },
        behavior: ['the-api-behavior'],
        workflow: [{ step: 'the-api-step', action: 'the-api-action' }],
        output: { primary: 'the-api-output' },
        debateInstructions: 'the-api-debate',
        readonly: false,
        model: 'opus',
        agent: 'codex',
      },
      { id: 'docs', name: 'docs', role: '', modeBehavior: {}, scope: anywhere, behavior: [], readonly: true },
    ],
    debate: { enabled: true, rules: ['the-rule'] },
    merge: {
      strategy: 'the-strategy',
      description: 'the-merge',
      steps: [{ step: 'the-merge-step', action: 'the-merge-action', onPartialFailure: 'the-fallback' }],
    },
  },
  legion: {
    team: { name: 'forge-team', description: 'the-team' },
    members: [
      {
        id: 'designer',
        name: 'the-designer',
        role: 'the-designer-role',
        agentType: 'the-type',
        responsibilities: ['the-responsibility'],
        skills: ['the-skill'],
        scope: { writable: ['the-docs'], forbidden: ['the-docs/the-old'] },
      },
      {
        id: 'builder',
        name: 'builder',
        role: '',
        responsibilities: [],
        skills: [],
        scope: anywhere,
        prompt: 'the-builder-prompt',
      },
    ],
    communication: {
      principles: ['the-courtesy'],
      patterns: [{ name: 'the-pattern', who: 'the-who', content: 'the-content' }],
      broadcastPolicy: 'the-policy',
    },
    lifecycle: [
      { phase: 'the-phase', description: 'the-design', leadActions: ['the-lead-action'], exitCriteria: ['the-exit'] },
      { phase: 'build', leadActions: [], exitCriteria: [] },
    ],
  },
  legacy: {
    config: {
      initialDelaySecs: 30,
      intervalMinutes: 1.5,
      maxTasks: 4,
      stopWhenEmpty: false,
      formation: 'pipeline',
      skill: 'sprint',
    },
  },
  pipeline: { roles: { planner: { prompt: 'the-planning', model: 'opus' }, 'final-reviewer': { model: 'haiku' } } },
};

describe.each(FORMATIONS)('%s', (formation) => {
  const expected = { ...common, formation, ...particular[formation] };

  test('reads every key', () => {
    expect(skillOf(formation, SAMPLES[formation])).toStrictEqual(expected);
  });

  test('reads the same with a title, blank lines, CRLF and a byte order mark', () => {
    const saved = `\uFEFF# Title\n---\n${SAMPLES[formation]}`.replaceAll('\n', '  \r\n\r\n');
    expect(skillOf(formation, saved)).toStrictEqual(expected);
  });

  test('with any one value replaced, gives a skill or an error, and never both or neither', () => {
    const places = (value: unknown): [Record<string, unknown>, string][] =>
      typeof value === 'object' && value !== null
        ? Object.entries(value).flatMap(([key, inner]) => [[value as Record<string, unknown>, key], ...places(inner)])
        : [];
    const property = fc.property(fc.nat(), fc.jsonValue({ maxDepth: 2 }), (pick, replacement) => {
      const document = load(SAMPLES[formation]);
      const all = places(document);
      const [holder, key] = all[pick % all.length];
      holder[key] = replacement;
      const { skill, problems } = readSkill(dump(document), '/s.yaml', formation);
      expect(skill === undefined).toBe(errorsIn(problems).length > 0);
      expect(problems.filter(({ message }) => /Invalid input|\[object|not undefined/.test(message))).toEqual([]);
    });
    fc.assert(property, { seed: 3, numRuns: 400 });
  });
});

describe('as people write it', () => {
  test('an empty scheduler takes the defaults, and max_tasks 0 is no limit', () => {
    const config = { initialDelaySecs: 0, intervalMinutes: 0, maxTasks: null, stopWhenEmpty: true, formation: 'unit' };
    expect(skillOf('legacy', '')).toMatchObject({ readonly: false, projectInstructions: true, config });
    expect(skillOf('legacy', 'config: { max_tasks: 0 }').config).toEqual(config);
  });

  test('keys and choices in another case or with other separators', () => {
    const text = 'Read_Only: Yes\nCONFIG: { Formation: Squad, maxTasks: "3" }\nlimits: { max_parallel: 2 }';
    expect(skillOf('legacy', text)).toMatchObject({
      readonly: true,
      config: { formation: 'squad', maxTasks: 3 },
      limits: { maxParallel: 2 },
    });
  });

  test('text in place of a list or of a group', () => {
    expect(
      skillOf('squad', 'role: Be kind\nbehavior: Test it\ndebate: true\nmembers: { name: API Builder, scope: src }'),
    ).toMatchObject({
      role: { identity: 'Be kind' },
      behavior: ['Test it'],
      debate: { enabled: true },
      members: [{ id: 'api-builder', scope: { writable: ['src'] } }],
    });
  });

  test('prose that YAML takes for a map or a list', () => {
    const { behavior, output } = skillOf(
      'unit',
      'behavior:\n  - Note: read first\n  -\noutput:\n  primary: [One, Two]',
    );
    expect(behavior).toEqual(['Note: read first']);
    expect(output.primary).toBe('- One\n- Two');
  });

  test('numbers keep their spelling where they are text', () => {
    const { members, sharedContext } = skillOf('squad', 'members: [{ id: 007 }]\nshared_context: { python: [3.10] }');
    expect([members[0].id, sharedContext]).toEqual(['007', { python: ['3.10'] }]);
  });

  test('a lifecycle as a list, and the team named after the skill', () => {
    const { lifecycle, team } = skillOf(
      'legion',
      'members: [{ id: a }]\nlifecycle: [{ phase: b, exit_criteria: Done }, a]',
    );
    expect(lifecycle.map(({ phase, exitCriteria }) => [phase, exitCriteria])).toEqual([
      ['b', ['Done']],
      ['a', []],
    ]);
    expect(team.name).toBe('sample');
  });
});

const member = (keys: string) => `members:\n  - id: a\n  - ${keys}`;

test.each<[Formation, string, number, string]>([
  ['unit', 'Unknown key "colour"', 2, 'name: a\ncolour: red'],
  ['unit', 'Unknown key "members"', 1, 'members: []'],
  ['unit', 'Unknown key "constructor"', 1, 'constructor: 1'],
  ['unit', 'Unknown key "__proto__"', 1, '__proto__: { readonly: true }'],
  ['squad', 'Unknown key "mood"', 4, member('id: b\n    mood: calm')],
  ['squad', 'no mode "fast"', 5, member('id: b\n    Mode_Behavior:\n      fast: x')],
  ['legion', 'no member "z"', 5, `${member('id: b')}\nmember_prompts:\n  z: x`],
  ['pipeline', 'Unknown key "planer"', 2, 'roles:\n  planer: { model: opus }'],
])('%s warns, and still reads: %s', (formation, cause, line, text) => {
  const { skill, problems } = readSkill(text, '/s.yaml', formation);
  expect(skill).toMatchObject({ formation, readonly: false });
  expect(problems).toEqual([{ file: '/s.yaml', line, severity: 'warning', message: expect.stringContaining(cause) }]);
});

test.each<[Formation, string, number, string]>([
  ['unit', 'The file must be "key: value" pairs, not a list', 1, '- a'],
  ['unit', '"readonly" must be true or false, not "maybe"', 2, 'name: a\nReadOnly: maybe'],
  ['unit', 'Duplicate key "read_only"', 2, 'readonly: true\nread_only: false'],
  ['unit', '"limits.maxParallel" must be a whole number', 2, 'limits:\n  maxParallel: 1.5'],
  ['unit', 'no-break space', 2, 'role:\n\u00A0\u00A0readonly: true'],
  ['unit', 'has 501 items, and the limit is 500', 1, `behavior: [${Array(501).fill('a')}]`],
  ['unit', 'the limit is 256 KB', 1, `# ${'x'.repeat(256 * 1024)}`],
  ['legacy', 'must be one of unit, solo, squad, legion, pipeline', 2, 'config:\n  formation: legacy'],
  ['legacy', 'must be at least 0, not -1', 2, 'config:\n  interval_minutes: -1'],
  ['squad', 'at least one member', 2, 'name: a\nmembers: []'],
  ['squad', 'has 51 items, and the limit is 50', 1, `members: [${Array(51).fill('{ id: a }')}]`],
  ['squad', 'needs an "id"', 3, member('role: x')],
  ['squad', 'Two members have the id "A"', 3, member('id: A')],
  ['squad', 'must be true or false', 4, 'members:\n  -\n  - id: a\n    readonly: 2'],
  ['squad', 'leaves the repository', 7, member('id: b\n    scope:\n      include:\n        - src\n        - ../x')],
  ['squad', 'is absolute', 4, member('id: b\n    scope: /etc')],
  ['squad', 'is empty', 4, member('id: b\n    scope: { include: [""] }')],
  ['legion', 'is inside .git', 4, member('id: b\n    scope: { include: .git/hooks }')],
  ['legion', 'reserved by Claude Code', 3, member('id: Main')],
  ['legion', 'reserved by Claude Code', 3, member('id: team_lead')],
  ['legion', 'letters outside A to Z', 3, member('id: 디자이너')],
  ['squad', 'more than 50 keys', 4, `${member('id: b')}\nmodes: { ${[...Array(51).keys()]} }`],
  ['legion', '"lifecycle" must be', 4, `${member('id: b')}\nlifecycle: 3`],
])('%s is refused: %s', (formation, cause, line, text) => {
  expect(readSkill(text, '/s.yaml', formation)).toEqual({
    problems: [{ file: '/s.yaml', line, severity: 'error', message: expect.stringContaining(cause) }],
  });
});

test.each([
  '../a',
  'a/b',
  'a b',
  '-a',
  'a.lock',
  'NUL',
  'x'.repeat(65),
  'Synthesis',
  'summary',
  'progress',
  'plan',
  'a-r2',
])('the id %s is refused, since it would be a bad file or take a report', (id) => {
  expect(readSkill(member(`id: "${id}"`), '/s.yaml', 'squad')).toMatchObject({
    problems: [{ line: 3, severity: 'error' }],
  });
});

test('a flood of warnings is cut short and hides no error', () => {
  const text = `${Array.from({ length: 5000 }, (_, n) => `k${n}: 1\n`).join('')}readonly: 2`;
  const { skill, problems } = readSkill(text, '/s.yaml', 'unit');
  expect([skill, problems.length, problems.at(-1)?.line]).toEqual([undefined, 101, 5001]);
});
