export const PLAN_LIMITS = {
  bytes: 2 * 1024 * 1024,
  lines: 50_000,
  /** The planner gets the whole of a plan in prose, and must still have room to read the code. */
  proseBytes: 400 * 1024,
  /** Only tasks that are still to do count. */
  tasks: 1000,
  /** This applies to each of a task's `files`, `writable` and `forbidden`. */
  paths: 200,
  idLength: 40,
  problems: 100,
} as const;
