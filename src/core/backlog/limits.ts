export const BACKLOG_LIMITS = {
  /** This limits a file that holds one task. */
  taskBytes: 1024 * 1024,
  /** This limits a JSON file that holds many tasks. */
  listBytes: 32 * 1024 * 1024,
  jsonDepth: 50,
  /** This limits one folder or one JSON file. */
  tasks: 20_000,
  dependencies: 1000,
  idLength: 100,
  titleLength: 1000,
  reasonLength: 2000,
} as const;
