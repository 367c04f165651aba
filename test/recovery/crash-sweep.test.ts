import { describe, expect, test } from 'vitest';
import { ASKING } from '../support/project';
import { SCENARIOS, type Scenario } from './scenarios';
import { SWEEP_TIMEOUT_MS, sweep } from './sweep';
import type { Sabotage } from './trial';

const RECORDS_OF_EFFECTS =
  /^file backlog|^journal (agent\.ended|workspace\.leased|run\.|facts\.recorded #|.*\/(commit|trial-1|claim|advance|file) )/;

// test/workflows/replay.test.ts kills before every line of the journal too, in memory.
function killAtEach(scenario: Scenario, pattern: RegExp, how: Sabotage['how']) {
  return sweep(
    scenario,
    (points) => points.filter((point) => pattern.test(point)).map((at) => ({ at, how })),
    async (trial, { state }) => {
      // Killed after its last line, a run has nothing left to resume.
      if (state.status !== 'done') {
        expect(state.status).toBe('interrupted');
        await trial.go();
      }
      const cents = trial.calls.filter(({ finished }) => finished).length;
      expect(trial.state().costUsd, 'the cost').toBeCloseTo(cents / 100);
    },
    // The sandbox would double the time of these hundreds of runs. The soak and the other sweeps have it on.
    { config: ASKING },
  );
}

describe('a run that is killed and resumed loses nothing and pays for nothing twice', {
  timeout: SWEEP_TIMEOUT_MS,
}, () => {
  test.each(['before', 'during', 'after'] as const)('a pipeline, %s each journal append', async (how) => {
    const { chosen, result } = await killAtEach(SCENARIOS.pipeline, /^journal /, how);
    expect(chosen.length).toBeGreaterThan(50);
    expect(result.commits.split('\n')).toEqual(['Fix F1: Make T1', 'Make T1', 'Make T2', 'Merge', 'Start']);
    expect(result.parts).toContain('final-reviewer');
  });

  test('a pipeline, after each git effect', async () => {
    const { chosen } = await killAtEach(SCENARIOS.pipeline, /^git /, 'after');
    expect(chosen.map(({ at }) => at)).toEqual(
      expect.arrayContaining(['git worktree #2', 'git commit #3', 'git merge #3', 'git update-ref #6']),
    );
  });

  test('a pipeline, while it writes its plan and first reports', async () => {
    expect((await killAtEach(SCENARIOS.pipeline, /^file report #[1-4]$/, 'during')).chosen).toHaveLength(4);
  });

  test.each(['squad', 'scheduler'] as const)('a %s, between each effect and its record', async (name) => {
    const { chosen } = await killAtEach(SCENARIOS[name], RECORDS_OF_EFFECTS, 'before');
    const points = chosen.map(({ at }) => at).join('\n');
    for (const record of ['agent.ended', '/commit ', '/trial-1 ', 'run.ended']) expect(points).toContain(record);
  });

  test.each([
    ['pipeline', /^git (checkout|merge) /],
    ['squad', /^git (checkout|merge) /],
    ['scheduler', /^git (commit|merge) /],
  ] as const)('a %s, by a power cut that drops what was not synced', async (name, points) => {
    expect((await killAtEach(SCENARIOS[name], points, 'power-cut')).chosen.length).toBeGreaterThan(3);
  });
});
