import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate, until } from '../support/project';
import { DONE, inTurn, writing } from '../support/roles';
import { startCluster, type TestWorker, workerAt } from './cluster';

const MINUTE = 60_000;

test.each([
  ['frozen', 'freeze', 'thaw'],
  ['cut off', 'cut', 'plugIn'],
] as const)(
  'a worker that is %s is replaced within a minute, and its late result is ignored',
  async (_, lose, regain) => {
    let lost: TestWorker;
    let [lostAt, takenAt] = [0, 0];
    const late = gate();
    const { p, workers, startPlan } = await startCluster(
      [1, 1],
      { T1: {}, T2: { depends: 'T1' } },
      {
        implementer: inTurn(
          async (call) => {
            await until(() => p.state().calls.length > 0);
            lost = workerAt(workers, call.cwd);
            lost[lose]();
            lostAt = Date.now();
            writeFileSync(join(call.cwd, 'T1.txt'), 'late');
            return DONE;
          },
          async (call) => {
            takenAt = Date.now();
            await late.opened;
            return writing({ 'T1.txt': 'in time' })(call);
          },
          writing({ 'T2.txt': 'x' }),
        ),
      },
    );
    const running = startPlan();
    await until(() => takenAt, 'another worker', 2 * MINUTE);
    expect(takenAt - lostAt).toBeLessThan(MINUTE);
    lost[regain]();
    await until(() => /(Ended|Gave up) T1 implementer/.test(lost.output.text), 'the late result');
    // The worker that is back does the rest alone.
    late.open();
    await until(() => p.state().calls[1].status !== 'running');
    await workers.find((worker) => worker !== lost).shutDown();

    const { code, text } = await running.ended;
    expect(code, text).toBe(0);
    expect(p.shown('T1.txt')).toBe('in time');
    expect(p.state().calls.at(-1).worker).toBe(lost.name);
  },
);
