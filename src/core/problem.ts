/** Something wrong in a file that a person wrote. A warning never keeps the file from being used. */
export interface Problem {
  /** Absolute. */
  file: string;
  /** From 1. */
  line: number;
  message: string;
  severity: 'error' | 'warning';
}

/** What a person can do about a refusal or a notice. Each surface words it with its own commands. */
export interface Remedy {
  kind:
    | 'discard'
    | 'follow'
    | 'list-runs'
    | 'list-questions'
    | 'get-sandbox'
    | 'raise-budget'
    | 'set-check'
    | 'name-base'
    | 'review-commit';
  run?: string;
  commit?: string;
}

/** Bad input or set-up: nothing was started or changed, and the message says what to do. */
export class InputError extends Error {
  constructor(
    message: string,
    readonly problems: Problem[] = [],
    readonly remedy?: Remedy,
  ) {
    super([message, ...problems.map(describeProblem)].join('\n'));
  }
}

export function describeProblem({ file, line, message, severity }: Problem): string {
  return `${file}:${line}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
}

export function errorsIn(problems: Problem[]): Problem[] {
  return problems.filter((problem) => problem.severity === 'error');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a failed system call, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** By Node's words or git's. */
export function isDiskFull(message: string): boolean {
  return /\b(ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded/.test(message);
}
