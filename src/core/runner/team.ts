import type { Activity } from '../agents/driver';
import type { Fact, MemberStatus } from '../journal/events';
import type { Journal } from '../journal/journal';
import { teammateId } from '../journal/paths';
import type { RunState } from '../journal/state';
import { oneLine } from '../wording';

/**
 * Keeps the journal's record of a legion's team. The record must be whole before the lead's call ends, or else the team
 * counts as not formed, and the lead is paid for again.
 */
export class TeamRecord {
  /** The journal could not take these yet, as on a full disk. */
  private readonly unwritten: Activity[] = [];

  constructor(private readonly journal: Journal) {}

  add(activity: Activity): void {
    this.unwritten.push(activity);
    this.flush();
  }

  /** Takes activity from the stream of a call whose runner died, which may hold more than the journal got. */
  replay(activity: Activity): void {
    if (activity.kind !== 'spawn' && activity.kind !== 'teammate-ended') return;
    const member = this.journal.state.members.find(({ id }) => id === teammateId(activity.name));
    const recordedAt = activity.kind === 'spawn' ? member?.startedAt : member?.endedAt;
    if (recordedAt === undefined) this.add(activity);
  }

  flush(): void {
    const { journal, unwritten } = this;
    for (; unwritten[0]; unwritten.shift()) {
      const facts = teamFacts(journal.state, unwritten[0]);
      if (facts.length > 0) journal.append({ type: 'facts.recorded', facts });
      // A lead that goes on after a power cut does not spawn its team again, so this is the only record of it.
      if (unwritten[0].kind === 'spawn') journal.sync();
    }
  }
}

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
