import assert from 'node:assert/strict';
import { range } from './figures.mjs';
import { inSandbox } from './sandbox.mjs';

// A workload is `{ tasks, parallel }`, where a task is `{ id, depends }` and comes after those that it depends on.

export function independent(count, parallel, from = 0) {
  return { parallel, tasks: range(count).map((index) => ({ id: `T${from + index + 1}`, depends: [] })) };
}

/** The longest chain comes last in the plan, so taking tasks in the plan's order would miss the floor. */
export function chains(lengths, parallel) {
  const tasks = [];
  for (const link of lengths.flatMap(range)) {
    tasks.push({ id: `T${tasks.length + 1}`, depends: link === 0 ? [] : [`T${tasks.length}`] });
  }
  return { parallel, tasks };
}

/** The seconds that no order of the calls can beat: two for each task, and one for the final review. */
export function floorOf({ tasks, parallel }) {
  const ends = new Map();
  for (const { id, depends } of tasks) ends.set(id, 2 + Math.max(0, ...depends.map((other) => ends.get(other))));
  return Math.max(...ends.values(), Math.ceil((2 * tasks.length) / parallel)) + 1;
}

export function planOf({ tasks, verifySeconds }) {
  const section = ({ id, depends }) => `### ${id}: Write the file of ${id}
- accept: src/${id}.txt holds the task's id
- verify: ${verifySeconds ? `sleep ${verifySeconds} && ` : ''}test -s src/${id}.txt
- writable: src/${id}.txt
- depends: ${depends.join(', ') || '-'}
`;
  return `# Write ${tasks.length} files\n\n${tasks.map(section).join('\n')}`;
}

export const settingsWith = (permissions) => `check: test -s README.md\npermissions: ${permissions}\n`;

export function inPlannedSandbox(workload, files, use) {
  return inSandbox({ 'plan.md': planOf(workload), '.formation/config.yaml': settingsWith('trust'), ...files }, use);
}

/** Runs the plan, and proves that every task's work is on the run's branch. */
export async function runPlan(sandbox, { tasks, parallel, file = 'plan.md' }, env) {
  const args = ['run', '--plan', file, '--yes', '--max-parallel', String(parallel)];
  const { seconds, value } = await sandbox.muster(args, env);
  const written = sandbox.git('diff', '--name-only', 'main', value.branch).split('\n');
  assert.deepEqual(written.sort(), tasks.map(({ id }) => `src/${id}.txt`).sort());
  return { seconds, run: value };
}

export function timePlan(workload, files = {}) {
  return inPlannedSandbox(workload, files, async (sandbox) => (await runPlan(sandbox, workload)).seconds);
}
