import { join } from 'node:path';
import { checkoutGit } from '../git/checkout';
import { protectCommit } from '../git/refs';
import type { RunSpec } from '../journal/events';
import { createJournal } from '../journal/journal';
import { runPaths } from '../journal/paths';
import { newRunId } from '../journal/run-id';
import { InputError } from '../problem';
import type { Project } from '../project';
import { refuseLinks } from '../reports/own-folder';
import { loadSettings } from '../settings/reader';
import { writes } from '../skills/skill';
import { worktreesRoot } from '../worktrees/location';
import { askWhoPays, billingOf, findAgents, sessionFor, unmetered } from './agents';
import { keepAttached, readToAttach } from './attach';
import { withFreshTask } from './fresh-task';
import type { Host } from './host';
import { withoutLanded } from './landed-tasks';
import { withRunner } from './launch';
import { askSchedulerQuestions, offerInit } from './offers';
import { type Resolved, type RunRequest, resolveRequest } from './request';
import { reviewTarget } from './review-target';
import { sandboxFor } from './sandbox';
import { chooseStandIn, keepStandIn, withStandIn } from './stand-in';
import { chooseBase, inspectCheckout, requirePrograms } from './start-checks';
import { askIfLive, onlyReading } from './task-runs';
import { requireQueue } from './workers';

/** Checks the request, asks the person what is still open, and starts a runner. Returns the run's id. */
export function startRun(project: Project, given: RunRequest, host: Host): Promise<string> {
  return withRunner(project, host, async (runner) => {
    const { root } = project;
    const request = await withFreshTask(project, given, host);
    if (request.task === undefined && request.plan === undefined) {
      const { refreshTasks } = await import('../runner/task-refresh');
      await refreshTasks(project, loadSettings(root).value.backlog ?? {}, host.env);
    }
    let resolved = resolveRequest(root, request, host);
    await requireQueue(resolved.settings, host.env);
    await askIfLive(project, resolved.spec.assignment, request.yes, host);
    const files = readToAttach(root, request.attach);
    const unlanded = await withoutLanded(project, resolved.spec, host);
    const { skill, taskSkill } = resolved.spec;
    const working = taskSkill ?? skill;
    const writing = writes(working) || working.formation === 'pipeline';
    for (const folder of ['reports', 'logs']) refuseLinks(root, join(root, '.formation', folder));
    const standIn = await chooseStandIn(root, { ...resolved, skill: working }, host);
    const confinement = sandboxFor(root, resolved.settings, host, request.review?.untrusted);
    const [checkout, programs, sandbox] = await Promise.all([
      inspectCheckout(project, writing, request, resolved.settings, host),
      findAgents(root, resolved.spec, withStandIn(resolved.settings, standIn), host, confinement),
      confinement,
    ]);
    keepStandIn(standIn, host.env);

    const base = request.review
      ? await reviewTarget(project, resolved.spec.skill, checkout, request.review, host)
      : await chooseBase(project, checkout, request, host);
    const pullRequest = request.pr || request.draft ? { draft: request.draft === true } : undefined;
    if (pullRequest) await (await import('./pull-request')).requireRoute(root, { ...checkout, ...base }, host);
    if (writing && (await offerInit(project, resolved, host))) {
      resolved = resolveRequest(root, request, { ...host, notify: () => {} });
    }
    // A pipeline runs `check` on its base first, and lets the person go on without it.
    if (writing && working.formation !== 'pipeline') await requirePrograms(root, resolved.settings, host);
    if (Object.values(programs).some(({ protocol }) => protocol === 'claude')) await askWhoPays(host);
    const uncounted = unmetered(programs);
    const metered = uncounted.length < Object.keys(programs).length;
    const { settings: agreed, yes } = await askSchedulerQuestions(resolved, request, host, sandbox, metered);
    if (agreed.limits.budgetUsd !== null && uncounted.length > 0) {
      host.notify(
        `The budget cannot count the work of ${uncounted.join(' or ')}, which reports no cost. limits.runMinutes sets a time limit.`,
      );
    }
    // A resume from another window may have another environment, and must find the same worktrees.
    const settings = {
      ...withStandIn(agreed, standIn),
      worktrees: { ...agreed.worktrees, root: worktreesRoot(project, agreed, host.env) },
    };

    const land = request.land === true || pullRequest !== undefined;
    const estimatedCost = billingOf(host.env).route === 'subscription';
    const { target, branchPrefix } = checkout;
    const spec: RunSpec = {
      ...resolved.spec,
      ...unlanded,
      target,
      branchPrefix,
      ...base,
      yes,
      land,
      pullRequest,
      estimatedCost,
    };
    if (host.keepsReadTasks && !writing && request.task !== undefined) spec.assignment = onlyReading(spec.assignment);
    const id = newRunId();
    spec.attached = keepAttached(project, id, files);
    // The person may take this commit off their branch, and git would then collect it.
    if (base.base && writing) await protectCommit(checkoutGit(root, host.env), id, base.base);
    if (request.task === undefined) await claimNext(root, resolved, id);
    await runner.take(project, id, () => {
      createJournal(runPaths(project, id).journal, id, spec, settings);
      const confined = settings.permissions === 'sandbox';
      return { ...sessionFor(host), yes: false, programs, sandbox: confined ? sandbox : undefined };
    });
    return id;
  });
}

/** Two people, or a person and a scheduler, may ask for the next task at once. */
async function claimNext(root: string, { spec, settings }: Resolved, run: string): Promise<void> {
  const { backlogId } = spec.assignment;
  if (backlogId === undefined) return;
  const { moveTask } = await import('../backlog/edits');
  const by = { run, takes: true };
  const claimed = await moveTask(root, backlogId, 'active', { ...settings.backlog, from: 'backlog', by });
  if (!claimed) throw new InputError(`${backlogId} has just been taken by another run. Try again for the next task.`);
}
