export const PLAN_LIMITS = {
  bytes: 2 * 1024 * 1024,
  lines: 50_000,
  /** Tasks still to do. */
  tasks: 200,
  /** In one task's `files`, `writable` or `forbidden`. */
  paths: 200,
  idLength: 40,
  /** Reported at once. */
  problems: 100,
} as const;
