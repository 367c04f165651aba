import { declinedJob } from '../../core/journal/declined';
import { canFix } from '../../core/journal/review';
import { isLive, openQuestions, type QuestionState, type RunState } from '../../core/journal/state';
import { commandsOf } from '../../core/plans/approved-commands';
import type { Plan } from '../../core/plans/plan';
import type { Problem } from '../../core/problem';
import { compose } from '../../core/prompts/sections';
import { multipliedText } from '../../core/reports/attempts';
import {
  canLand,
  canResume,
  elapsed,
  hasDiff,
  landingOf,
  pressingQuestions,
  runReason,
  withAdvice,
} from '../../core/reports/run-view';
import { count, oneLine, plain } from '../../core/wording';
import { editorAdvice } from '../advice';
import { present } from '../lists';
import { mark, runMark, statusMark } from './marks';
import type { Action, Header, Notice } from './model';
import { answerBoxOf, commentNotices } from './words-view';

/** This is a waiting plan as the person has changed it. Their approval would run this version. */
export interface EditedPlan {
  text: string;
  plan: Plan;
  problems: Problem[];
  /** This is true if the open question is already about this text, as after an approval that was refused. */
  asked: boolean;
}

export function headerOf(run: RunState, now: number): Header {
  const { skill, assignment, mode, target } = run.spec;
  // Answering the last question resumes a paused run.
  const asks = pressingQuestions(run).length > 0;
  const actions: (Action | false | undefined)[] = [
    canResume(run) && !asks && { label: 'Resume', icon: 'debug-continue', request: { type: 'resume' } },
    hasDiff(run) && { label: 'Review Changes', icon: 'diff-multiple', request: { type: 'review' } },
    canFix(run) && { label: 'Fix Findings', icon: 'wrench', request: { type: 'fixFindings' } },
    canLand(run) && { label: 'Try…', icon: 'terminal', request: { type: 'openResult' } },
    canLand(run) && { label: 'Land…', icon: 'git-merge', request: { type: 'land' } },
    { label: 'Output', icon: 'output', request: { type: 'showOutput' } },
    isLive(run) && { label: 'Stop', icon: 'debug-stop', request: { type: 'stop' } },
  ];
  return {
    title: oneLine(assignment.title, 200) || skill.name,
    mark: runMark(run),
    facts: present(
      `${skill.formation === 'legacy' ? 'scheduler' : skill.formation}/${skill.name}`,
      mode,
      new Date(run.startedAt).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' }),
      elapsed(run, now),
      landingOf(run) === 'landed' && `Landed${target ? ` on ${target}` : ''}`,
      landingOf(run) === 'pull request opened' && 'Pull request opened',
    ),
    actions: actions.filter((action) => !!action),
  };
}

export function noticesOf(run: RunState, unsent: number, edited: EditedPlan | undefined): Notice[] {
  const notices = openQuestions(run).map((question) => questionNotice(run, question, edited));
  const reason = runReason(run, editorAdvice);
  if (notices.length === 0 && reason) {
    notices.push({ key: 'reason', mark: runMark(run), text: plain(reason), actions: [] });
  }
  const last = run.jobs.at(-1);
  if (last?.job.kind !== 'work' && last?.outcome?.ok === false && last.outcome.message !== run.reason) {
    const text = plain(withAdvice(last.outcome.message, editorAdvice(run.id, last.outcome.cause)));
    notices.push({ key: 'job', mark: statusMark(run, declinedJob(run) ? 'stopped' : 'failed'), text, actions: [] });
  }
  notices.push(...commentNotices(run));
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

function questionNotice(run: RunState, question: QuestionState, edited: EditedPlan | undefined): Notice {
  const { id, kind, choices, file, text, detail } = question;
  const box = answerBoxOf(question);
  const actions = choices
    .filter(({ asks }) => !(box && asks))
    .map(
      ({ id: choice, label, asks }): Action => ({
        label: asks ? label.replace(/…?$/, '…') : label,
        request: { type: 'answer', question: id, choice },
      }),
    );
  if (file) actions.splice(1, 0, { label: 'Edit', request: { type: 'edit', question: id } });
  const notice = { key: id, mark: mark('bell', 'warn', 'Waiting for you'), box, actions };
  if (kind === 'plan' && edited && !edited.asked) return { ...notice, ...editedWords(run, edited) };
  return { ...notice, text: plain(text), detail: detail && plain(detail) };
}

function editedWords(run: RunState, { plan, problems }: EditedPlan): Pick<Notice, 'text' | 'detail'> {
  const errors = problems.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    return {
      text: `The plan as you have edited it has ${count(errors.length, 'problem')}.`,
      detail: plain(errors.map(({ line, message }) => `Line ${line}: ${message}`).join('\n')),
    };
  }
  const commands = commandsOf(plan, run.settings);
  const runs = commands.length > 0 && ['It will run these commands:', ...commands].join('\n  ');
  return {
    text: `Approve the plan as you have edited it, with ${count(plan.tasks.length, 'task')}?`,
    detail: plain(compose(runs, multipliedText(plan, run.settings))) || undefined,
  };
}
