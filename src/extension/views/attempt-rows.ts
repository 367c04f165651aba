import type { RunState } from '../../core/journal/state';
import { type AttemptsView, type AttemptView, agentText } from '../../core/reports/attempts';
import { shortCost } from '../../core/reports/spend';
import { canChoose, rivalsOf, standingOf } from '../attempt-words';
import { joined } from '../lists';
import { ICONS, type Icon, type Row } from './row';

const ATTEMPT_ICONS: Record<AttemptView['status'], Icon> = {
  ...ICONS,
  green: ICONS.done,
  red: ICONS.failed,
  untested: ICONS.pending,
};

/** Returns all of an attempt's row but its target. `writer` is the row of its agent, if that is at work. */
export function attemptRow(
  run: RunState,
  view: AttemptsView,
  attempt: AttemptView,
  writer: Row<unknown> | undefined,
): Omit<Row<unknown>, 'target' | 'children'> {
  const { number, status, chosen, costUsd, commit, reason, log } = attempt;
  const standing = standingOf(view, attempt);
  const lost = status === 'green' && view.choice && !chosen;
  return {
    id: `attempt:${number}`,
    label: `Attempt ${number}`,
    description: writer
      ? joined(agentText(attempt), writer.description)
      : joined(
          chosen && 'chosen',
          status !== 'running' && standing,
          agentText(attempt),
          costUsd !== undefined && shortCost(run, costUsd),
        ),
    tooltip: [`Attempt ${number}: ${standing}`, agentText(attempt), chosen ? view.choice?.why : undefined, reason],
    icon: lost ? ICONS.superseded : ATTEMPT_ICONS[status],
    state: joined(chosen && 'chosen', status),
    can: [
      'panel',
      log !== undefined && 'output',
      writer && 'tell',
      writer && 'steer',
      commit && 'review',
      rivalsOf(view, attempt).length > 0 && 'compare',
      canChoose(run, view, attempt) && 'choose',
    ],
    open: writer ? 'muster.showOutput' : 'muster.openPanel',
  };
}
