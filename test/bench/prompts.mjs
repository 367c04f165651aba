import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { independent, inPlannedSandbox, planOf } from './plans.mjs';
import { linesOf, PROJECT } from './sandbox.mjs';

const MOST_BYTES = 10_000;

/** Takes a goal through a plan of three tasks in a copy of this repository, and weighs what Muster sends each role. */
export async function promptRows() {
  const workload = independent(3, 3);
  const paths = execFileSync('git', ['ls-files', '-z'], { cwd: PROJECT, encoding: 'utf8' }).split('\0').filter(Boolean);
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(PROJECT, path))]));
  const sizes = await inPlannedSandbox(workload, files, async (sandbox) => {
    const BENCH_PROMPTS = join(sandbox.dir, 'prompts');
    const BENCH_PLAN = JSON.stringify(planOf(workload));
    await sandbox.muster(['run', 'Write three files', '--skill', 'ship', '--yes'], { BENCH_PROMPTS, BENCH_PLAN });
    return linesOf(BENCH_PROMPTS).map((line) => line.split(/ +/));
  });
  const largest = [...new Set(sizes.map(([role]) => role))].map((role) => [
    role,
    Math.max(...sizes.filter(([name]) => name === role).map(([, bytes]) => Number(bytes))),
  ]);
  return [
    {
      work: `Bytes that Muster sends each role, in a project of ${paths.length} files`,
      measured: largest.map((pair) => pair.join(' ')).join(', '),
      target: `under ${MOST_BYTES} each`,
      met: largest.length > 0 && largest.every(([, bytes]) => bytes < MOST_BYTES),
    },
  ];
}
