import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';

test('undoes one task, and names those that depend on it', async () => {
  const p = memoryPipeline({ T1: {}, T2: { depends: 'T1' }, T3: { depends: 'T2' }, T4: {} });
  await p.runPlan();
  expect(await p.revert('T1')).toEqual({ ok: true, message: expect.stringContaining('depend on it: T2, T3.') });
  expect([p.changed(), p.state().status]).toEqual([['T2.txt', 'T3.txt', 'T4.txt'], 'done']);
  expect(p.report('progress.md')).toMatch(/^T1: reverted to \w{7}$/m);
});

test('is refused where the branch would be red without the task', async () => {
  const p = memoryPipeline({ T1: {}, T2: { depends: 'T1', verify: 'test -f T1.txt' } });
  await p.runPlan();
  expect(await p.revert('T1')).toEqual({ ok: false, message: expect.stringContaining('Without it') });
  expect([p.changed(), p.state().status]).toEqual([['T1.txt', 'T2.txt'], 'done']);
});
