import type { Activity } from '../agents/driver';
import type { Fact, MemberStatus } from '../journal/events';
import { teammateId } from '../journal/paths';
import type { RunState } from '../journal/state';
import { oneLine } from '../wording';

/** Turns a legion's activity into facts about its team. */
export function teamFacts(state: RunState, activity: Activity): Fact[] {
  const changed = (name: string, status: MemberStatus, reason?: string): Fact[] => {
    const id = teammateId(name);
    const member = state.members.find((known) => known.id === id);
    if (id === '' || member?.status === status) return [];
    return [{ kind: 'member.changed', id, name: member?.name ?? oneLine(name), status, reason }];
  };
  if (activity.kind === 'spawn') return changed(activity.name, 'running');
  if (activity.kind === 'teammate-ended') {
    return activity.ok ? changed(activity.name, 'done') : changed(activity.name, 'failed', oneLine(activity.summary));
  }
  // A message wakes a teammate that had finished.
  const awake = activity.teammate ? changed(activity.teammate, 'running') : [];
  if (activity.kind !== 'message') return awake;
  const to = activity.to === 'main' ? 'lead' : activity.to;
  return [
    ...awake,
    { kind: 'message.sent', from: activity.teammate ?? 'lead', to, text: activity.text.slice(0, 20_000) },
  ];
}
