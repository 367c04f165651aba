import { inSeconds, median, range, times } from './figures.mjs';
import { independent, inPlannedSandbox, planOf, runPlan } from './plans.mjs';

const SETTINGS = `check: sleep 3 && test -d node_modules
worktrees:
  setup: sleep 3 && mkdir -p node_modules && touch node_modules/installed
`;

/** Two waves of an agent, a verify and a reviewer, then the check. The first run also sets up and checks its base. */
const [FIRST_FLOOR, SECOND_FLOOR] = [14, 8];

/** Runs one plan, lands it, and runs another, with every setting but the two commands at its default. */
function twoRuns() {
  const [first, second] = [0, 6].map((from) => ({ ...independent(6, 3, from), verifySeconds: 0.5 }));
  const files = { '.formation/config.yaml': SETTINGS, '.gitignore': 'node_modules\n', 'second.md': planOf(second) };
  return inPlannedSandbox(first, files, async (sandbox) => {
    const before = await runPlan(sandbox, first);
    await sandbox.muster(['land']);
    const after = await runPlan(sandbox, { ...second, file: 'second.md' });
    return [before.seconds, after.seconds];
  });
}

export async function slowProjectRows({ runs }) {
  const samples = [];
  for (const _ of range(runs)) samples.push(await twoRuns());
  return [
    ['6 tasks with a set-up and a check of 3 s: the first run', FIRST_FLOOR, 1.2],
    ['The next run, after landing the first', SECOND_FLOOR, 1.35],
  ].map(([work, floor, most], index) => {
    const seconds = median(samples.map((sample) => sample[index]));
    const measured = `${inSeconds(seconds)}, ${times(seconds / floor)} the floor of ${floor} s`;
    return { work, measured, target: `${most}× the floor`, met: seconds / floor <= most };
  });
}
