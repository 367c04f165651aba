import { failedBeforePrompt, rejectedPrompt } from '../../prompts/retries';
import { compose } from '../../prompts/sections';
import type { AgentCall, Run } from '../run';
import { continuing } from './consult';
import { FREE_TEXT_AFTER_REJECTION } from './report-forms';
import type { Blocked, Work } from './work';
import { type CommitTerms, commit, type Written, write } from './write';

const REWORD =
  'If it is the commit message that was rejected, end with a line "Commit subject: " and a subject that would pass.';

/**
 * Gets the edits of an agent that has no fix loop committed, and returns its last report. An agent whose commit is
 * rejected gets one call to put that right, and then the run fails. Each resume tries the commit again before it pays
 * for one more call, since the person may have mended the hook, or committed by hand.
 */
export async function getCommitted(
  run: Run,
  work: Work,
  first: AgentCall,
  terms: CommitTerms,
  firstWritten: Written | Blocked,
): Promise<Written | Blocked> {
  const form = FREE_TEXT_AFTER_REJECTION;
  let written = firstWritten;
  const latestTerms = (): CommitTerms => {
    const subject = 'report' in written && written.report.commitSubject;
    return subject ? { message: subject } : terms;
  };
  const mend = async (at: Run): Promise<void> => {
    const unfinished = 'blocked' in written && failedBeforePrompt(written.blocked);
    const prompt = compose(unfinished, rejectedPrompt(work.rejection ?? ''), REWORD);
    const call = continuing(first, work.conversation, prompt);
    const mended = await write(at, work, { ...latestTerms(), call, form, asksNothing: true });
    if (!('blocked' in mended)) written = mended;
  };

  if (!work.uncommitted) return written;
  if ('blocked' in written) await commit(run, form.stepNames('', 1, false), work, terms);
  else await mend(run);
  for (let resumes = 1; work.uncommitted; resumes++) {
    const again = run.nested(`rejected-${resumes}`);
    const wayOn = 'Resume to have the agent try again, or first commit them there yourself.';
    await again.fail('failed', `${work.rejection}\nThe edits are kept in ${work.worktree?.dir}. ${wayOn}`);
    await commit(again, { commit: 'as-left', committed: 'as-left-made' }, work, {
      ...latestTerms(),
      keepCommits: true,
    });
    if (work.uncommitted) await mend(again);
  }
  return written;
}
