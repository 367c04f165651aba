import type { Entrant, Settings } from './settings';

// A run keeps the `attempts` that it started with, even when its settings are read again. So a workflow may ask for
// them outside a step.

/** Each green attempt is run against every other's tests, so the commands grow with the square of this. */
export const MAX_ATTEMPTS = 10;

type Attempts = Settings['attempts'];

/** A task's own key beats the run's setting. */
export function attemptCount(
  { attempts }: Pick<Settings, 'attempts'>,
  task?: { attempts?: number; readonly: boolean },
): number {
  return task?.readonly ? 1 : (task?.attempts ?? (typeof attempts === 'number' ? attempts : attempts.length));
}

/** Where there are more attempts than the list has entries, it starts again from its first. */
export function entrantOf(attempts: Attempts, number: number): Entrant {
  return (typeof attempts !== 'number' && attempts[(number - 1) % attempts.length]) || {};
}

/** Returns the setting as `--attempts` changes it. */
export function withCount(attempts: Attempts, count: number): Attempts {
  if (typeof attempts === 'number' || count === 1) return count;
  return Array.from({ length: count }, (_, index) => entrantOf(attempts, index + 1));
}
