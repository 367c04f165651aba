import type { RunState } from '../journal/state';
import type { Run } from './run';
import type { World } from './world';

/**
 * Takes the step that decides on a turn which an earlier release did not have. It returns undefined if the journal has
 * begun `next`, the step or the nested steps that followed in that release, since its calls must not be paid for again.
 */
export function unlessPast<T>(
  run: Run,
  name: string,
  next: string,
  decide: (world: World) => T,
): Promise<T | undefined> {
  return run.step(name, (world) =>
    hasBegun(world.state, world.key.slice(0, -name.length) + next) ? undefined : decide(world),
  );
}

function hasBegun({ steps, calls }: RunState, name: string): boolean {
  return [...steps.keys(), ...calls.map(({ key }) => key)].some((key) => key === name || key.startsWith(`${name}/`));
}
