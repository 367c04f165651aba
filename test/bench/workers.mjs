import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startQueue, startWorker } from '../workers/loopback.mjs';
import { inSeconds, range, times } from './figures.mjs';
import { floorOf, independent, inPlannedSandbox, runPlan, settingsWith } from './plans.mjs';

const SLOTS = 5;
/** All workers share this machine's cores. With shorter calls, 20 slots would measure those and not the queue. */
const CALL_SECONDS = 6;
const MOST = 1.25;

/** Each runs once, since the three take five minutes. */
export async function workerRows() {
  const rows = [];
  for (const workers of [1, 2, 4]) {
    const workload = independent(60, workers * SLOTS);
    const [seconds, floor] = [await timeOnWorkers(workload, workers), floorOf(workload) * CALL_SECONDS];
    rows.push({
      work: `60 tasks on ${workers} × ${SLOTS} slots, at ${CALL_SECONDS} s a call`,
      measured: `${inSeconds(seconds)}, ${times(seconds / floor)} the floor of ${floor} s`,
      target: `${MOST}× the floor`,
      met: seconds / floor <= MOST,
    });
  }
  return rows;
}

function timeOnWorkers(workload, workers) {
  const settings = `${settingsWith('trust')}workers: true\nlimits: { maxAgents: ${workload.parallel} }\n`;
  return inPlannedSandbox(workload, { '.formation/config.yaml': settings }, async (sandbox) => {
    const queue = await startQueue(sandbox.dir);
    const env = { ...sandbox.env, MUSTER_QUEUE: queue.url, BENCH_SECONDS: `${CALL_SECONDS}` };
    const stops = [];
    try {
      for (const at of range(workers)) stops.push(await startWorker(join(sandbox.dir, `worker-${at}`), SLOTS, env));
      // An agent that ran at home would have no place to note its call.
      const { seconds } = await runPlan(sandbox, workload, { MUSTER_QUEUE: queue.url, BENCH_CALLS: '/dev/null' });
      assert.equal(sandbox.calls().length, 2 * workload.tasks.length + 1);
      return seconds;
    } finally {
      await Promise.all(stops.map((stop) => stop()));
      await queue.stop();
    }
  });
}
