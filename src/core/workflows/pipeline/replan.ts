import { factsOf, type RunState, type Task } from '../../journal/state';
import type { Run } from '../run';
import { usableCheck } from '../stages/integration';
import type { Blocked } from '../stages/work';
import { approve, isOvertaken } from './approval';
import { draftPlan, type PlanningRound } from './planning';

/** Plans what is unfinished anew. If a person sends a blocked task on meanwhile, the plan stays, and that is no failure. */
export async function replan(run: Run): Promise<Blocked | undefined> {
  const planning = await run.step('desk', ({ state, branch }) => planningRoundFor(state, branch.head));
  const draft = await draftPlan(run, planning);
  const blocked = 'blocked' in draft ? draft : await approve(run, planning, draft);
  if (!blocked) return undefined;
  const text = planning.replanning?.plan;
  if (text !== undefined)
    run.record('dropped', { kind: 'plan.dropped' }, { kind: 'report.written', name: 'plan.md', text });
  return (await run.read('overtaken', isOvertaken)) ? undefined : blocked;
}

export function planningRoundFor(state: RunState, head: string): PlanningRound {
  const { tasks } = state;
  const approved = factsOf(state, 'plan.approved').at(-1);
  const stands = ({ status, reverted }: Task): boolean => status === 'done' && !reverted;
  return {
    round: approved ? approved.round + 1 : 0,
    head,
    check: usableCheck(state),
    replanning: approved && { plan: approved.text, tasks },
    done: tasks.filter(stands).map(({ id }) => id),
    superseded: tasks.filter((task) => !stands(task)).map(({ id }) => id),
  };
}
