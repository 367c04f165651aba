import { COLLECTION_STYLE, EVENT_ID, type Event, getScalarValue } from 'js-yaml';

export type YamlPath = readonly (string | number)[];

/** Records where a value is in the source. Offsets are -1 for a value that is left out, as in `key:`. */
export interface Outline {
  kind: 'scalar' | 'list' | 'map' | 'alias';
  /** Is true for a collection in brackets or braces. */
  flow: boolean;
  start: number;
  /** Points just past a scalar's text, inside its quotes as `start` is. It is -1 for any other kind. */
  end: number;
  /** Points at the value's key, if it has one. */
  keyStart: number;
  /** A list's keys are its indexes as text. An alias shares the children of the value that it names. */
  children: ReadonlyMap<string, Outline>;
  /** Counts the values and characters that the node holds once its aliases are expanded. */
  weight: number;
  /** Counts the node's levels of nesting once its aliases are expanded. */
  depth: number;
}

const NO_CHILDREN: ReadonlyMap<string, Outline> = new Map();

/** Returns the outline of each document in the events. An alias inside the value that it names weighs `Infinity`. */
export function outlinesOf(events: Event[], source: string): Outline[] {
  const anchors = new Map<string, Outline>();
  let next = 0;

  function atEnd(): boolean {
    if (events[next]?.type !== EVENT_ID.POP) return false;
    next++;
    return true;
  }

  function read(): Outline {
    const event = events[next++];
    const node: Outline = {
      kind: 'scalar',
      flow: false,
      start: -1,
      end: -1,
      keyStart: -1,
      children: NO_CHILDREN,
      weight: 1,
      depth: 0,
    };
    if (!event || !('anchorStart' in event)) return node;
    const anchor = source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS)
      return { ...node, ...anchors.get(anchor), kind: 'alias', start: event.anchorStart, keyStart: -1 };
    if (anchor) anchors.set(anchor, node);
    if (event.type === EVENT_ID.SCALAR)
      return Object.assign(node, {
        start: event.valueStart,
        end: event.valueEnd,
        weight: 1 + event.valueEnd - event.valueStart,
      });

    const kind = event.type === EVENT_ID.MAPPING ? 'map' : 'list';
    const children = new Map<string, Outline>();
    let weight = 1;
    let depth = 1;
    node.weight = Number.POSITIVE_INFINITY;
    while (!atEnd()) {
      const first = events[next];
      const key = kind === 'map' ? read() : undefined;
      const child = read();
      child.keyStart = key?.start ?? -1;
      children.set(key && first?.type === EVENT_ID.SCALAR ? getScalarValue(source, first) : `${children.size}`, child);
      weight += child.weight + (key?.weight ?? 0);
      depth = Math.max(depth, child.depth + 1);
    }
    return Object.assign(node, {
      kind,
      flow: event.style === COLLECTION_STYLE.FLOW,
      start: event.start,
      children,
      weight,
      depth,
    });
  }

  const documents: Outline[] = [];
  while (next < events.length) {
    next++;
    while (!atEnd()) documents.push(read());
  }
  return documents;
}

/** Returns the offset of the key or item at the path, or of the nearest one above it that the source has. */
export function offsetOf(root: Outline, path: YamlPath): number {
  let node = root;
  let offset = Math.max(root.start, 0);
  for (const step of path) {
    const child = node.children.get(`${step}`);
    if (!child) break;
    node = child;
    const start = child.keyStart >= 0 ? child.keyStart : child.start;
    if (start >= 0) offset = start;
  }
  return offset;
}

/** Turns offsets into line numbers from 0. The text is scanned once, on the first call. */
export function lineFinder(text: string): (offset: number) => number {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length);
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] as number) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}
