import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { stopRun } from '../../src/core/control/steer';
import { until } from '../support/project';
import { audit } from './audit';
import { SCENARIOS } from './scenarios';
import { withTrial } from './trial';

/** A hook that waits, once, at a moment of a step's commit. Git tells it of each change of a ref. */
const waitingHook = (moment: string, reached: string) => `#!/bin/sh
read old new ref
test "$1" = ${moment} && git log -1 --format=%B "$new" 2>/dev/null | grep -q ^Muster-Step || exit 0
test -e "${reached}" && exit 0
touch "${reached}"
sleep 3
`;

test.for([
  ['before', 'prepared'],
  ['after', 'committed'],
])('a stop just %s git moves HEAD to a commit loses no edit, and the work lands once', ([, moment]) =>
  withTrial(SCENARIOS.unit, { config: { permissions: 'trust' } }, async (trial) => {
    const reached = join(trial.dir, 'reached');
    const hooks = join(trial.root, '.git', 'hooks');
    mkdirSync(hooks, { recursive: true });
    writeFileSync(join(hooks, 'reference-transaction'), waitingHook(moment, reached), { mode: 0o755 });
    const going = trial.go();
    await until(() => existsSync(reached), 'the commit');
    await stopRun(trial.project, trial.state().id);
    expect((await going).state.status).toBe('stopped');
    // A commit that is made again within the same second has the same id, and would not show.
    await sleep(1000);
    await trial.go();
    // A commit that HEAD has reached is found on resume, so then no second object may be there.
    await audit(trial, { stopped: moment === 'prepared' });
  }),
);
