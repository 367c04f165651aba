import assert from 'node:assert/strict';
import { join } from 'node:path';
import { range } from '../figures.mjs';
import { agentScript, writeFiles } from '../sandbox.mjs';
import { diceFor, drawAttempts } from './attempts.mjs';
import { filesOf } from './edits.mjs';
import { beforeFix, candidates, isProven, TEST_MS } from './fixes.mjs';

/** A trial is `{ commit, seed, trueTests, attempts }`. Each usable fix gives one for each round. */
export async function drawTrials(options) {
  const trials = [];
  for (const fix of candidates(options)) {
    const { commit } = fix;
    const drawn = await beforeFix(options, commit, {}, ({ passes }) =>
      range(isProven(fix, passes) ? options.rounds : 0).flatMap((round) => {
        const seed = `${options.seed} ${commit} ${round}`;
        const attempts = drawAttempts(fix, diceFor(seed), passes);
        return attempts ? { commit, seed, trueTests: filesOf(fix.tests), attempts } : [];
      }),
    );
    console.error(`${commit.slice(0, 7)}: ${drawn.length} of ${options.rounds} trials drawn`);
    trials.push(...drawn);
    if (fixesIn(trials) === options.fixes) break;
  }
  return trials;
}

export const fixesIn = (trials) => new Set(trials.map(({ commit }) => commit)).size;

/** Runs Muster on a trial, and judges what it leaves on the run's branch by the true tests. */
export function runTrial(options, { commit, seed, trueTests, attempts }) {
  const limits = { checkMinutes: TEST_MS / 60_000 };
  const settings = { check: options.test, permissions: 'trust', proof: false, attempts: attempts.length, limits };
  const files = { '.formation/config.yaml': JSON.stringify(settings) };
  return beforeFix(options, commit, files, async ({ dir, muster, calls, passes }) => {
    for (const [at, attempt] of attempts.entries()) writeFiles(join(dir, `attempt-${at + 1}`), attempt.files);
    const env = { MUSTER_AGENT_COMMAND: agentScript('attempt'), BENCH_ATTEMPTS: dir, BENCH_SEED: seed };
    const { value: run } = await muster(['run', '--skill', 'do', '--task', 'Fix the fault'], env);
    const selections = calls().filter((role) => role === 'selector').length;
    assert.equal(calls().length - selections, attempts.length, 'Each attempt takes one call.');
    return { right: passes(trueTests, run.branch), byCode: selections === 0 };
  });
}
