// These facts tell of several attempts at one subject: a task's id, or empty for a unit. Attempts count from 1.

/** `untested` means that there is no command to run, and `failed` that the agent did not finish. */
export type AttemptResult = 'green' | 'red' | 'untested' | 'failed';

/** An attempt came to this before any review or fix. */
export interface AttemptEnd {
  number: number;
  result: AttemptResult;
  /** An attempt that committed nothing has no head. */
  head?: string;
  report?: string;
  /** This is what is red, or why the agent did not finish. */
  reason?: string;
  /** Its commit was rejected, so its edits are only in its worktree. */
  rejected?: boolean;
  /** Its tests took this long. */
  ms?: number;
}

/** The code of one attempt was run with the tests of another. A red that could have another cause is `unclear`. */
export interface Crossing {
  code: number;
  tests: number;
  result: 'pass' | 'fail' | 'unclear';
  /** The command printed this when it was red. */
  output?: string;
}

export interface Comparison {
  between: [number, number];
  winner: number;
  why: string;
  /** Where the selector gave no answer, the earlier attempt wins by `order`. */
  by: 'selector' | 'order';
}

export interface AttemptChoice {
  number: number;
  by: 'tests' | 'person' | Comparison['by'];
  why: string;
}

export type AttemptFact = { subject: string } & (
  | {
      kind: 'attempts.started';
      /** Every attempt builds on this commit. */
      base: string;
      command?: string;
      attempts: { number: number; agent: string; model?: string }[];
    }
  | ({ kind: 'attempt.ended' } & AttemptEnd)
  /** The attempt's files are those of an earlier one. */
  | { kind: 'attempt.repeated'; number: number; sameAs: number }
  | ({ kind: 'attempts.crossed' } & Crossing)
  | ({ kind: 'attempts.compared' } & Comparison)
  /** From here on, `base..head` is the subject's work. */
  | ({ kind: 'attempt.chosen'; base: string; head?: string } & AttemptChoice)
  /** The attempt had its turn, and did not get through its review and fixes. `base..head` is how far it got. */
  | { kind: 'attempt.blocked'; number: number; reason: string; base: string; head: string }
);
