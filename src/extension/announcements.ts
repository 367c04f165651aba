import { declinedJob, declinedRun } from '../core/journal/declined';
import type { Cause } from '../core/journal/events';
import { canFix } from '../core/journal/review';
import { isLive, type QuestionState, type RunState } from '../core/journal/state';
import { canLand, hasDiff, headline, pressingQuestions, withAdvice } from '../core/reports/run-view';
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

const OPEN_REPORT = { title: 'Open Report', command: 'muster.openReport' };
const SHOW_OUTPUT = { title: 'Show Output', command: 'muster.showOutput' };
const REVIEW = { title: 'Review Changes', command: 'muster.reviewChanges' };
const RESUME = { title: 'Resume', command: 'muster.resume' };
const FIX = { title: 'Fix Findings', command: 'muster.fixFindings' };
const LAND = { title: 'Land…', command: 'muster.land' };

const WAYS_ON: Partial<Record<Cause['kind'], Action>> = {
  conflict: LAND,
  comment: { title: 'Open Run Panel', command: 'muster.openPanel' },
};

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
    // A scheduler speaks for its tasks, until a person syncs one.
    const isOwn = !run.spec.parent || run.jobs.at(-1)?.job.kind === 'sync';
    const ended = stage !== before.stage && !isLive(run) && isOwn && questions.length === 0;
    return [...fresh.map((question) => asking(run, question)), ...(ended ? ending(run) : [])];
  }
}

/**
 * The editor cannot take a notification back once its question has been answered elsewhere. So this one only says what
 * was asked, and its button leads to the run as it stands when it is pressed.
 */
function asking(run: RunState, { id, kind, text }: QuestionState): Announcement {
  // An agent's own question already says who asks.
  const said = `${nameOf(run)}${kind === 'decision' ? '' : ' asked'}: ${text}`;
  return kind === 'plan'
    ? { level: 'info', text: said, actions: [{ title: 'Review Plan', command: 'muster.openPanel' }] }
    : { level: 'warning', text: said, actions: [{ title: 'Show', command: 'muster.showQuestion', args: [id] }] };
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
    if (declinedJob(run)) return [{ level: 'info', text: `${name}: ${message}`, actions: [] }];
    const actions = !ok ? [(cause && WAYS_ON[cause.kind]) ?? SHOW_OUTPUT] : last.job.kind === 'land' ? [] : [REVIEW];
    return [{ level: ok ? 'info' : 'error', text: `${name}: ${message}`, actions }];
  }
  if (run.status === 'stopped') return [];
  if (declinedRun(run)) return [{ level: 'info', text: `${name}: ${text}`, actions: [] }];
  if (run.status === 'failed') {
    return [{ level: 'error', text: `${name} failed. ${text}`, actions: [OPEN_REPORT, RESUME] }];
  }
  const actions: Action[] = hasDiff(run)
    ? [REVIEW, canFix(run) ? FIX : canLand(run) ? LAND : OPEN_REPORT]
    : [OPEN_REPORT];
  const { readsTask } = run.spec.assignment;
  if (readsTask) actions.push({ title: 'Mark Done', command: 'muster.markDone', args: [readsTask] });
  return [{ level: 'info', text: `${name} is done (${spendOf(run)}). ${text}`, actions }];
}

function nameOf(run: RunState): string {
  return `“${oneLine(run.spec.assignment.title, 50)}”`;
}
