import type { LiveActivity } from '../../core/journal/runs';
import { factsOf, type RunState } from '../../core/journal/state';
import { workersOf } from '../../core/reports/run-view';
import { shortCost } from '../../core/reports/spend';
import { duration, oneLine, plain } from '../../core/wording';
import { inOrder, joined, present } from '../lists';
import { costsOf } from './cost-view';
import { type EditedPlan, headerOf, noticesOf } from './header-view';
import { mark, statusMark, taskMark } from './marks';
import type { GraphNode, ListRow, MemberView, Message, PanelModel, Report, Working } from './model';
import { doubtsOf, figuresOf, rulingsOf } from './outcome-view';
import { timelineOf } from './timeline-view';
import { requestBoxOf } from './words-view';
import { workOf } from './work-view';

/** The panel also shows these, which are not in the journal. */
export interface PanelInputs {
  now: number;
  activity: LiveActivity;
  unsent: number;
  edited?: EditedPlan;
}

export function panelModel(run: RunState, { now, activity, unsent, edited }: PanelInputs): PanelModel {
  const doubts = doubtsOf(run);
  return {
    header: headerOf(run, now),
    notices: noticesOf(run, unsent, edited),
    requestBox: requestBoxOf(run),
    figures: figuresOf(run, doubts),
    working: workingOf(run, activity, now),
    doubts,
    rulings: rulingsOf(run),
    result: reportOf(run),
    plan: planOf(run, edited),
    graph: graphOf(run, edited),
    work: workOf(run),
    members: membersOf(run),
    messages: messagesOf(run),
    queue: queueOf(run),
    ...timelineOf(run, now),
    costs: costsOf(run),
  };
}

function workingOf(run: RunState, activity: LiveActivity, now: number): Working[] {
  return workersOf(run, activity, now)
    .sort((a, b) => inOrder(a.name, b.name))
    .map(({ log, name, doing, time, silence }) => ({
      log,
      name,
      doing: oneLine(doing),
      time: joined(time, silence),
    }));
}

function reportOf(run: RunState): Report | null {
  const [review] = run.spec.review ? factsOf(run, 'work.reviewed') : [];
  if (review) return { title: 'Review', text: review.summary };
  const squad = run.spec.skill.formation === 'squad';
  const text = run.reports.get(squad ? 'synthesis.md' : 'report.md');
  return text === undefined ? null : { title: squad ? 'Synthesis' : 'Report', text };
}

function planOf({ plan }: RunState, edited: EditedPlan | undefined): PanelModel['plan'] {
  if (!plan) return null;
  const note = joined(plan.round > 0 && `Replan ${plan.round}`, edited && 'With your edits');
  // As Markdown, the stars and underscores of a command or a glob would turn into emphasis and be lost.
  const text = (edited?.text ?? plan.text).replace(
    /^([-*] (?:verify|files|writable|forbidden): +)([^`\r\n]+)$/gim,
    '$1`$2`',
  );
  return { text, note, waiting: !plan.approved };
}

/** A plan that waits is drawn beside the finished tasks that it builds on. */
function graphOf(run: RunState, edited: EditedPlan | undefined): GraphNode[] {
  const proposed = run.plan && !run.plan.approved ? (edited ?? run.plan).plan.tasks : undefined;
  const kept = run.tasks.filter(({ status }) => (proposed ? status === 'done' : status !== 'superseded'));
  return [
    ...kept.map((task) => ({ ...task.planned, mark: taskMark(run, task) })),
    ...(proposed ?? []).map((task) => ({ ...task, mark: mark('circle-large', 'muted', 'Proposed') })),
  ].map(({ id, goal, depends, mark }) => ({ id, goal: oneLine(goal), depends, mark }));
}

function membersOf(run: RunState): MemberView[] {
  return run.members.map(({ id, name, status, reason }) => {
    const cost = run.calls.reduce((sum, call) => sum + (call.subject === id ? (call.costUsd ?? 0) : 0), 0);
    const state = statusMark(run, status);
    const squad = run.spec.skill.formation === 'squad';
    return {
      id,
      name,
      mark: state,
      facts: present(status !== 'done' && state.label, cost > 0 && shortCost(run, cost)),
      reason: reason && plain(reason),
      report: squad ? run.reports.get(`${id}.md`) : undefined,
      rebuttal: squad ? run.reports.get(`${id}-r2.md`) : undefined,
    };
  });
}

function messagesOf(run: RunState): Message[] {
  const nameOf = (id: string): string =>
    run.members.find((member) => member.id === id)?.name ?? (id === 'lead' ? 'Lead' : oneLine(id));
  return factsOf(run, 'message.sent').map(({ from, to, text, at }) => ({
    from: nameOf(from),
    to: nameOf(to),
    time: duration(at - run.startedAt),
    text,
  }));
}

function queueOf(run: RunState): ListRow[] {
  return run.queue.map(({ task, title, run: id, status, costUsd }) => {
    const state = statusMark(run, status);
    return {
      mark: state,
      name: task,
      text: oneLine(title, 200),
      facts: present(state.label, costUsd > 0 && shortCost(run, costUsd)),
      request: { type: 'openRun', id },
    };
  });
}
