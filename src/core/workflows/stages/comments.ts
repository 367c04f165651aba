import type { Fact } from '../../journal/events';
import { type Finding, openFindings, type RunState } from '../../journal/state';
import { isWithPlanner } from '../../journal/words';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import type { Blocked, Work } from './work';

// A person's comment is closed by a fix that a reviewer has seen, or by that person. Otherwise it gets a reply.

export function isComment({ by }: Finding): boolean {
  return by === 'person';
}

/** Lists the open findings that the work's fixer is to get. */
export function findingsToFix(state: RunState, { subject, leavesReplied }: Work): Finding[] {
  return openFindings(state, subject).filter(
    (finding) => !isWithPlanner(state, finding) && !(leavesReplied && finding.reply !== undefined),
  );
}

export function replies(comments: Finding[], reply: string): Fact[] {
  return comments.map(({ subject, id }) => ({ kind: 'finding.replied', subject, id, reply }));
}

/** Blocks the work on comments that its fixer has not settled, which are now for the person to decide on. */
export function leaveOpen(run: Run, work: Work, comments: Finding[], what: string): Blocked {
  const { subject, fixSummary: reply = '' } = work;
  const ids = comments.map(({ id }) => id);
  run.record('replied', ...replies(comments, reply));
  return {
    blocked: `${ids.join(', ')} ${ids.length > 1 ? 'stay' : 'stays'} open, since ${what}. It says: ${oneLine(reply, 500)}`,
    cause: { kind: 'comment', subject, ids },
  };
}
