import type { CheckResult } from '../journal/events';
import { mendText, type SandboxMend } from '../settings/settings';
import { compose, fenced, labelled } from './sections';

// These prompts continue or retry an agent's call.

export function invalidReplyPrompt(problem: string): string {
  return `Your last answer could not be used: ${problem}\n\nKeep what you have done, finish, and give your reply in the form that was asked for.`;
}

export function interruptedPrompt(editsAreGone: boolean): string {
  const edits = editsAreGone
    ? 'Your worktree was removed meanwhile, so your uncommitted edits are gone: make them again.'
    : 'Any edits that you made are still in place. Carry on from where you were, without redoing what is done.';
  return `You were interrupted, through no fault of yours. ${edits} The request was:`;
}

export function movedPrompt(now: string, before: string): string {
  return `You now work in ${now}. Use no path in ${before}: that folder is no longer yours.`;
}

export function outOfTimePrompt(limit: string): string {
  return compose(
    `You were stopped at a limit: ${limit}`,
    'Your edits are still in place. This is your one continuation. Avoid whatever held you up, finish the most ' +
      'important part first, and then reply, saying plainly what is not done.',
  );
}

export function failedBeforePrompt(reason: string): string {
  return compose(
    'Your earlier attempt did not succeed, and a person has asked for another. Your edits are still in place. This is what went wrong:',
    fenced(reason),
    'Deal with that, finish the task, and give your whole report again.',
  );
}

export function rejectedPrompt(output: string): string {
  return compose(
    'Muster could not commit your work:',
    fenced(output),
    'Put that right in the files, without weakening any hook or check. Then give your whole report again.',
  );
}

const REMOVED = 'Muster tests only what is committed, so it first removed these ignored files and empty folders';

/** Describes a failed check, for an agent or a person. */
export function redText({ command, timedOut, exitCode, output, mend, removed }: CheckResult): string {
  const how = timedOut ? 'ran past its time limit' : exitCode === null ? 'failed' : `exited with ${exitCode}`;
  const text = compose(
    `\`${command}\` ${how}${output.trim() ? `:\n${output.trimEnd()}` : '.'}`,
    labelled(REMOVED, removed?.join(', ')),
  );
  return mend ? `${mendAdvice('It is red', mend)}\n${text}` : text;
}

/** Tells a person what to do about a command that fails only inside the sandbox. */
export function mendAdvice(failure: string, mend: SandboxMend): string {
  return `${failure} only inside the sandbox, and passes with ${mendText(mend)}. Add that to .formation/config.yaml, and resume with the current settings (--reload-settings in a terminal).`;
}
