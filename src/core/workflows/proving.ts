import type { Overlay } from '../git/overlay';
import type { CheckResult } from '../journal/events';

/** The work's own check of `head` is running, or has run. */
export interface Beside {
  head: string;
  check: Promise<CheckResult | undefined>;
}

/** This is the part of the `World` that runs a command on a part of the work. */
export interface Proofs {
  has(commit: string): Promise<boolean>;
  changed(base: string, head: string): Promise<string[]>;
  read(commit: string, path: string): Promise<string | undefined>;
  /** Returns the overlay's commit. */
  overlay(overlay: Overlay): Promise<string>;
  /** Runs the command once. It gives up and returns undefined if the check beside it is red. */
  attempt(commit: string, command: string, beside: Beside): Promise<CheckResult | undefined>;
  /** Runs the command on `without` and, if that is red, on `whole` in the same worktree. */
  confirm(without: string, whole: string, command: string): Promise<[CheckResult?, CheckResult?]>;
}
