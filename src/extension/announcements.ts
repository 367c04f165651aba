import { isLive, type QuestionState, type RunState } from '../core/journal/state';
import { canLand, hasChanges, headline, pressingQuestions, withAdvice } from '../core/reports/run-view';
import { spendOf } from '../core/reports/spend';
import { oneLine } from '../core/wording';
import { editorAdvice } from './advice';

/** A notification's button runs `command` with the run and `args`. */
export interface Action {
  title: string;
  command: string;
  args?: unknown[];
}

export interface Announcement {
  level: 'info' | 'warning' | 'error';
  text: string;
  actions: Action[];
}

/** A longer command is allowed only from the dialog that shows all of it. */
const COMMAND_LENGTH = 200;

const OPEN_REPORT = { title: 'Open Report', command: 'muster.openReport' };
const SHOW_OUTPUT = { title: 'Show Output', command: 'muster.showOutput' };
const REVIEW = { title: 'Review Changes', command: 'muster.reviewChanges' };
const RESUME = { title: 'Resume', command: 'muster.resume' };
const LAND = { title: 'Land…', command: 'muster.land' };

/** Decides what is worth a notification, and says each thing once. */
export class Announcer {
  private readonly seen = new Map<string, { stage: string; questions: Set<string> }>();

  /** A run that ended before `since` is not announced. */
  constructor(private readonly since: number) {}

  news(run: RunState): Announcement[] {
    const stage = isLive(run) ? 'live' : `${run.status} ${run.jobs.filter(({ outcome }) => outcome).length}`;
    const old = !isLive(run) && run.updatedAt < this.since;
    const questions = pressingQuestions(run);
    const before = this.seen.get(run.id) ?? {
      stage: old ? stage : 'live',
      questions: new Set(old ? questions.map(({ id }) => id) : []),
    };
    this.seen.set(run.id, { ...before, stage });
    const fresh = questions.filter(({ id }) => !before.questions.has(id));
    for (const { id } of fresh) before.questions.add(id);
    const ended = stage !== before.stage && !isLive(run) && !run.spec.parent && questions.length === 0;
    return [...fresh.map((question) => asking(run, question)), ...(ended ? ending(run) : [])];
  }
}

function asking(run: RunState, { id, kind, text, detail = '', choices }: QuestionState): Announcement {
  const answer = (title: string, choice?: string): Action => ({ title, command: 'muster.answer', args: [id, choice] });
  if (kind === 'plan') {
    const actions = [{ title: 'Review Plan', command: 'muster.openPanel' }, answer('Answer…')];
    return { level: 'info', text: `${nameOf(run)}: ${text}`, actions };
  }
  if (kind !== 'permission') return { level: 'warning', text: `${nameOf(run)}: ${text}`, actions: [answer('Answer…')] };
  const whole = oneLine(detail, COMMAND_LENGTH) === detail && text.includes(detail);
  const direct = choices.filter((choice) => choice.id === 'deny' || (whole && choice.id === 'once'));
  return {
    level: 'warning',
    text,
    actions: [
      ...(whole ? [] : [answer('Show Request…')]),
      ...direct.map((choice) => answer(choice.label, choice.id)),
      ...(whole ? [answer('More…')] : []),
    ],
  };
}

function ending(run: RunState): Announcement[] {
  const name = nameOf(run);
  const text = headline(run, editorAdvice) ?? '';
  const last = run.jobs.at(-1);
  if (run.status === 'paused' || run.status === 'interrupted') {
    return [{ level: 'warning', text: `${name} is ${run.status}. ${text}`, actions: [RESUME] }];
  }
  if (last && last.job.kind !== 'work') {
    if (!last.outcome) return [];
    const { ok, cause } = last.outcome;
    const message = withAdvice(last.outcome.message, editorAdvice(run.id, cause));
    const actions = !ok ? [SHOW_OUTPUT] : last.job.kind === 'land' ? [] : [REVIEW];
    return [{ level: ok ? 'info' : 'error', text: `${name}: ${message}`, actions }];
  }
  if (run.status === 'stopped') return [];
  if (run.status === 'failed') {
    return [{ level: 'error', text: `${name} failed. ${text}`, actions: [OPEN_REPORT, RESUME] }];
  }
  const actions = hasChanges(run) ? [REVIEW, canLand(run) ? LAND : OPEN_REPORT] : [OPEN_REPORT];
  return [{ level: 'info', text: `${name} is done (${spendOf(run)}). ${text}`, actions }];
}

function nameOf(run: RunState): string {
  return `“${oneLine(run.spec.assignment.title, 50)}”`;
}
