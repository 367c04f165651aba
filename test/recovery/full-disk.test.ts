import { describe, expect, test } from 'vitest';
import { SCENARIOS, type Scenario } from './scenarios';
import { SWEEP_TIMEOUT_MS, sweep } from './sweep';
import type { Sabotage } from './trial';

/** The first write of each kind, and each of those where the stakes differ from one to the next. */
function oneOfEachKind(points: string[]) {
  const kindOf = (point: string) =>
    /^(git merge|file result|file ignore) #[123]$/.test(point) ? point : point.split(' ', 2).join(' ');
  return points.filter((point, index) => points.findIndex((other) => kindOf(other) === kindOf(point)) === index);
}

async function fillAt(scenario: Scenario, pattern: RegExp, how: Sabotage['how']) {
  const { chosen } = await sweep(
    scenario,
    (points) => oneOfEachKind(points.filter((point) => pattern.test(point))).map((at) => ({ at, how })),
    async (trial, { state }) => {
      if (state.status !== 'done') await trial.go();
      const blamed = trial.state().calls.filter(({ status }) => status === 'failed');
      expect(
        blamed.map(({ name }) => name),
        'agents that were blamed for the disk',
      ).toEqual([]);
    },
    { config: { worktrees: { setup: 'true' } } },
  );
  return chosen.map(({ at }) => String(at).split(' ')[1]);
}

describe.each([
  ['full', 'stays full'],
  ['blip', 'has room again at once'],
] as const)('one resume finishes a run whose disk was full (%s: it %s)', { timeout: SWEEP_TIMEOUT_MS }, (how) => {
  test('at each kind of write of a pipeline', async () => {
    expect(await fillAt(SCENARIOS.pipeline, /^(journal|git|file (?!other))/, how)).toEqual(
      expect.arrayContaining(['agent.ended', 'result', 'attachment', 'lock', 'readiness', 'report', 'commit', 'merge']),
    );
  });

  test('at a write to the backlog', async () => {
    expect(await fillAt(SCENARIOS.scheduler, /^file (claim|backlog)|run\.created/, how)).toHaveLength(3);
  });

  test("in a scheduler's task, which is not blocked for it", async () => {
    expect(await fillAt(SCENARIOS.scheduler, /^file stream|^git commit/, how)).toEqual(['stream', 'commit']);
  });
});
