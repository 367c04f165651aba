/** Every descendant inherits this variable, so it finds orphans and daemons whose parent is gone. */
export const MARK_VARIABLE = 'MUSTER_MARK';

/** A living process. A zombie has no row. */
export interface ProcessRow {
  pid: number;
  parent: number;
  /** This is the session on Linux, the group on macOS, and on Windows the parent that Git Bash knows. */
  leader: number;
  /** `<boot>:<number>`, where the number grows with time. The boot is empty where the number is a date. */
  started: string;
  /** Reads a variable of the environment that the process started with, if the system shows it. */
  variable(name: string): string | undefined;
  /** macOS hides the environment of its own programs, such as `/bin/sh`. */
  hidden?: boolean;
}

/** A look at one process finds its row, finds that it has ended, or fails and finds nothing. */
export type Look = ProcessRow | 'ended' | undefined;

/** A program that lists processes and takes longer than this is stuck. */
export const LOOK_MS = 30_000;

export function valueIn(environment: string, separator: string, name: string): string | undefined {
  return environment
    .split(separator)
    .find((entry) => entry.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}
