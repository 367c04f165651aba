import { awaitsLanding, isLive, openQuestions, type QuestionState, type RunState } from '../../core/journal/state';
import type { Plan } from '../../core/plans/plan';
import type { Problem } from '../../core/problem';
import { count, duration, oneLine, plain } from '../../core/wording';
import { rangeOf } from '../review/ranges';
import { present } from './grouping';
import { mark, statusMark } from './marks';
import type { Action, Header, Notice } from './model';

/** A waiting plan as the person has changed it. It is this that their approval would run. */
export interface EditedPlan {
  text: string;
  plan: Plan;
  problems: Problem[];
  /** Whether the open question is already about this text, as after an approval that was refused. */
  asked: boolean;
}

export function headerOf(run: RunState, now: number): Header {
  const { skill, assignment, mode, target } = run.spec;
  const live = isLive(run);
  const actions: (Action | false | undefined)[] = [
    !live &&
      run.status !== 'done' &&
      openQuestions(run).length === 0 && { label: 'Resume', icon: 'debug-continue', request: { type: 'resume' } },
    rangeOf(run, {}) && { label: 'Review Changes', icon: 'diff-multiple', request: { type: 'review' } },
    !live && awaitsLanding(run) && !run.spec.parent && { label: 'Land…', icon: 'git-merge', request: { type: 'land' } },
    { label: 'Output', icon: 'output', request: { type: 'showOutput' } },
    live && { label: 'Stop', icon: 'debug-stop', request: { type: 'stop' } },
  ];
  const landed = run.landed?.form === 'pr' ? 'Pull request opened' : `Landed${target ? ` on ${target}` : ''}`;
  return {
    title: oneLine(assignment.title, 200) || skill.name,
    mark: statusMark(run, run.status),
    facts: present(
      `${skill.formation === 'legacy' ? 'scheduler' : skill.formation}/${skill.name}`,
      mode,
      new Date(run.startedAt).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' }),
      duration((live ? now : run.updatedAt) - run.startedAt),
      run.landed && !awaitsLanding(run) && landed,
    ),
    actions: actions.filter((action) => !!action),
  };
}

export function noticesOf(run: RunState, unsent: number, edited: EditedPlan | undefined): Notice[] {
  const notices = openQuestions(run).map((question) => questionNotice(question, edited));
  if (notices.length === 0 && run.reason) {
    notices.push({ key: 'reason', mark: statusMark(run, run.status), text: plain(run.reason), actions: [] });
  }
  const last = run.jobs.at(-1);
  if (last?.job.kind !== 'work' && last?.outcome?.ok === false && last.outcome.message !== run.reason) {
    notices.push({ key: 'job', mark: statusMark(run, 'failed'), text: plain(last.outcome.message), actions: [] });
  }
  if (unsent > 0) {
    notices.push({
      key: 'unsent',
      mark: mark('comment-draft', 'busy', 'Unsent'),
      text: `You have ${count(unsent, 'unsent comment')}.`,
      actions: [{ label: 'Request Changes', request: { type: 'requestChanges' } }],
    });
  }
  return notices;
}

function questionNotice(question: QuestionState, edited: EditedPlan | undefined): Notice {
  const { id, kind, choices, file, text, detail } = question;
  const actions = choices.map(
    ({ id: choice, label, asks }): Action => ({
      label: asks ? label.replace(/…?$/, '…') : label,
      request: { type: 'answer', question: id, choice },
    }),
  );
  if (file) actions.splice(1, 0, { label: 'Edit', request: { type: 'edit', question: id } });
  const notice = { key: id, mark: mark('bell', 'warn', 'Waiting for you'), actions };
  if (kind === 'plan' && edited && !edited.asked) return { ...notice, ...editedWords(edited) };
  return { ...notice, text: plain(text), detail: detail && plain(detail) };
}

function editedWords({ plan, problems }: EditedPlan): Pick<Notice, 'text' | 'detail'> {
  const errors = problems.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    return {
      text: `The plan as you have edited it has ${count(errors.length, 'problem')}.`,
      detail: plain(errors.map(({ line, message }) => `Line ${line}: ${message}`).join('\n')),
    };
  }
  const commands = [...new Set(plan.tasks.flatMap(({ verify }) => verify ?? []))];
  return {
    text: `Approve the plan as you have edited it, with ${count(plan.tasks.length, 'task')}?`,
    detail: commands.length > 0 ? plain(['Its tasks will run:', ...commands].join('\n  ')) : undefined,
  };
}
