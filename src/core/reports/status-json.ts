import { branchOf, reportsDir } from '../journal/paths';
import { reviewedCheck } from '../journal/review';
import { currentTaskOf, stateIfReadable } from '../journal/runs';
import { factsOf, openQuestions, type QueuedTask, type RunState, resultOf } from '../journal/state';
import { timeAtWork } from '../journal/work-time';
import type { Project } from '../project';
import { concernsOf, notesOf } from './account';
import { commandAdvice } from './advice';
import { attemptsJson } from './attempts';
import { proofJson, proofOf, proofOfWhole } from './proof';
import { reasonOf, runReason, shownStatus, withAdvice } from './run-view';

// Scripts are written against these names: add to them freely, but change none.

/** `muster runs --json` prints this for each run. */
export function listedJson(project: Project, run: RunState): Record<string, unknown> {
  return {
    id: run.id,
    formation: run.spec.skill.formation,
    skill: run.spec.skill.name,
    title: run.spec.assignment.title,
    status: run.status,
    reason: runReason(run, commandAdvice),
    result: resultOf(run) ?? null,
    branch: run.head === undefined ? null : branchOf(run),
    landed: run.landed ?? null,
    parent: run.spec.parent ?? null,
    costUsd: run.costUsd,
    tokens: run.tokens,
    reports: reportsDir(project, run),
    startedAt: new Date(run.startedAt).toISOString(),
    updatedAt: new Date(run.updatedAt).toISOString(),
    workedMs: timeAtWork(run, run.startedAt, Date.now()),
  };
}

/** `muster run`, `resume` and `status` print this with `--json`. */
export function statusJson(project: Project, run: RunState): Record<string, unknown> {
  const queue = run.queue.map((entry) => ({ ...entry, reason: reasonOf(run, entry, commandAdvice) }));
  return {
    ...listedJson(project, run),
    ...proofJson(proofOfWhole(run)),
    ...attemptsJson(run, ''),
    tasks: [
      ...run.tasks.map((task) => {
        const { id, planned, status, fixRounds, reverted } = task;
        const reason = reasonOf(run, task, commandAdvice);
        return {
          id,
          goal: planned.goal,
          status,
          reason,
          fixRounds,
          reverted,
          ...proofJson(proofOf(run, task)),
          ...attemptsJson(run, id),
        };
      }),
      ...queue.map((queued) => queuedJson(project, run, queued)),
    ],
    members: run.members
      .filter(({ status }) => status !== 'pending')
      .map(({ id, name, status, reason }) => ({ id, name, status: shownStatus(run, status), reason })),
    questions: askingRuns(project, run).flatMap((asker) =>
      openQuestions(asker).map(({ id, kind, subject, text, detail, file, choices }) => {
        return { id, run: asker.id, kind, subject, text, detail, file, choices };
      }),
    ),
    findings: run.findings.map(
      ({ id, subject, severity, state, problem, file, line, fix, by, request, reply, from }) => {
        return {
          id,
          subject,
          severity,
          state,
          problem,
          file,
          line,
          fix,
          by,
          request,
          reply: state === 'open' ? reply : undefined,
          from,
        };
      },
    ),
    review: reviewJson(run),
    concerns: concernsOf(run),
    notes: notesOf(run).map(({ subject, text, cause }) => ({
      subject,
      text: withAdvice(text, commandAdvice(run.id, cause)),
    })),
    denials: run.calls.flatMap(({ subject, role, denials = [] }) =>
      denials.map(({ tool, detail, reason }) => ({ subject, role, tool, detail, reason })),
    ),
    grants: factsOf(run, 'scope.granted').map(({ subject, path, why, by }) => ({ subject, path, why, by })),
    queue,
  };
}

function reviewJson(run: RunState): Record<string, unknown> | undefined {
  const { review, base: head } = run.spec;
  if (!review) return undefined;
  const check = reviewedCheck(run);
  return {
    base: review.base,
    head,
    summary: factsOf(run, 'work.reviewed')[0]?.summary ?? null,
    check: check ? { command: check.command, green: check.green, output: check.output } : null,
  };
}

/** A scheduler's questions are in the journal of the task that it is working on. */
export function askingRuns(project: Project, run: RunState): RunState[] {
  return [run, currentTaskOf(project, run)].filter((asker) => asker !== undefined);
}

function queuedJson(project: Project, run: RunState, queued: QueuedTask): Record<string, unknown> {
  const own = stateIfReadable(project, queued.run);
  return {
    id: queued.task,
    goal: queued.title,
    status: queued.status === 'awaiting-landing' ? 'done' : queued.status,
    reason: queued.reason,
    fixRounds: own?.tasks.reduce((rounds, task) => rounds + task.fixRounds, 0) ?? 0,
    ...proofJson(proofOf(run, queued)),
    ...(own && attemptsJson(own, '')),
  };
}
