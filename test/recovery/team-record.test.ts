import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { audit } from './audit';
import { SCENARIOS } from './scenarios';
import { type Trial, withTrial } from './trial';

const OPTIONS = { config: { permissions: 'trust' } };
/** The journal's first two lines of facts with no key are the spawns of the first two teammates. */
const SECOND_SPAWN = 'journal facts.recorded #2';

async function expectWholeTeam(trial: Trial) {
  const { state } = await trial.go();
  expect([state.status, state.reason, trial.cast()]).toEqual(['done', undefined, ['lead']]);
  expect(new Set(state.members.map(({ status }) => status))).toEqual(new Set(['done']));
  await audit(trial);
}

test('a lead is not paid for again if the disk was full as it spawned a teammate', () =>
  withTrial(SCENARIOS.legion, OPTIONS, async (trial) => {
    const { struck, state } = await trial.go({ at: SECOND_SPAWN, how: 'blip' });
    expect([struck, state.cause]).toEqual([SECOND_SPAWN, { kind: 'disk-full' }]);
    await expectWholeTeam(trial);
  }));

test('a lead is not paid for again if only its stream has the spawns and the result', () =>
  withTrial(SCENARIOS.legion, OPTIONS, async (trial) => {
    const { state } = await trial.go({ at: 'journal agent.ended #1', how: 'before' });
    const { journal } = runPaths(trial.project, state.id);
    const lines = readFileSync(journal, 'utf8').split('\n');
    const firstSpawn = lines.findIndex((line) => /"member\.changed".*"running"/.test(line));
    writeFileSync(journal, `${lines.slice(0, firstSpawn + 1).join('\n')}\n`);
    expect(trial.state().members.filter(({ startedAt }) => startedAt)).toHaveLength(1);
    await expectWholeTeam(trial);
  }));
