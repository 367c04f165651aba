export const PLAN_LIMITS = {
  bytes: 2 * 1024 * 1024,
  lines: 50_000,
  /** Only tasks that are still to do count. */
  tasks: 200,
  /** This applies to each of a task's `files`, `writable` and `forbidden`. */
  paths: 200,
  idLength: 40,
  problems: 100,
} as const;
