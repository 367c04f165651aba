import { basename } from 'node:path';
import { declinedRun } from '../../core/journal/declined';
import type { Hold } from '../../core/journal/events';
import { branchOf } from '../../core/journal/paths';
import { canPost, hasPullRequests } from '../../core/journal/pull-request';
import { canFix } from '../../core/journal/review';
import { isLive, openQuestions, type QuestionState, type QueuedTask, type RunState } from '../../core/journal/state';
import {
  canLand,
  canReplan,
  canResume,
  elapsed,
  hasChanges,
  hasDiff,
  headline,
  reasonOf,
  reportsOf,
  statusWord,
  waitingCount,
  whyNotContinue,
} from '../../core/reports/run-view';
import { spendOf } from '../../core/reports/spend';
import { oneLine } from '../../core/wording';
import { editorAdvice } from '../advice';
import { joined } from '../lists';
import type { ListedRun, RunRef } from '../run-store';
import { ICONS, type Icon, paged } from './row';
import { type RowSource, type RunRow, workRows } from './work-rows';

/** Leaves room for the description in a side bar of the usual width. */
const TITLE_LENGTH = 36;
const HALF_A_DAY_MS = 12 * 3_600_000;

interface Listing {
  byId: Map<string, ListedRun>;
  several: boolean;
  now: number;
}

/** Rows are newest first, like `runs`, but a run that is live or waits for the person is never folded away. */
export function runRows(runs: ListedRun[], now: number): RunRow[] {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const listing = { byId, now, several: runs.some(({ ref }) => ref.project.gitDir !== runs[0]?.ref.project.gitDir) };
  const top = runs.filter(({ state }) => !byId.get(state?.spec.parent ?? '')?.state);
  const near = ({ state }: ListedRun, at: number): boolean =>
    at < 50 || (state !== undefined && (isLive(state) || waitingCount(state) > 0));
  const ordered = [...top.filter(near), ...top.filter((run, at) => !near(run, at))];
  return paged(ordered, (run) => runRow(run, listing));
}

export function runIcon(run: RunState): Icon {
  if (declinedRun(run)) return ICONS.stopped;
  return run.status === 'waiting' && openQuestions(run).length === 0 ? ICONS.held : ICONS[run.status];
}

function runRow({ id, ref, state: run, activity, damage }: ListedRun, listing: Listing): RunRow {
  if (!run) {
    return {
      id,
      label: id,
      description: 'its journal cannot be read',
      tooltip: damage?.split('\n'),
      icon: ICONS.failed,
      // Its runner may still be at work.
      can: ['stop', 'discard'],
      open: 'muster.openJournal',
      target: { ref },
    };
  }
  const { skill, assignment, plan } = run.spec;
  const live = isLive(run);
  const state = run.status === 'waiting' && run.hold ? holdText(run.hold, listing.now) : statusWord(run);
  return {
    id,
    label: oneLine(assignment.title, TITLE_LENGTH),
    description: joined(
      !['running', 'done'].includes(state) && state,
      skill.name,
      live ? wholeMinutes(elapsed(run, listing.now)) : elapsed(run, listing.now),
      spendOf(run),
      listing.several && basename(ref.project.root),
    ),
    tooltip: [
      assignment.title,
      joined(statusWord(run), headline(run, editorAdvice)),
      joined(`${skill.formation}/${skill.name}`, run.spec.mode, plan && basename(plan.file)),
      `Started ${new Date(run.startedAt).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}`,
      run.head ? `Branch ${branchOf(run)}` : `Run ${id}`,
    ],
    icon: runIcon(run),
    state: declinedRun(run) ?? run.status,
    can: [
      'run',
      'panel',
      'output',
      live ? 'stop' : 'discard',
      !live && 'read',
      canResume(run) && 'resume',
      !whyNotContinue(run) && 'continue',
      canReplan(run) && 'replan',
      hasDiff(run) && 'review',
      hasChanges(run) && 'try',
      run.calls.length > 0 && 'takeover',
      canFix(run) && 'fix',
      canLand(run) && 'land',
      !isLive(run) && hasPullRequests(run) && 'sync',
      canPost(run) && 'post',
    ],
    target: { ref },
    children: () => childRows({ ref, run, activity, now: listing.now }, listing),
    expanded: live || waitingCount(run) > 0,
  };
}

/** While a row is redrawn, the editor cannot say which of the rows below it a button is on. So this clock is slow. */
function wholeMinutes(time: string): string {
  return time.replace(/ ?\d+s$/, '');
}

function holdText({ kind, until }: Hold, now: number): string {
  const day = until - now > HALF_A_DAY_MS ? ({ month: 'short', day: 'numeric' } as const) : {};
  const time = new Date(until).toLocaleString([], { ...day, hour: 'numeric', minute: '2-digit' });
  if (kind === 'outage') return `outage, next try at ${time}`;
  return kind === 'schedule' ? `next at ${time}` : `usage limit until ${time}`;
}

function childRows(view: RowSource, listing: Listing): RunRow[] {
  const { ref, run } = view;
  const questions = openQuestions(run).map((question) => questionRow(ref, question));
  const reports = reportsOf(run).map((report) => reportRow(ref, report));
  const folder = { id: 'reports', label: 'Reports', icon: { id: 'files' }, children: () => reports };
  return [
    ...(questions.length > 0 ? questions : outcomeRow(run)),
    ...workRows(view),
    ...paged(run.queue, (task) => queuedRow(run, task, listing)),
    ...(reports.length > 0 ? [{ ...folder, description: String(reports.length) }] : []),
  ];
}

function outcomeRow(run: RunState): RunRow[] {
  const label = isLive(run) ? run.awaitsWorkers : headline(run, editorAdvice);
  return label ? [{ id: 'outcome', label, icon: { id: 'info' } }] : [];
}

function questionRow(ref: RunRef, { id, kind, text }: QuestionState): RunRow {
  return {
    id: `question:${id}`,
    label: text,
    icon: { ...ICONS.waiting, id: 'question' },
    state: 'waits for your answer',
    can: ['answer', kind === 'plan' && 'plan'],
    open: kind === 'plan' ? 'muster.openPanel' : 'muster.answer',
    target: { ref, questionId: id },
  };
}

function reportRow(ref: RunRef, report: string): RunRow {
  return { id: report, label: report, icon: { id: 'markdown' }, open: 'muster.openReport', target: { ref, report } };
}

function queuedRow(scheduler: RunState, entry: QueuedTask, listing: Listing): RunRow {
  const { task, title, run, status } = entry;
  const listed = listing.byId.get(run);
  const row = listed ? runRow(listed, listing) : { id: run, icon: ICONS.pending };
  const label = oneLine(`${task}: ${title}`, TITLE_LENGTH);
  if (status === 'running') return { ...row, label };
  const state = status.replace('-', ' ');
  const spent = listed?.state && joined(elapsed(listed.state, listing.now), spendOf(listed.state));
  const description = joined(status !== 'done' && state, spent, reasonOf(scheduler, entry, editorAdvice));
  return { ...row, label, state, description, icon: status === 'blocked' ? ICONS.blocked : ICONS.done };
}
