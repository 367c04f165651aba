import { SCENARIOS, type Scenario } from '../recovery/scenarios';
import { CLEAN, DONE } from '../support/roles';
import type { AgentHandler } from '../support/scripted-agent';
import type { Dice } from './dice';
import { type Change, SHARED } from './oracle';
import { addedUnder, SHARED_TEXT } from './person';

/** Each scenario in its turn, with about as many points as an undisturbed run of it passes. */
const TURNS = [
  ['unit', 70],
  ['goal', 330],
  ['scheduler', 170],
  ['squad', 140],
  ['unit', 70],
  ['council', 150],
  ['legion', 80],
  ['scheduler', 170],
  ['unit', 70],
  ['goal', 330],
  ['solo', 25],
  ['unit', 70],
] as const;

const RUN_LINE = "the run's line";
const OTHER_LINE = "the other run's line";
export const OTHER_TASK = 'Add a line of another run';

export const otherAgent: AgentHandler = async (call) => {
  await call.write(SHARED, addedUnder('other', OTHER_LINE, await call.read(SHARED)));
  return 'It is added.';
};

/** Takes the target's side of the conflict, and adds the run's line to it. */
const resolver: AgentHandler = async (call) => {
  const text = (await call.read(SHARED)).replace(/^<{7}.*\n([\s\S]*?)^={7}\n([\s\S]*?)^>{7}.*\n/gm, (_, one, two) =>
    one.includes(RUN_LINE) ? `${RUN_LINE}\n${two}` : two.includes(RUN_LINE) ? `${RUN_LINE}\n${one}` : one,
  );
  await call.write(SHARED, text);
  return DONE;
};

/** A unit's agent also adds a line to the shared file, where landing must merge three ways, and may meet a conflict. */
const unitRoles: Scenario['roles'] = (stage) => ({
  resolver,
  reviewer: () => CLEAN,
  agent: async (call) => {
    const text = await call.read(SHARED);
    if (!text.includes(RUN_LINE)) await stage.edit(call, SHARED, addedUnder('run', RUN_LINE, text));
    return SCENARIOS.unit.roles(stage).agent(call);
  },
});

/** A person who has kept an early version of a file of the run has a conflict, in which the run's last version wins. */
const restoring = (work: Scenario['work']): Record<string, AgentHandler> => ({
  resolver: async (call) => {
    for (const [path, text] of Object.entries(work)) await call.write(path, text);
    return DONE;
  },
  reviewer: () => CLEAN,
});

/** The run that a seed stands for, and the changes that should come of it. */
export function settingOf(seed: number, dice: Dice) {
  const [name, points] = TURNS[seed % TURNS.length];
  const { request, files, roles, work, reports } = SCENARIOS[name];
  const writes = Object.keys(work).length > 0;
  const land = writes && dice.oneIn('--land', 2);
  const dirty = writes && dice.oneIn('--dirty include', 4) ? 'include' : 'ignore';
  const scenario: Scenario = {
    request: { ...request, land, dirty },
    files: { ...files, [SHARED]: SHARED_TEXT },
    roles: name === 'unit' ? unitRoles : (stage) => ({ ...restoring(work), ...roles(stage) }),
    work,
    reports,
  };
  const change = (parts: Pick<Change, 'name' | 'files' | 'line'>): Change => ({
    asked: false,
    asEdits: false,
    ...parts,
  });
  const tasks = name === 'scheduler' ? Object.keys(work).map((path) => path.replace('.txt', '')) : [];
  const own =
    name === 'scheduler'
      ? tasks.map((task) => change({ name: task, files: { [`${task}.txt`]: work[`${task}.txt`] } }))
      : [change({ name: 'the run', files: work, line: name === 'unit' ? RUN_LINE : undefined })];
  const other = change({ name: 'the other run', files: {}, line: OTHER_LINE });
  return {
    name,
    title: [name, land && '--land', dirty === 'include' && '--dirty include'].filter(Boolean).join(' '),
    points,
    scenario,
    tasks,
    changes: writes ? own : [],
    others: writes && dice.oneIn('another run', 3) ? [other] : [],
    // The sandbox starts a Node process for each command, and has no part in what the soak judges.
    permissions: dice.oneIn('sandbox', 8) ? 'sandbox' : 'trust',
  };
}
