import type { RunEvent } from './events';

const STOPPED = 'interrupted by user';

/** Changes an event of an earlier release in place. There, only its words told a stopped agent from a failed one. */
export function upgrade(event: RunEvent): void {
  if (event.type === 'facts.recorded') {
    for (const fact of event.facts) {
      if (fact.kind === 'task.blocked' && fact.reason.startsWith(STOPPED)) fact.cause ??= { kind: 'stopped' };
    }
  } else if (event.type === 'step.done' && /^\d+\/blocked-\d+$/.test(event.key) && Array.isArray(event.value)) {
    event.value = event.value.filter((reason) => reason !== STOPPED);
  }
}
