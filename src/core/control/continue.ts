import type { Job, NewFinding } from '../journal/events';
import { failedJob, hasUnfinishedWork, settledEnding } from '../journal/jobs';
import { hasPlanner } from '../journal/review';
import { readRun } from '../journal/runs';
import { type Member, openQuestions, type RunState, type Task } from '../journal/state';
import { openComments } from '../journal/words';
import { InputError } from '../problem';
import type { Project } from '../project';
import { continuable, isRunning, whyNotContinue } from '../reports/run-view';
import type { Entry } from '../runner/inbox';
import { jobForComments } from './follow-up';
import type { Host } from './host';
import { refuseInsideRun } from './inside-run';
import { actOn, type ResumeOptions, resumeRun } from './resume';
import { dismissFinding } from './steer';

const MAX_LENGTH = 100_000;

export interface Continuation extends Pick<ResumeOptions, 'yes' | 'limits'> {
  text: string;
  /** This is a task's or member's id. An empty one says that the words are for the whole run, and answer nothing. */
  task?: string;
  /** The request goes straight to the planner. */
  replan?: boolean;
}

export interface Taken {
  as: 'request' | 'answer';
  subject: string;
}

/** Asks for more work on the run's branch, or answers a blocked task. `id` is the run that goes on. */
export async function continueRun(
  project: Project,
  name: string,
  words: Continuation,
  host: Host,
): Promise<Taken & { id: string }> {
  const run = readRun(project, name);
  refuseInsideRun(host);
  const { entry, ...taken } = entryFor(run, words);
  return { ...taken, id: await actOn(project, run, entry, { yes: words.yes, limits: words.limits }, host) };
}

/** Dismisses a finding. A run that had failed for nothing else gets a runner to finish it, and then this returns true. */
export async function dropFinding(
  project: Project,
  name: string,
  { subject, id, why }: { subject: string; id: string; why: string },
  host: Host,
): Promise<boolean> {
  refuseInsideRun(host);
  await dismissFinding(project, name, subject, id, why);
  const run = readRun(project, name);
  const isMended = run.status === 'failed' && !run.spec.parent && settledEnding(run).status === 'done';
  if (isMended) await resumeRun(project, run.id, {}, host);
  return isMended;
}

/** Decides what the words mean for the run as it stands, or throws. */
export function entryFor(run: RunState, { text: given, task, replan }: Continuation): Taken & { entry: Entry } {
  const text = given.trim();
  if (text === '') throw new InputError('Say what else should be done.');
  if (text.length > MAX_LENGTH)
    throw new InputError(`The text is over ${MAX_LENGTH} characters. Put it in a file of the project, and name that.`);
  const refusal = whyNotContinue(run);
  if (refusal) throw new InputError(refusal);
  const isPipeline = hasPlanner(run);
  if (replan && !isPipeline)
    throw new InputError('Only a pipeline has a planner. Leave out --replan, and one agent takes the whole request.');
  if (replan && task) throw new InputError('The planner plans for the whole run, so name no task.');

  const part = task ? partNamed(run, task) : undefined;
  const asked = openQuestions(run).filter(({ kind }) => kind === 'decision');
  // Words for no task in particular answer the one question on which the whole run has come to a halt.
  const isOnlyOne = task === undefined && !replan && asked.length === 1 && !run.calls.some(isRunning);
  const question = asked.find(({ subject }) => isOnlyOne || subject === part?.id);
  if (question) {
    const entry: Entry = { type: 'answer', question: question.id, answer: { choice: 'answer', text } };
    return { as: 'answer', subject: question.subject, entry };
  }

  const subject = part?.id ?? '';
  const same = openComments(run).find(
    (open) => open.subject === subject && open.problem === text && open.reply === undefined,
  );
  if (same)
    throw new InputError(`Run ${run.id} has this request already, as ${same.id}. If it is not running, resume it.`);
  const isUnplanned = isPipeline && run.tasks.length === 0 && !run.spec.plan && !hasUnfinishedWork(run);
  const finding: NewFinding = {
    ...{ subject, problem: text, severity: 'important', by: 'person', request: true },
    large: replan || isUnplanned || undefined,
    commit: run.head ?? run.spec.base ?? '',
    round: run.tasks.find(({ id }) => id === subject)?.fixRounds ?? 0,
  };
  const entry: Entry = { type: 'record', facts: [{ kind: 'finding.raised', finding }], job: jobFor(run, finding) };
  return { as: 'request', subject, entry };
}

/** An agent that did not finish tries again with the request. Finished work gets it as a finding. */
function jobFor(run: RunState, request: NewFinding): Job | undefined {
  const { subject, large } = request;
  if (run.members.some(({ id, status }) => id === subject && status === 'failed'))
    return { kind: 'work', only: subject };
  const failed = hasUnfinishedWork(run) ? undefined : failedJob(run);
  const isUnbuilt = failed?.job.kind === 'work' && !failed.red && run.tasks.length + run.queue.length === 0;
  if (isUnbuilt) return { kind: 'work' };
  return large ? { kind: 'work', only: '' } : jobForComments(run, [request]);
}

function partNamed(run: RunState, name: string): Task | Member {
  const parts = continuable(run);
  const part = parts.find(({ id }) => id.toLowerCase() === name.toLowerCase());
  if (part) return part;
  const others = parts.length > 0 ? `Name one of ${parts.map(({ id }) => id).join(', ')}, or none` : 'Name no task';
  throw new InputError(`Run ${run.id} has no task or member "${name}" that can go on. ${others} for the whole run.`);
}
