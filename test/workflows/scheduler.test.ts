import { describe, expect, test } from 'vitest';
import { memoryScheduler } from '../memory/backlog';
import { inTurn } from '../support/roles';

const blocked = () => ({ blocked: 'It broke' });
const textFiles = (files: object) =>
  Object.keys(files)
    .filter((path) => path.endsWith('.txt'))
    .sort();

describe('without --land', () => {
  test('tasks build on each other and await landing, which makes them done', async () => {
    const p = memoryScheduler(3);
    const { code, json } = await p.run();
    expect([code, json.result]).toEqual([0, '0 tasks done, 3 awaiting landing']);
    expect(p.started.map(({ files }) => textFiles(files))).toEqual([[], ['1.txt'], ['1.txt', '2.txt']]);
    expect(p.repo.tip('main')).toBe(p.state().spec.base);
    expect((await p.land()).ok).toBe(true);
    expect(p.statuses()).toEqual(['done', 'done', 'done']);
    expect(textFiles(p.repo.files('main'))).toEqual(['1.txt', '2.txt', '3.txt']);
  });

  test('a task starts from what the target has gained', async () => {
    const first = () => {
      p.commit({ 'mine.txt': 'mine' });
      return { written: { '1.txt': '1' } };
    };
    const p = memoryScheduler(2, { runs: { 1: first } });
    expect((await p.run()).code).toBe(0);
    expect(textFiles(p.started[1].files)).toEqual(['1.txt', 'mine.txt']);
  });

  test('tasks that change nothing are done at once, and leave no branch', async () => {
    const { json } = await memoryScheduler(2, { runs: { 1: () => ({}), 2: () => ({}) } }).run();
    expect([json.result, json.branch]).toEqual(['2 tasks done', null]);
  });
});

describe('with --land', () => {
  /** Task 1 moves the target, and so does each of the first `times` checks that its landing runs. */
  function withMovingTarget(times: number) {
    const first = () => {
      p.commit({ 'first.txt': '' });
      return { written: { '1.txt': '1' } };
    };
    const check = () => {
      if (p.ran.length <= times) p.commit({ 'second.txt': String(p.ran.length) });
      return true;
    };
    const second = () => ({ written: { '2.txt': p.statuses()[0] } });
    const p = memoryScheduler(2, { runs: { 1: first, 2: second }, config: { check: 'check' }, commands: { check } });
    return p;
  }

  test.each([1, 4])('a task lands although the target moves %i times during its landing', async (times) => {
    const p = withMovingTarget(times);
    expect((await p.run({ land: true })).json.result).toBe('2 tasks done');
    expect(p.repo.files('main')['2.txt']).toBe('done');
    expect(textFiles(p.repo.files('main'))).toEqual(['1.txt', '2.txt', 'first.txt', 'second.txt']);
  });

  test('a task that has failed to land five times waits, and lands with the next', async () => {
    const p = withMovingTarget(5);
    expect((await p.run({ land: true })).json.result).toBe('2 tasks done');
    expect(p.repo.files('main')).toMatchObject({ '1.txt': '1', '2.txt': 'awaiting-landing' });
    expect(p.report('summary.md')).toContain('Not landed: main has moved');
  });
});

describe('its config', () => {
  test('by default ends on an empty backlog', async () => {
    const { code, json } = await memoryScheduler(0).run();
    expect([code, json.branch, json.result]).toEqual([0, null, 'The backlog has no task that can be taken']);
  });

  test('sets the delay, the interval and the most tasks', async () => {
    const p = memoryScheduler(4, { schedule: { initial_delay_secs: 1.5, interval_minutes: 2, max_tasks: 3 } });
    expect((await p.run({ land: true })).json.result).toBe('3 tasks done');
    expect([p.started.map(({ at }) => at), [...p.backlog]]).toEqual([[1500, 121_500, 241_500], [4]]);
  });

  test('counts no task that someone else has claimed, and waits no interval after one', async () => {
    const p = memoryScheduler(4, { schedule: { interval_minutes: 1, max_tasks: 2 }, contested: [2] });
    await p.run();
    expect(p.started).toMatchObject([
      { task: 1, at: 0 },
      { task: 3, at: 60_000 },
    ]);
  });
});

describe('a task that is blocked', () => {
  test('is filed with its reason, lands nothing, and the next one starts', async () => {
    const p = memoryScheduler(2, { runs: { 1: () => ({ ...blocked(), written: { '1.txt': 'half' } }) } });
    const { code, json } = await p.run({ land: true });
    expect([code, json.result]).toEqual([1, '1 task done, 1 blocked (TASK_1: It broke)']);
    expect(p.filed).toEqual([{ task: 1, blocked: 'It broke' }, { task: 2 }]);
    expect(textFiles(p.repo.files('main'))).toEqual(['2.txt']);
  });

  test('may be one whose work conflicts with what a person has put on the scheduler’s branch', async () => {
    const clash = () => {
      p.commit({ '2.txt': 'mine' }, p.branch);
      return { written: { '2.txt': '2' } };
    };
    const p = memoryScheduler(3, { runs: { 2: clash } });
    expect((await p.run()).json.result).toContain("TASK_2: its work conflicts with the scheduler's branch");
    expect([p.shown('2.txt'), p.shown('3.txt')]).toEqual(['mine', '3']);
  });

  test('counts by its last attempt once a person has moved it back', async () => {
    const p = memoryScheduler(2, { runs: { 1: inTurn(blocked, { written: { '1.txt': '1' } }) } });
    await p.run({ land: true });
    p.backlog.add(1);
    const { code, json } = await p.resume();
    expect([code, json.result, p.order()]).toEqual([0, '2 tasks done', [1, 2, 1]]);
  });

  test('pauses the scheduler if it is the third in a row', async () => {
    const p = memoryScheduler(6, { runs: { 1: blocked, 3: blocked, 4: blocked, 5: blocked } });
    const { code, json } = await p.run({ land: true });
    expect([code, json.status, [...p.backlog]]).toEqual([3, 'paused', [6]]);
    expect(json.reason).toContain('3 tasks in a row');
    await p.resume();
    expect([p.order(), p.statuses()[5]]).toEqual([[1, 2, 3, 4, 5, 6], 'done']);
  });

  test('does not pause the scheduler if no task is left', async () => {
    const p = memoryScheduler(3, { runs: { 1: blocked, 2: blocked, 3: blocked } });
    expect((await p.run()).json).toMatchObject({ status: 'failed', result: expect.stringContaining('3 blocked') });
  });
});
