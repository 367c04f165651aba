export interface Range {
  base: string;
  head: string;
}

/** A proof says how a command that is green with a change fares without it. */
export interface Proof {
  /** The subject is a task's id. Outside a pipeline it is empty, and the proof covers the whole run. */
  subject: string;
  /** `none` means that there is no command, and `inconclusive` that its result could have another cause. */
  verdict: 'red-to-green' | 'always-green' | 'none' | 'inconclusive';
  why?: string;
  command?: string;
  /** These commits hold the change. The command ran on the first one's base. */
  ranges: Range[];
  /** The tests were taken from this commit. */
  head: string;
  /** These are the first of the files that were applied to the base. */
  applied: string[];
  /** The command printed this when it was red. */
  output?: string;
}
