import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inMs, medians, range, times } from './figures.mjs';
import { independent, inPlannedSandbox, runPlan } from './plans.mjs';
import { CLI, writeFiles } from './sandbox.mjs';

/** These commands take milliseconds, so each is run this many times as often. */
const REPEATS = 5;

/** A repository in which the 6 tasks have run. */
function afterRun(use) {
  const workload = independent(6, 3);
  return inPlannedSandbox(workload, {}, async (sandbox) => use(sandbox, (await runPlan(sandbox, workload)).run));
}

function timeNode(sandbox, ...args) {
  return async () => (await sandbox.time(process.execPath, args)).seconds;
}

export function statusRows({ runs }) {
  return afterRun(async (sandbox) => {
    const [status, bare] = await medians(
      runs * REPEATS,
      timeNode(sandbox, CLI, 'status'),
      timeNode(sandbox, '-e', '0'),
    );
    const measured = `${inMs(status)}, ${times(status / bare)} the ${inMs(bare)} of \`node -e 0\``;
    return [{ work: '`muster status`', measured, target: '3×', met: status <= 3 * bare }];
  });
}

/** Fills the repository up to `size` copies of the run, and five times as many backlog tasks. */
function grow({ root }, run, size) {
  const runsDir = join(root, '.git', 'muster', 'runs');
  const journal = readFileSync(join(runsDir, run.id, 'journal.jsonl'), 'utf8');
  for (const index of range(size - 1)) {
    const id = `${new Date(Date.UTC(2025, 0, 1, index)).toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 15)}-0000`;
    writeFiles(runsDir, { [`${id}/journal.jsonl`]: journal.replaceAll(run.id, id) });
  }
  for (const index of range(5 * size)) {
    const task = `id: TASK_${index + 1}\ntitle: Task number ${index + 1}\npriority: P${index % 4}\n`;
    const depends = index % 3 === 2 ? `dependencies: [TASK_${index}]\n` : '';
    writeFiles(root, { [`.collaboration/tasks/backlog/TASK_${index + 1}_bench.yaml`]: task + depends });
  }
}

export function historyRows({ runs }) {
  return afterRun(async (sandbox, run) => {
    const seconds = [];
    for (const size of [100, 1000]) {
      grow(sandbox, run, size);
      assert.equal((await sandbox.muster(['runs'])).value.runs.length, size);
      assert.equal((await sandbox.muster(['tasks'])).value.tasks.length, 5 * size);
      seconds.push(await medians(runs, timeNode(sandbox, CLI, 'runs'), timeNode(sandbox, CLI, 'tasks')));
    }
    return ['`muster runs` with 1,000 past runs', '`muster tasks` with 5,000 backlog tasks'].map((work, index) => {
      const [tenth, whole] = seconds.map((pair) => pair[index]);
      const measured = `${inMs(whole)}, ${times(whole / tenth)} the ${inMs(tenth)} at a tenth of the size`;
      return { work, measured, target: '10×', met: whole <= 10 * tenth };
    });
  });
}
