import { withMend } from '../settings/settings';
import type { Fact } from './events';
import { foldBase, foldLanding, foldMove } from './parts';
import type { RunState } from './state';

/** Changes `run` in place. */
export function applyFact(run: RunState, fact: Fact, at: number): void {
  if (fact.kind === 'report.written') {
    run.reports.set(fact.name, fact.text);
    return;
  }
  run.history.push({ ...fact, at });
  const task = 'subject' in fact ? run.tasks.find(({ id }) => id === fact.subject) : undefined;
  const changeTask = (change: Partial<RunState['tasks'][0]>): unknown => task && Object.assign(task, change);

  switch (fact.kind) {
    case 'branch.moved':
      foldMove(run, fact.head);
      break;
    case 'branch.based':
      foldBase(run, fact);
      break;
    case 'workers.awaited':
      run.awaitsWorkers = fact.reason;
      break;
    case 'target.changed':
      run.spec = { ...run.spec, target: fact.target };
      break;
    case 'member.changed': {
      const { kind: _, ...change } = fact;
      const member = upsert(run.members, ({ id }) => id === fact.id, { reason: undefined, ...change });
      if (fact.status === 'running') member.startedAt ??= at;
      member.endedAt = fact.status === 'done' || fact.status === 'failed' ? at : undefined;
      break;
    }
    case 'plan.proposed':
      run.plan = { text: fact.text, plan: fact.plan, round: fact.round, approved: false };
      break;
    case 'plan.approved':
      run.plan = { text: fact.text, plan: fact.plan, round: fact.round, approved: true };
      for (const earlier of run.tasks) if (earlier.status !== 'done') earlier.status = 'superseded';
      for (const planned of fact.plan.tasks)
        run.tasks.push({ id: planned.id, planned, status: 'pending', fixRounds: 0 });
      break;
    case 'task.started':
      changeTask({ status: 'running', base: fact.base, startedAt: task?.startedAt ?? at, endedAt: undefined });
      break;
    case 'task.reopened':
      changeTask({ status: 'pending', reason: undefined, cause: undefined });
      break;
    case 'task.done':
      changeTask({ status: 'done', report: fact.report, endedAt: at });
      break;
    case 'task.blocked':
      changeTask({ status: 'blocked', reason: fact.reason, cause: fact.cause, endedAt: at });
      break;
    case 'task.reverted':
      changeTask({ reverted: true });
      break;
    case 'work.committed':
      // A later correction of a finished task sits on the run's head, so it is no part of the task's own range.
      if (task?.status === 'running') changeTask({ head: fact.head });
      break;
    case 'work.handed':
      if (task?.status !== 'blocked' && task?.status !== 'pending') break;
      changeTask({ head: fact.head });
      run.leases.delete(`work-${fact.subject}`);
      break;
    case 'agent.taken':
      run.takenOver.set(fact.key, fact.name);
      break;
    case 'agent.returned':
      run.takenOver.delete(fact.key);
      break;
    case 'work.rebased':
      if (task?.status === 'running') changeTask({ base: fact.base });
      break;
    case 'attempt.chosen':
      changeTask({ base: fact.base, head: fact.head });
      break;
    case 'round.ended':
      changeTask({ fixRounds: (task?.fixRounds ?? 0) + 1 });
      break;
    case 'finding.raised': {
      const earlier = run.findings.filter(({ subject }) => subject === fact.finding.subject);
      run.findings.push({ ...fact.finding, id: `F${earlier.length + 1}`, state: fact.deferred ? 'deferred' : 'open' });
      break;
    }
    case 'finding.settled': {
      const finding = run.findings.find(({ subject, id }) => subject === fact.subject && id === fact.id);
      if (finding && finding.state !== 'parked') {
        const { state, round: settledIn, evidence, unchanged } = fact;
        Object.assign(finding, { state, settledIn, evidence, unchanged });
      }
      break;
    }
    case 'sandbox.mended':
      run.settings = { ...run.settings, sandbox: withMend(run.settings.sandbox, fact.mend) };
      break;
    case 'ruling.made': {
      const { ruling } = fact;
      run.rulings.push(ruling);
      const finding = run.findings.find(({ subject, id }) => subject === ruling.subject && id === ruling.finding);
      if (finding) finding.ruling = ruling;
      break;
    }
    case 'queue.changed': {
      const { kind: _, ...change } = fact;
      const before = run.queue.find((entry) => entry.run === fact.run);
      const spend = before ?? { costUsd: 0, tokens: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
      upsert(run.queue, (entry) => entry === before, { ...spend, reason: undefined, cause: undefined, ...change });
      break;
    }
    case 'queue.spent': {
      const entry = run.queue.find((queued) => queued.run === fact.run);
      if (entry) Object.assign(entry, { costUsd: fact.costUsd, tokens: fact.tokens });
      break;
    }
    case 'run.landed':
      foldLanding(run, fact);
      break;
  }
}

function upsert<T extends object>(list: T[], matches: (item: T) => boolean, item: NoInfer<T>): T {
  const found = list.find(matches);
  if (found) return Object.assign(found, item);
  list.push(item);
  return item;
}
