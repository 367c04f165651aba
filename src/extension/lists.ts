/** Node 20 lacks `Map.groupBy`. */
export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Sorts T2 before T10. */
export function inOrder(a: string, b: string): number {
  const padded = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(8, '0'));
  return a === b ? 0 : padded(a) < padded(b) ? -1 : 1;
}

export function present(...texts: (string | false | undefined)[]): string[] {
  return texts.filter((text): text is string => Boolean(text));
}

export function joined(...texts: (string | false | undefined)[]): string {
  return present(...texts).join(' · ');
}
