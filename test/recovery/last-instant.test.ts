import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { PRUNE } from '../support/project';
import { audit } from './audit';
import { SCENARIOS } from './scenarios';
import { type Hold, type Trial, type TrialOptions, withTrial } from './trial';

const OPTIONS = { config: { permissions: 'trust' } };
const EVERY_POINT = Array.from({ length: 1000 }, (_, at) => at + 1);

/** Takes a run to its end, and has the person act just before the first point that `isDue` accepts. */
async function goWith(trial: Trial, isDue: (point: string) => boolean, act: () => void) {
  let acted = false;
  const atHold = ({ point }: Hold) => {
    if (acted || !isDue(point)) return;
    act();
    acted = true;
  };
  const { state } = await trial.attend(trial.go({ holds: { anywhere: EVERY_POINT, inLanding: [] } }), atHold, 2);
  expect(acted, 'the person has acted').toBe(true);
  return state;
}

test('edits do not land in a checkout that leaves the target just before git writes them', () => {
  const { unit } = SCENARIOS;
  return withTrial({ ...unit, request: { ...unit.request, dirty: 'include', land: true } }, OPTIONS, async (trial) => {
    const paths = Object.keys(unit.work);
    const isWriting = (point: string) =>
      point.startsWith('git read-tree') && existsSync(runPaths(trial.project, trial.state().id).landing);
    const before = trial.git('status', '--porcelain');
    const { id, reason } = await goWith(trial, isWriting, () => trial.git('switch', '--quiet', '--create', 'side'));
    expect(trial.git('status', '--porcelain')).toBe(before);
    expect(reason).toContain('your checkout left main meanwhile. Switch back, and land again.');

    trial.git('switch', '--quiet', 'main');
    expect((await trial.muster('land', id)).code).toBe(0);
    expect(paths.map(trial.read)).toEqual(Object.values(unit.work));
  });
});

test.for([
  ['before it is picked', /turn-1\/file/],
  ['as it is picked', /turn-2\/pick/],
] as const)('a task is not paid for if what it depends on is reset away %s', ([, moment]) =>
  withTrial(SCENARIOS.scheduler, OPTIONS, async (trial) => {
    const listed = async () => (await trial.muster('tasks', '--json')).json.tasks.map(({ status }) => status).sort();
    const reset = () => trial.git('reset', '--quiet', '--keep', trial.base);
    const { id, status } = await goWith(trial, (point) => point.includes('step.done') && moment.test(point), reset);
    expect([status, trial.calls.length, await listed()]).toEqual(['done', 1, ['active', 'backlog']]);
    expect((await trial.muster('logs', id)).text).toContain(
      `TASK_2 waits for TASK_1, whose landing was undone. Run "muster land ${id}" to bring it back.`,
    );

    expect((await trial.muster('land', id)).code).toBe(0);
    await trial.muster('run', '--skill', 'backlog', '--yes', '--land', '--dirty', 'ignore');
    expect([trial.calls.length, trial.read('TASK_2.txt'), await listed()]).toEqual([
      2,
      'TASK_1\nTASK_2\n',
      ['done', 'done'],
    ]);
  }),
);

test('a scheduler goes on with a task whose branch was checked out just as it had to move', () =>
  withTrial(SCENARIOS.scheduler, OPTIONS, async (trial) => {
    const checkOut = () => trial.git('switch', '--quiet', '--create', `muster/${trial.calls[0].run}`);
    const { id, status } = await goWith(trial, (point) => point.includes('agent.ended'), checkOut);
    expect([status, (await trial.muster('status', '--json')).json.reason]).toEqual([
      'failed',
      `muster/${trial.calls[0].run} is checked out, so Muster cannot move it. Switch to another branch. Once that is mended, go on with "muster resume ${id}".`,
    ]);
    trial.git('switch', '--quiet', 'main');
    await trial.go();
    await audit(trial);
  }));

/** Rewrites the tip of the branch that is checked out, and has git collect the commit that it was. */
function amendAndPrune({ git }: Trial) {
  git('commit', '--quiet', '--amend', '--only', '--allow-empty', '--message', 'Amended');
  git(...PRUNE);
}

test.for([
  ['as soon as the landing has read it', /^journal step.done 1\/look/],
  ['while the work is merged into it', /^git (?!update-ref)/],
] as const)('work lands on a target whose tip is amended and pruned %s', ([, moment]) => {
  const meddle: TrialOptions['meddle'] = (call, play) => {
    trial.git('commit', '--quiet', '--only', '--allow-empty', '--message', 'Mine');
    return play(call);
  };
  let trial: Trial;
  return withTrial(SCENARIOS.unit, { ...OPTIONS, meddle }, async (opened) => {
    trial = opened;
    let hasLooked = false;
    const isDue = (point: string) => {
      hasLooked ||= point.includes('1/look');
      return hasLooked && moment.test(point);
    };
    const { status, reason } = await goWith(trial, isDue, () => amendAndPrune(trial));
    expect([status, reason]).toEqual(['done', undefined]);
    expect(trial.git('log', '--format=%s', 'main').split('\n').sort()).toEqual([
      'Amended',
      expect.stringMatching(/^Merge/),
      'Start',
      'Write two files',
    ]);
    await audit(trial);
  });
});
