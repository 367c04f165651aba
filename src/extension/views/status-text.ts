import { isLive, type RunState } from '../../core/journal/state';
import { waitingCount, workingAgents } from '../../core/reports/run-view';
import { count, dollars } from '../../core/wording';
import { joined, present } from '../lists';

export interface Status {
  waiting: number;
  /** This is unset when nothing is live and nothing waits. */
  item?: { icon: string; text: string; tooltip: string };
}

export function statusOf(runs: RunState[]): Status {
  const live = runs.filter(isLive);
  const waiting = runs.reduce((sum, run) => sum + waitingCount(run), 0);
  if (live.length === 0 && waiting === 0) return { waiting };
  const agents = live.reduce((sum, run) => sum + workingAgents(run).length, 0);
  // A scheduler's cost includes that of its tasks.
  const own = live.filter((run) => !run.spec.parent);
  const estimated = own.some((run) => run.spec.estimatedCost);
  const spend = dollars(own.reduce((sum, run) => sum + run.costUsd, 0));
  const busy = agents > 0 || live.some((run) => run.status === 'running');
  const tooltip = present(
    live.length > 0 && `${count(agents, 'agent')} at work in ${count(own.length, 'run')}`,
    live.length > 0 && `${spend} ${estimated ? 'estimated' : 'spent'}`,
    waiting > 0 && `${waiting} waiting for you`,
  );
  return {
    waiting,
    item: {
      icon: waiting > 0 ? 'bell-dot' : busy ? 'loading~spin' : 'watch',
      text: joined(
        waiting > 0 && `${waiting} waiting`,
        agents > 0 ? count(agents, 'agent') : waiting === 0 && (busy ? 'Working' : 'On hold'),
        live.length > 0 && `${estimated ? '~' : ''}${spend}`,
      ),
      tooltip: `Muster: ${tooltip.join(', ')}`,
    },
  };
}
