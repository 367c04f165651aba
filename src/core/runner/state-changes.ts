import type { RunState } from '../journal/state';
import type { RunContext } from './context';

/** Resolves as soon as `holds` is true of the run's state. */
export function whenState(
  { state, journal }: Pick<RunContext, 'state' | 'journal'>,
  holds: (state: RunState) => boolean,
): Promise<void> {
  return new Promise((resolve) => {
    let waiting = true;
    const look = (): void => {
      waiting &&= !holds(state);
      if (!waiting) resolve();
    };
    journal.onEvent(look);
    look();
  });
}
