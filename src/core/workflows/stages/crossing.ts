import type { Crossing } from '../../journal/attempt-facts';
import type { Attempt, Contest } from '../../journal/attempts';
import type { CheckResult, Fact } from '../../journal/events';
import type { Proofs } from '../proving';
import type { Run } from '../run';
import { takenAsGreen } from './integration';
import { doubtAbout, partsOf } from './proof-attempts';

const OUTPUT_CHARS = 4000;

/** Finds the attempts that repeat an earlier one, and runs each other green one against the tests of the rest. */
export async function crossAttempts(run: Run, contest: Contest): Promise<void> {
  const { subject } = contest;
  const repeats = await run.step('repeats', ({ proofs }) => repeatsIn(proofs, contest));
  run.record('repeated', ...repeats.map((repeat): Fact => ({ kind: 'attempt.repeated', subject, ...repeat })));

  const green = contest.attempts.filter(
    ({ number, result }) => result === 'green' && !repeats.some((repeat) => repeat.number === number),
  );
  const pairs = green.flatMap((code) => green.filter((tests) => tests !== code).map((tests) => ({ code, tests })));
  await Promise.all(
    pairs.map(async ({ code, tests }) => {
      const name = `code-${code.number}-tests-${tests.number}`;
      const crossed = await run.step(name, ({ proofs }) => cross(proofs, contest, code, tests));
      run.record(`${name}-crossed`, {
        kind: 'attempts.crossed',
        subject,
        code: code.number,
        tests: tests.number,
        ...crossed,
      });
    }),
  );
}

async function repeatsIn(proofs: Proofs, { base, attempts }: Contest): Promise<{ number: number; sameAs: number }[]> {
  const distinct: Attempt[] = [];
  const repeats = [];
  for (const attempt of attempts.filter(({ result, rejected }) => result !== 'failed' && !rejected)) {
    const alike = distinct.filter(({ result }) => result === attempt.result);
    const changes = await Promise.all(alike.map(({ head = base }) => proofs.changed(head, attempt.head ?? base)));
    const same = alike[changes.findIndex((paths) => paths.length === 0)];
    if (same) repeats.push({ number: attempt.number, sameAs: same.number });
    else distinct.push(attempt);
  }
  return repeats;
}

/**
 * Runs the command on one attempt's code, with exactly the tests of another. So a test that the first has deleted or
 * weakened is back. The other's manifests and scripts come with its tests, unless the first has changed them itself.
 */
async function cross(
  proofs: Proofs,
  { base, command = '' }: Contest,
  code: Attempt,
  tests: Attempt,
): Promise<Pick<Crossing, 'result' | 'output'>> {
  const between = { base: code.head ?? base, head: tests.head ?? base };
  const { without, harness } = await partsOf(proofs, { command, ranges: [between], head: between.head });
  const own = await proofs.changed(base, between.base);
  const paths = without.paths.filter((path) => !(harness.includes(path) && own.includes(path)));
  if (paths.length === 0) return { result: 'pass' };

  const commit = await proofs.overlay({ ...without, paths });
  // Both attempts are green, and the slower one's time says when a run has hung.
  const ms = Math.max(code.ms ?? 0, tests.ms ?? 0);
  const green = takenAsGreen(command, commit, ms);
  const once = (): Promise<CheckResult | undefined> =>
    proofs.attempt(commit, command, { head: commit, check: Promise.resolve(green) });
  const first = await once();
  // As in any check, a red counts only if it is red again.
  const ran = first?.green || first?.timedOut ? first : await once();
  if (ran?.green) return { result: 'pass' };
  const output = [ran?.output.slice(-OUTPUT_CHARS), ran?.timedOut && 'It timed out.'].filter(Boolean).join('\n');
  return { result: !ran || doubtAbout(ran, command) ? 'unclear' : 'fail', output };
}
