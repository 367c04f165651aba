import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings, readSettings } from '../../src/core/settings/reader';
import { resolveSettings } from '../../src/core/settings/resolve';
import { folderWith } from '../documents/folders';
import { skillOf } from '../skills/samples';

const FILE = resolve('/project/.formation/config.yaml');
const env = { HOME: resolve('/home/me'), USERPROFILE: resolve('/home/me') };

function fileOf(text: string) {
  const { value, problems } = readSettings(text, FILE);
  expect(problems).toEqual([]);
  return value ?? {};
}

test('a project with no settings gets the defaults', () => {
  const { value, problems } = loadSettings(folderWith());
  expect(problems).toEqual([]);
  expect(resolveSettings({ file: value, env })).toStrictEqual({
    agent: { default: 'claude', command: 'claude', models: {}, roles: {}, web: [], mcp: [] },
    agents: {},
    permissions: 'sandbox',
    sandbox: { hosts: [], writable: [], hidden: [], outside: [], sockets: false },
    allow: [],
    proof: true,
    workers: false,
    attempts: 1,
    worktrees: { copy: [], keepGb: 5 },
    limits: {
      maxParallel: 5,
      maxAgents: 10,
      maxChecks: null,
      agentMinutes: 60,
      idleMinutes: 10,
      checkMinutes: 30,
      runMinutes: null,
      budgetUsd: null,
      waitOutUsageLimit: true,
      waitMinutes: 360,
      answerMinutes: 30,
    },
    backlog: {},
  });
});

test.each(['my team/', '-x', 'a..b', 'a//', 'a.lock/', '*'])('refuses the branch prefix %s', (prefix) => {
  const { problems } = readSettings(`check: make\nbranchPrefix: "${prefix}"\n`, FILE);
  expect(problems).toMatchObject([{ line: 2, message: expect.stringContaining("cannot begin a branch's name") }]);
});

test('reads every key, with paths from the home folder and from the project', () => {
  const limits = {
    maxParallel: 1,
    maxAgents: 2,
    maxChecks: 3,
    agentMinutes: 0.4,
    idleMinutes: 5,
    checkMinutes: 6,
    runMinutes: 7,
    budgetUsd: 8.5,
    waitOutUsageLimit: false,
    waitMinutes: 9,
    answerMinutes: 10,
  };
  const file = fileOf(`agent:
  default: Gemini
  command: ~/bin/claude
  models: { planner: opus, Plan_Reviewer: haiku, escalation: opus }
  roles: { reviewer: Codex, judge: claude }
  web: [Planner, plan_reviewer]
  mcp: implementer
agents:
  codex: { protocol: ACP, command: ./tools/codex, args: --quiet, env: { Level: 1.10 } }
  open: { command: [opencode, acp], args: [--port, 0] }
permissions: Trust
sandbox: { hosts: ["https://GitHub.com/a", 127.0.0.1:5432], writable: ~/.tool, hidden: [.env], outside: docker *, sockets: yes }
allow: npm run *
check: true
branchPrefix: feature/PROJ-1-
proof: no
workers: yes
attempts: [Gemini, { Agent: claude, model: opus }]
worktrees: { root: ../trees, copy: .env, setup: npm ci }
limits: ${JSON.stringify(limits)}
backlog: { taskMasterTag: 2.0 }
`);
  expect(resolveSettings({ file, env })).toStrictEqual({
    agent: {
      default: 'gemini',
      command: join(env.HOME, 'bin/claude'),
      models: { planner: 'opus', 'plan-reviewer': 'haiku', escalation: 'opus' },
      roles: { reviewer: 'codex', judge: 'claude' },
      web: ['planner', 'plan-reviewer'],
      mcp: ['implementer'],
    },
    agents: {
      codex: { protocol: 'acp', command: resolve('/project/tools/codex'), args: ['--quiet'], env: { Level: '1.10' } },
      open: { protocol: 'acp', command: 'opencode', args: ['acp', '--port', '0'], env: {} },
    },
    permissions: 'trust',
    sandbox: {
      hosts: ['github.com', 'localhost:5432'],
      writable: ['~/.tool'],
      hidden: ['.env'],
      outside: ['docker *'],
      sockets: true,
    },
    allow: ['npm run *'],
    check: 'true',
    branchPrefix: 'feature/PROJ-1-',
    proof: false,
    workers: true,
    attempts: [{ agent: 'gemini' }, { agent: 'claude', model: 'opus' }],
    worktrees: { root: resolve('/trees'), copy: ['.env'], setup: 'npm ci', keepGb: 5 },
    limits,
    backlog: { taskMasterTag: '2.0' },
  });
});

test('flags beat the file, the file beats the skill, and null lifts a limit', () => {
  const skill = skillOf('unit', 'limits: { maxParallel: 1, agentMinutes: 1, idleMinutes: 1, runMinutes: 30 }');
  const file = fileOf('limits: { maxParallel: 2, agentMinutes: 2, runMinutes: null, budgetUsd: 9 }');
  const { limits } = resolveSettings({ file, skill, limits: { maxParallel: 3, budgetUsd: undefined }, env });
  expect(limits).toMatchObject({ maxParallel: 3, agentMinutes: 2, idleMinutes: 1, runMinutes: null, budgetUsd: 9 });
});

test('MUSTER_AGENT_COMMAND beats the file unless it is empty', () => {
  const file = fileOf('agent: { command: ours }');
  const command = (MUSTER_AGENT_COMMAND: string) =>
    resolveSettings({ file, env: { MUSTER_AGENT_COMMAND } }).agent.command;
  expect([command('other'), command('')]).toEqual(['other', 'ours']);
});

test('finds the file under another ending or letter case', () => {
  expect(loadSettings(folderWith({ '.formation/Config.yml': 'check: make' })).value).toEqual({ check: 'make' });
});

test('settings that cannot be read are an error, never the defaults', () => {
  expect(loadSettings(folderWith({ '.formation/config.yaml/x': '' })).problems).toMatchObject([{ severity: 'error' }]);
});

test.each([
  ['error', 'no agent "kodex"', 3, 'agent:\n  roles:\n    reviewer: kodex'],
  ['error', 'no agent "constructor"', 1, 'agent: { roles: { judge: constructor } }'],
  ['error', 'needs a "command"', 2, 'agents:\n  other: { protocol: acp }'],
  ['error', 'name of the default agent', 2, 'agents:\n  claude: { protocol: acp, command: x }'],
  ['error', 'must be one of sandbox, ask, trust, not "always"', 1, 'permissions: always'],
  ['error', 'is "localhost", which is no host', 4, 'sandbox:\n  hosts:\n    - a.com\n    - localhost'],
  ['error', '"backlog.github" must be', 2, 'backlog:\n  github: true'],
  ['warning', 'until a label is named', 2, 'backlog:\n  github: { label: }'],
  ['error', 'is no plain path', 2, 'sandbox:\n  hidden: ["*.pem"]'],
  ['error', 'not "coder"', 2, 'agent:\n  web: [coder]'],
  ['error', '"check" must be text, not a list', 1, 'check: [a, b]'],
  ['error', 'needs quotes', 3, 'allow:\n  - a\n  - echo a: b'],
  ['error', 'no-break space', 1, 'check: npm\u00A0test'],
  ['error', 'leaves the repository', 2, 'worktrees:\n  copy: [../.env]'],
  ['error', 'must be a number, not "1,5"', 2, 'limits:\n  budgetUsd: 1,5'],
  ['error', 'must be a number, not Infinity', 2, 'limits:\n  budgetUsd: .inf'],
  ['error', 'must be at least 1, not 0', 2, 'limits:\n  maxParallel: 0'],
  ['error', 'must be more than 0, not 0', 2, 'limits:\n  idleMinutes: 0'],
  ['error', 'must be at most 20160', 2, 'limits:\n  agentMinutes: 99999'],
  ['warning', 'Unknown key "budget"', 2, 'limits:\n  budget: 5'],
  ['warning', 'the name of one program', 2, 'agents:\n  open: { command: opencode acp }'],
  ['warning', 'stays with Claude Code', 2, 'agents: { a: { command: a } }\nagent: { roles: { lead: a } }'],
])('%s: %s', (severity, cause, line, text) => {
  const { value, problems } = readSettings(text, FILE);
  expect(problems).toEqual([{ file: FILE, line, severity, message: expect.stringContaining(cause) }]);
  expect(value === undefined).toBe(severity === 'error');
});
