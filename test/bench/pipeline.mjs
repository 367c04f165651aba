import { join } from 'node:path';
import { inMs, inSeconds, medians, range, times } from './figures.mjs';
import { chains, floorOf, independent, inPlannedSandbox, runPlan, settingsWith, timePlan } from './plans.mjs';
import { linesOf } from './sandbox.mjs';

function overFloor(work, workload, most) {
  return async ({ runs }) => {
    const [seconds] = await medians(runs, () => timePlan(workload));
    const floor = floorOf(workload);
    const measured = `${inSeconds(seconds)}, ${times(seconds / floor)} the floor of ${floor} s`;
    return [{ work, measured, target: `${most}× the floor`, met: seconds / floor <= most }];
  };
}

export const sixRows = overFloor('6 independent tasks, 3 at a time', independent(6, 3), 1.25);
export const sixtyRows = overFloor('60 independent tasks, 5 at a time', independent(60, 5), 1.15);
export const graphRows = overFloor('20 tasks in chains, 5 at a time', chains([1, 1, 1, 2, 3, 3, 4, 5], 5), 1.15);

/** One task at a time, so that each confined command is on the path. */
export async function sandboxRows({ runs }) {
  const workload = independent(6, 1);
  const under = (settings) => () => timePlan(workload, { '.formation/config.yaml': settings });
  const [plain, proven, boxed] = await medians(
    runs,
    under(`${settingsWith('trust')}proof: false\n`),
    under(settingsWith('trust')),
    under(settingsWith('sandbox')),
  );
  const [proof, sandbox] = [proven - plain, boxed - proven].map((seconds) => seconds / workload.tasks.length);
  return [
    {
      work: 'What the proof and the sandbox add to each of 6 tasks, one at a time',
      measured: `proof ${inMs(proof)}, sandbox ${inMs(sandbox)}, together ${inMs(proof + sandbox)}`,
      target: 'under 0.5 s together',
      met: proof + sandbox < 0.5,
    },
  ];
}

/** Counts, which unlike times need no median. */
export async function largeRepositoryRows() {
  const workload = independent(60, 5);
  const files = Object.fromEntries(range(50_000).map((index) => [`lib/${index % 500}/${index}.txt`, `${index}\n`]));
  files['.formation/config.yaml'] = `${settingsWith('trust')}worktrees:\n  setup: pwd >> "$BENCH_SETUPS"\n`;
  return inPlannedSandbox(workload, files, async (sandbox) => {
    const [trace, setups] = ['trace', 'setups'].map((name) => join(sandbox.dir, name));
    const { seconds } = await runPlan(sandbox, workload, { GIT_TRACE: trace, BENCH_SETUPS: setups });
    const counts = [linesOf(trace).filter((line) => line.includes('built-in: git worktree add')), linesOf(setups)];
    const [checkouts, commands] = counts.map((lines) => lines.length);
    // A task holds its worktree while it waits for a reviewer or the merge queue, and the queue has its own.
    const most = 2 * workload.parallel + 2;
    return [
      {
        work: 'The 60 tasks in a repository of 50,000 files',
        measured: `${checkouts} checkouts and ${commands} set-up commands, in ${inSeconds(seconds)}`,
        target: `${most} of each: twice the parallel limit, and two`,
        met: [checkouts, commands].every((count) => count > 0 && count <= most),
      },
    ];
  });
}
