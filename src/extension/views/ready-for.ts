import { canPost, hasPullRequests } from '../../core/journal/pull-request';
import { canFix } from '../../core/journal/review';
import { openQuestions, type RunState } from '../../core/journal/state';
import { canLand, canResume, hasChanges, hasDiff, retriable, whyNotContinue } from '../../core/reports/run-view';

const READY: Record<string, (run: RunState) => boolean> = {
  answer: (run) => openQuestions(run).length > 0,
  resume: canResume,
  continue: (run) => !whyNotContinue(run),
  retry: (run) => retriable(run).length > 0,
  review: hasDiff,
  fix: canFix,
  try: hasChanges,
  takeover: (run) => run.calls.length > 0,
  land: canLand,
  sync: hasPullRequests,
  post: canPost,
};

/** The palette lists a command only while some run is ready for it. Its `when` clause looks for these words. */
export function readyFor(runs: RunState[]): string[] {
  return Object.entries(READY).flatMap(([word, isReady]) => (runs.some(isReady) ? word : []));
}
