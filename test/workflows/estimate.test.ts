import { expect, test } from 'vitest';
import { estimateText } from '../../src/core/reports/estimate';
import { memoryPipeline } from '../memory/project';
import { DONE } from '../support/roles';

/** Each call in memory costs a cent. */
async function runOf(id: string, tasks: object, roles = {}) {
  const p = memoryPipeline(tasks, roles);
  await p.runGoal({ yes: true });
  return { ...p.state(), id };
}

test('an estimate is the median cost of a task in finished, priced runs, without their planning', async () => {
  const [run, one, two, failed] = await Promise.all([
    runOf('now', { T1: {}, T2: {}, T3: {}, T4: {} }),
    runOf('two cents a task', { T1: {} }),
    runOf('two and a half', { T1: {}, T2: {} }),
    runOf('failed', { T1: { verify: 'false' } }, { fixer: () => DONE }),
  ]);
  const dear = { ...one, calls: one.calls.map((call) => ({ ...call, costUsd: 1 })) };
  const unpriced = {
    ...one,
    calls: one.calls.map((call) => (call.role === 'reviewer' ? { ...call, costUsd: undefined } : call)),
  };
  const tasks = run.tasks.map(({ planned }) => planned);

  expect(estimateText(run, tasks, [run, failed, unpriced])).toBeUndefined();
  expect(estimateText(run, tasks, [dear, one, failed, two])).toBe(
    'about $0.10 ($0.08 to $8.00), going by 3 earlier runs here',
  );
});
