import type { NewQuestion } from '../../journal/events';
import { oneLine } from '../../wording';
import type { World } from '../world';
import type { Report } from './replies';
import type { Blocked } from './work';

// A task whose agent lacks a decision is blocked, and frees its worktree and its slot while the person is asked.

/** A summary that ends in a question mark is a question too, since not every agent fills in the field. */
export function questionIn(report: Report | undefined): string | undefined {
  if (report?.status !== 'BLOCKED') return undefined;
  const summary = report.summary.trim();
  return report.question?.trim() || (/[?？]$/.test(summary) ? summary : undefined);
}

/** Reads the question with which a report in free text ends, even if the model has made its label bold or a heading. */
export function questionAtEnd(text: string): string | undefined {
  const [, ...after] = text.split(/^[#*_`\t ]*QUESTION FOR THE PERSON[*_`]*:[*_`]*/m);
  const question = after.at(-1)?.trim();
  return question && !/^(none|n\/a)\W*$/i.test(question) ? question : undefined;
}

export function asking(subject: string, text: string): Blocked {
  return { blocked: `it asks: ${text}`, cause: { kind: 'question', subject, text } };
}

/** Puts a blocked task's question to the person, and does not wait for the answer. */
export function poseQuestionOf(subject: string, { state, pose }: World): void {
  const { status, cause } = state.tasks.find(({ id }) => id === subject) ?? {};
  if (status === 'blocked' && cause?.kind === 'question') pose(questionFor(subject, cause.text));
}

export function questionFor(subject: string, whole: string, attempt?: number): NewQuestion {
  const line = oneLine(whole, 300);
  return {
    kind: 'decision',
    subject,
    text: `${subject || (attempt ? `Attempt ${attempt}` : 'The agent')} asks: ${line}`,
    detail: line === whole ? undefined : whole,
    choices: [
      { id: 'answer', label: 'Answer', asks: 'Your answer' },
      { id: 'skip', label: 'Leave Unanswered' },
    ],
  };
}
