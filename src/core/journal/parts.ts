import type { Fact, Range } from './events';
import type { OwnPart, RunState } from './state';

// A run's branch holds the person's commits as well as the run's. This file keeps track of which change is the run's.

type Based = Extract<Fact, { kind: 'branch.based' }>;
type Landed = Extract<Fact, { kind: 'run.landed' }>;

/** Returns the run's own change, oldest part first. The last part is the one that the run is still adding to. */
export function ownParts(run: RunState): OwnPart[] {
  const open = openPart(run);
  return open ? [...run.own.parts, { ...open, runs: unassigned(run) }] : run.own.parts;
}

/** Returns what the branch has gained since it last landed or took in the target, if anything. */
export function openPart({ own, head }: RunState): Range | undefined {
  return own.base && head && own.base !== head ? { base: own.base, head } : undefined;
}

/** A new base counts only once the branch has moved to it. */
export function foldMove(run: RunState, head: string): void {
  const { next } = run.own;
  const wasLanded = run.landed?.head === run.head;
  run.head = head;
  if (next?.head !== head) return;
  close(run, next, {});
  if (run.landed && wasLanded && next.parts.length === 0) run.landed = { ...run.landed, head };
}

export function foldBase(run: RunState, fact: Based): void {
  run.own.next = fact;
  if (run.head === fact.head) foldMove(run, fact.head);
}

export function foldLanding(run: RunState, fact: Landed): void {
  const { form, head, url } = fact;
  run.landed = { form, head, url };
  // A pull request is not on the target yet.
  if (form === 'pr') return;
  const open = openPart({ ...run, head });
  close(run, { ...fact, parts: fact.parts ?? (open ? [open] : []) }, { form });
  for (const entry of run.queue) if (entry.status === 'awaiting-landing') entry.status = 'done';
}

/** A part keeps its place and its own range, however often it is merged and landed. */
function close(run: RunState, fact: Omit<Based, 'kind'>, landed: Pick<OwnPart, 'form'>): void {
  const parts = [...run.own.parts];
  const runs = unassigned(run);
  for (const part of fact.parts) {
    const at = parts.findIndex(({ head }) => head === part.head);
    parts[at < 0 ? parts.length : at] = { runs, ...parts[at], ...part, ...landed };
  }
  const [first = fact.head, second] = new Set(parts.map((part) => (part.merged ?? part).base));
  run.own = { base: fact.head, since: second ? (fact.since ?? run.own.since) : first, parts };
}

/** Lists the runs of a scheduler's tasks whose work is on its branch, and in no closed part. */
function unassigned({ queue, own }: RunState): string[] {
  const assigned = new Set(own.parts.flatMap(({ runs }) => runs));
  return queue.filter(({ run, status }) => status === 'awaiting-landing' && !assigned.has(run)).map(({ run }) => run);
}
