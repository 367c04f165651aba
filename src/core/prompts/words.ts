import type { Finding, RunState } from '../journal/state';
import { FIRST_WRITERS, isUnfinished, openComments } from '../journal/words';
import type { Role } from '../roles';
import { findingsText } from './building';
import { bullets, compose, section } from './sections';

/** Tells an agent what the person has said since the run began, as far as its role does not get that as findings. */
export function wordsSections(state: RunState, role: Role, subject: string): string {
  const decided = state.questions.flatMap(({ kind, detail, text, answer }) =>
    kind === 'decision' && answer?.choice === 'answer' ? `${detail ?? text}\nTheir answer: ${answer.text}` : [],
  );
  const comments = findingsText(commentsFor(state, role, subject));
  const asked = state.findings.filter((finding) => finding.request && finding.state === 'addressed');
  return compose(
    section(
      'What the Person Has Decided',
      decided.length > 0 &&
        compose('The person who owns this work was asked. Their answers outrank the brief.', bullets(decided)),
    ),
    section(
      'What the Person Asks For',
      comments && compose('The work must now do this as well. It outranks the task where the two differ.', comments),
    ),
    section(
      'Added at the Person’s Request',
      ['final-reviewer', 'planner', 'plan-reviewer'].includes(role) && asked.map(({ problem }) => problem),
    ),
    role === 're-reviewer' &&
      openComments(state).some((comment) => comment.request && comment.subject === subject) &&
      'A request for more work is addressed only if all of it is done, with a test where behaviour changes. Its diff is new work, so here `findings` takes all that a first review would report, and not only what the diff broke.',
  );
}

function commentsFor(state: RunState, role: Role, subject: string): Finding[] {
  const comments = openComments(state);
  if (role === 'planner' || role === 'plan-reviewer') {
    const replaced = state.tasks.filter(isUnfinished).map(({ id }) => id);
    return comments.filter((comment) => comment.large || comment.planned || replaced.includes(comment.subject));
  }
  const own = comments.filter((comment) => comment.subject === subject && !comment.large);
  if (role === 'reviewer') return own.filter(({ givenAt }) => givenAt !== undefined);
  return FIRST_WRITERS.includes(role) ? own : [];
}
