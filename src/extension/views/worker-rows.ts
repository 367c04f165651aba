import type { ListedWorker } from '../../core/control/workers';
import { count } from '../../core/wording';
import { joined } from '../lists';
import { ICONS, type Row } from './row';

export function workerRows(workers: ListedWorker[]): Row<never>[] {
  return workers.map(({ name, version, slots, sandbox, doing, refused }) => {
    const row = { id: name, label: name };
    if (refused) return { ...row, description: `refused: Muster ${version}`, tooltip: [refused], icon: ICONS.blocked };
    const jobs = doing.map(({ run, title, since }, at) => ({
      id: `${at}`,
      label: title,
      description: run,
      tooltip: [title, `Run ${run}`, `Since ${new Date(since).toLocaleTimeString()}`],
      icon: ICONS.running,
    }));
    return {
      ...row,
      description: joined(jobs.length === 0 && 'idle', count(slots, 'slot'), !sandbox && 'no sandbox'),
      icon: { id: jobs.length > 0 ? 'vm-running' : 'vm' },
      children: jobs.length > 0 ? () => jobs : undefined,
      expanded: true,
    };
  });
}
