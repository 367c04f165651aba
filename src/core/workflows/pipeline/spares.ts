import type { PlanTask } from '../../plans/plan';
import type { Run } from '../run';

/**
 * Has worktrees made ahead for the tasks that can start next, or for one task while there is no plan. With no set-up, a
 * spare pays only once tasks wait for their turn, when it keeps the merge queue from taking the next task's worktree.
 */
export function addSpares(run: Run, tasks?: PlanTask[]): Promise<void> {
  return run.derive(async ({ state, worktrees, branch }) => {
    const { limits, worktrees: settings } = state.settings;
    const done = state.tasks.filter(({ status }) => status === 'done').map(({ id }) => id);
    const left = tasks?.filter(({ id, readonly }) => !readonly && !done.includes(id));
    if (settings.setup) {
      const ready = left?.filter(({ depends }) => depends.every((id) => done.includes(id))).length ?? 1;
      worktrees.addSpares(branch.head, Math.min(ready, limits.maxParallel));
    } else if (state.tasks.length > 0 && (left?.length ?? 0) > limits.maxParallel && limits.maxParallel > 1) {
      worktrees.addSpares(branch.head, limits.maxParallel);
    }
  });
}
