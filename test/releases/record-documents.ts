// make.mjs runs this file in a checkout of the release. It stores settings, skills, tasks and plans together with what
// the release read from them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { moveTask } from '../../src/core/backlog/edits';
import { listSkills } from '../../src/core/skills/catalog';
import { FORMATIONS } from '../../src/core/skills/skill';
import { copySkill, createSkill } from '../../src/core/skills/templates';
import { makeProject, type TestProject } from '../support/project';
import { GOOD_ROLES, planOf } from '../support/roles';
import { BUILT_IN_SKILLS, readDocuments } from './documents';
import { filesIn, pack } from './fixture';

const PLAN = planOf({
  T1: { readonly: true },
  T2: { depends: 'T1', writable: 'src/**, docs/{a,b}.md', forbidden: 'src/generated/**', budget: 40 },
  T3: { depends: 'T1, T2', files: 'T3.txt' },
});

const EVERY_SETTING = `# A person wrote this file.
agent:
  command: ./tools/claude
  models: { planner: opus, escalation: opus }
  roles: { reviewer: second }
agents:
  second:
    protocol: acp
    command: [opencode, acp]
    args: [--log-level, ERROR]
    env: { NO_COLOR: "1" }
permissions: trust
allow:
  - make lint # This comment stays.
worktrees:
  root: ../worktrees
  copy: [.env]
limits:
  maxParallel: 3
  maxAgents: 6
  maxChecks: 1
  agentMinutes: 45
  idleMinutes: 5
  checkMinutes: 20
  runMinutes: 240
  budgetUsd: 12.5
  waitOutUsageLimit: false
backlog:
  taskMasterTag: next
`;

const NPM_PROJECT = {
  'package.json': '{ "scripts": { "test": "node --test", "lint": "eslint ." } }\n',
  'package-lock.json': '{}\n',
};

async function succeed(p: TestProject, ...args: string[]) {
  const { code, text, json } = await p.muster(...args, '--json');
  expect(code, text).toBe(0);
  return json;
}

function store(p: TestProject, name: string) {
  const read = readDocuments(p.root);
  expect([read.settings, ...read.skills, read.backlog, read.plan].flatMap(({ problems }) => problems)).toEqual([]);
  const paths = filesIn(p.dir).filter((path) => /^repo\/(?!\.git\/|\.formation\/(logs|reports)\/)/.test(path));
  const fixture = pack({ dir: p.dir, agent: p.env.MUSTER_AGENT_COMMAND }, read, paths);
  writeFileSync(join(process.env.RELEASE_FOLDER, 'documents', `${name}.txt`), fixture);
}

test('written-by-muster', async () => {
  const p = await makeProject({ files: NPM_PROJECT, agent: { ...GOOD_ROLES, planner: () => ({ plan: PLAN }) } });
  await p.muster('run', '--skill', 'ship', '--task', 'Make it so');
  p.write({ 'plan.md': p.report('plan.md') });
  await succeed(p, 'init', '--yes');
  for (const skill of listSkills(p.root, BUILT_IN_SKILLS)) copySkill(p.root, skill);
  for (const formation of FORMATIONS) createSkill(p.root, formation, `my-${formation}`);

  const add = async (...args: string[]) => (await succeed(p, 'tasks', 'add', ...args)).id;
  const [done, active, blocked] = [await add('Set it up'), await add('Build it'), await add('Ask: "why?" # 日本語')];
  await add('Ship it', '--priority', 'P0', '--depends', `${done},${active}`);
  await succeed(p, 'tasks', 'move', done, 'done');
  await succeed(p, 'tasks', 'move', active, 'active');
  await moveTask(p.root, blocked, 'blocked', { reason: 'The check is red:\n  1 test failed' });
  store(p, 'written-by-muster');
});

test('edited-by-muster', async () => {
  const tasks = [
    { id: 1, title: 'Parse it', description: 'Read the file.', status: 'pending', priority: 'high' },
    { id: 2, title: 'Print it', status: 'pending', dependencies: [1] },
  ];
  const p = await makeProject({
    agent: GOOD_ROLES,
    files: {
      ...NPM_PROJECT,
      'plan.md': PLAN,
      '.formation/config.yaml': EVERY_SETTING,
      '.taskmaster/tasks/tasks.json': JSON.stringify({ next: { tasks } }, null, 2),
      'backlog/tasks/task-7 - Index-it.md': '---\nid: task-7\ntitle: Index it\nstatus: To Do\n---\n\nBy name.\n',
      '.collaboration/tasks/backlog/TASK_9_tester.yaml': '# Mine.\nid: TASK_9\ntitle: Time it\nnotes: [one, two]\n',
    },
  });
  await succeed(p, 'init', '--yes');
  for (const { id, title } of (await succeed(p, 'tasks')).tasks) {
    if (title !== 'Print it') await succeed(p, 'tasks', 'move', id, title === 'Parse it' ? 'done' : 'active');
  }
  store(p, 'edited-by-muster');
});
