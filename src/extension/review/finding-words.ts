import type { Ruling } from '../../core/journal/events';
import type { Finding } from '../../core/journal/state';
import type { Anchor } from './placement';

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function authorName(by: Finding['by'] | Ruling['by']): string {
  return by === 'person' ? 'You' : capital(by.replace(/(?<!^re)-/, ' '));
}

export function raiserName({ by, from }: Pick<Finding, 'by' | 'from'>): string {
  return from ? `${from.author ?? 'A check'} on GitHub` : authorName(by);
}

export function findingName({ subject, id }: Pick<Finding, 'subject' | 'id'>): string {
  return `${subject} ${id}`.trim();
}

export function stateName({ state, settledIn, ruling }: Finding): string {
  if (state === 'addressed' && settledIn !== undefined) return `Addressed in round ${settledIn}`;
  return state === 'parked' && ruling?.by === 'person' ? 'Dismissed' : capital(state);
}

export function locationOf({ file, line }: Anchor): string | undefined {
  return file && line ? `${file}:${line}` : file;
}

export function isDismissible({ state }: Finding): boolean {
  return state === 'open' || state === 'deferred';
}
