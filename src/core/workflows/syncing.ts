import type { Cause, NewFinding, Origin } from '../journal/events';
import type { Finding } from '../journal/state';

/** GitHub or git said no. Nothing is lost, and the next sync goes on from there. */
export interface Refused {
  refusal: string;
  cause?: Cause;
}

/** Someone who may start work has asked for this, or a check has failed. */
export interface Request extends Pick<NewFinding, 'problem' | 'file' | 'line' | 'commit'> {
  from: Origin;
}

export interface Feedback {
  /** The run has no finding for these yet. */
  requests: Request[];
  /** These open findings have been settled on GitHub. */
  settled: { id: string; why: string }[];
  /** These say what was left alone, and why. */
  notes: string[];
}

export type Fetched =
  | { state: 'merged' | 'closed' }
  | {
      state: 'open';
      /** The pull request's branch has this name and this tip. */
      branch: string;
      tip: string;
      /** The run's branch has the tip already. */
      isKnown: boolean;
      /** The run's branch can be pushed as it is. */
      isAhead: boolean;
    };

/** The run's pull request. Each method is safe to repeat. */
export interface PullRequest {
  /** Commits that a stranger wrote are refused where they would run unconfined, unless `trusted` is the tip. */
  fetch(trusted?: string): Promise<Fetched | Refused>;
  /** Checks count only if they ran on `tip`. */
  read(tip: string): Promise<Feedback | Refused>;
  /** Moves the run's branch from `from` to the files of `to`, and keeps both histories. Returns its head if it moved. */
  adopt(from: string, to: string): Promise<string | undefined>;
  /** Returns false if the branch has gained a commit, or the pull request has ended, since `fetch`. */
  push(commit: string): Promise<boolean | Refused>;
  /** Posts nothing if the finding's reply is there already. */
  reply(finding: Finding, commit: string): Promise<Refused | undefined>;
}
