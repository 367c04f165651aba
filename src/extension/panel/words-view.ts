import type { QuestionState, RunState } from '../../core/journal/state';
import { commentsOf, type OpenComment } from '../../core/reports/account';
import { whyNotContinue } from '../../core/reports/run-view';
import { count, oneLine, plain } from '../../core/wording';
import { findingName } from '../review/finding-words';
import { mark } from './marks';
import type { Notice, TextBox } from './model';

// This file has the places where a person types to a run, and what has become of their words.

const QUOTE_LENGTH = 200;

/** A plan that awaits approval is changed by editing it or sending it back. */
export function requestBoxOf(run: RunState): TextBox | null {
  if (whyNotContinue(run) || run.questions.some(({ kind, open }) => open && kind === 'plan')) return null;
  return {
    key: 'continue',
    placeholder: 'Ask for more on this branch',
    button: 'Continue',
    request: { type: 'continue' },
  };
}

export function answerBoxOf({ id, kind }: QuestionState): TextBox | undefined {
  if (kind !== 'decision') return undefined;
  const request = { type: 'answer', question: id, choice: 'answer' } as const;
  return { key: id, placeholder: 'Your answer', button: 'Answer', request };
}

/** Words that are being worked on share a notice. Any that an agent has sent back has its own, with the reply. */
export function commentNotices(run: RunState): Notice[] {
  const comments = commentsOf(run);
  const [first, ...more] = comments.filter(({ standing }) => standing !== 'still open');
  const notices = comments.filter(({ standing }) => standing === 'still open').map(sentBack);
  if (!first) return notices;
  const text = more.length > 0 ? `${count(more.length + 1, 'comment')} of yours are taken.` : standingOf(first);
  return [...notices, { key: 'taken', mark: mark('comment', 'busy', 'Taken'), text, actions: [] }];
}

function sentBack(comment: OpenComment): Notice {
  const { subject, id, reply = '' } = comment;
  return {
    key: `comment ${findingName(comment)}`,
    mark: mark('comment-unresolved', 'warn', 'Still open'),
    text: standingOf(comment),
    detail: plain(reply),
    actions: [{ label: 'Dismiss…', request: { type: 'dismissFinding', subject, id } }],
  };
}

function standingOf(comment: OpenComment): string {
  const { request, standing, problem } = comment;
  return `Your ${request ? 'request' : 'comment'} ${findingName(comment)} is ${standing}: ${oneLine(problem, QUOTE_LENGTH)}`;
}
