import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { inSeconds, medians, range, times } from './figures.mjs';
import { floorOf, independent, timePlan } from './plans.mjs';
import { agentScript, inSandbox, writeFiles } from './sandbox.mjs';

const VERSIONS = { takt: '0.39.0', 'ralphy-cli': '4.7.2' };
/** They take about 1 GB, so they are kept between runs. */
const PEERS = process.env.MUSTER_BENCH_PEERS ?? join(homedir(), '.cache', 'muster-bench-peers');
const TASKS = range(6).map((index) => `task-${index + 1}`);
const PARALLEL = 3;

function installPeers() {
  const missing = Object.entries(VERSIONS).filter(([name, version]) => {
    const manifest = join(PEERS, 'node_modules', name, 'package.json');
    return !existsSync(manifest) || JSON.parse(readFileSync(manifest, 'utf8')).version !== version;
  });
  if (missing.length === 0) return;
  const packages = missing.map(([name, version]) => `${name}@${version}`);
  console.error(`Installing ${packages.join(' and ')} in ${PEERS}`);
  mkdirSync(PEERS, { recursive: true });
  const flags = ['--prefix', PEERS, '--save-exact', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags, ...packages], { cwd: PEERS, stdio: ['ignore', 2, 2] });
}

/** Whichever way the peer looks for `claude`, it finds the scripted agent first. */
function timePeer(sandbox, name, args, env) {
  const bin = join(sandbox.dir, 'bin');
  mkdirSync(bin);
  symlinkSync(agentScript(name), join(bin, 'claude'));
  const PATH = [bin, process.env.PATH].join(delimiter);
  return sandbox.time(join(PEERS, 'node_modules', '.bin', name), args, { PATH, NO_UPDATE_NOTIFIER: '1', ...env });
}

// A step with one rule needs no further call to judge which rule holds, and a task with a slug none to name its branch.
const TAKT_WORKFLOW = `name: bench
initial_step: implement
max_steps: 4
steps:
  - name: implement
    edit: true
    instruction: BENCH-IMPLEMENT
    rules: [{ condition: Done, next: review }]
  - name: review
    edit: false
    instruction: BENCH-REVIEW
    rules: [{ condition: Approved, next: COMPLETE }]
`;

function timeTakt() {
  return inSandbox({ '.takt/workflows/bench.yaml': TAKT_WORKFLOW }, async (sandbox) => {
    const pending = { status: 'pending', created_at: new Date().toISOString(), started_at: null, completed_at: null };
    const tasks = TASKS.map((name) => ({
      name,
      slug: name,
      content: name,
      workflow: 'bench',
      worktree: true,
      ...pending,
    }));
    writeFiles(sandbox.root, { '.takt/tasks.yaml': JSON.stringify({ tasks }) });
    writeFiles(sandbox.home, { '.takt/config.yaml': `provider: claude\nlanguage: en\nconcurrency: ${PARALLEL}\n` });
    const { seconds } = await timePeer(sandbox, 'takt', ['run'], { TAKT_CLAUDE_CLI_PATH: agentScript('takt') });
    assert.deepEqual(sandbox.calls().sort(), TASKS.flatMap(() => ['implementer', 'reviewer']).sort());
    assert.equal(sandbox.git('branch', '--no-merged', 'main').split('\n').length, TASKS.length);
    return seconds;
  });
}

function timeRalphy() {
  const tasks = TASKS.map((title) => `  - title: ${title}\n    completed: false\n`);
  return inSandbox({ 'tasks.yaml': `tasks:\n${tasks.join('')}` }, async (sandbox) => {
    const args = ['--yaml', 'tasks.yaml', '--parallel', '--max-parallel', String(PARALLEL), '--no-browser'];
    const { seconds } = await timePeer(sandbox, 'ralphy', args);
    assert.equal(sandbox.calls().length, TASKS.length);
    assert.equal(sandbox.git('ls-tree', '--name-only', 'main:src').split('\n').length, TASKS.length + 1);
    return seconds;
  });
}

export async function peerRows({ runs }) {
  installPeers();
  const workload = independent(TASKS.length, PARALLEL);
  const waves = TASKS.length / PARALLEL;
  const names = ['Muster', ...Object.entries(VERSIONS).map((peer) => peer.join(' '))];
  const floors = [floorOf(workload), 2 * waves, waves];
  const seconds = await medians(runs, () => timePlan(workload), timeTakt, timeRalphy);
  // Overhead is a share of the tool's own floor, since the three do different amounts of work.
  const [own, ...others] = seconds.map((taken, index) => taken / floors[index] - 1);
  const share = own / Math.min(...others);
  const each = names.map((name, index) => {
    return `${name} ${inSeconds(seconds[index])} (${times(seconds[index] / floors[index])} ${floors[index]} s)`;
  });
  return [
    {
      work: 'The 6 tasks beside takt and ralphy-cli, each over its own floor',
      measured: `${each.join('; ')}; overhead ${times(share)} the better peer's`,
      target: "overhead 0.2× the better peer's",
      met: share <= 0.2,
    },
  ];
}
