import { type DumpOptions, dump } from 'js-yaml';
import { knownName } from './spelling';
import type { Outline } from './yaml-outline';

// These edits leave the rest of the text as it is. They cover the layouts that people write and not all of YAML, so
// the caller must parse the result before saving it.
// The `yaml` package is not used: even with no edit, it rewrites indentation, spacing, line ends and the BOM.

/** A YAML text, and the outline that `parseYaml` gave for it. */
export interface Editable {
  text: string;
  outline?: Outline;
}

/**
 * Sets the value at the path, and adds the keys that are missing. A new key goes above its sibling `above` if that is
 * given. Otherwise it goes first under its parent key, or last in the document.
 */
export function setValue({ text, outline }: Editable, path: string[], value: unknown, above?: Outline): string {
  const { node, missing } = descend(outline, path);
  const added = missing.reduceRight((inner, key) => ({ [key]: inner }), value);
  if (!node) return insertLines(text, text.length, 0, added);
  if (missing.length === 0 || node.kind !== 'map') return replaceScalar(text, node, added);
  const firstKey = [...node.children.values()][0]?.keyStart ?? node.start;
  if (node.flow) {
    const pair = inline(added, { quoteFlowKeys: text[firstKey - 1] === '"' }).slice(1, -1);
    return splice(text, node.start + 1, node.start + 1, node.children.size > 0 ? `${pair}, ` : pair);
  }
  const end = node.start + text.slice(node.start).search(/^(\.\.\.|---)\s*$|$(?![\r\n])/m);
  const at = above ? lineStart(text, above.keyStart) : node.keyStart < 0 ? end : nextLine(text, node.keyStart);
  return insertLines(text, at, indentAt(text, firstKey), added);
}

/** Adds items to the list at the path, which now holds `present`. The list may be missing, or be a single value. */
export function appendItems(source: Editable, path: string[], present: string[], items: string[]): string {
  const { text, outline } = source;
  const { node, missing } = descend(outline, path);
  if (missing.length > 0 || node?.kind !== 'list') return setValue(source, path, [...present, ...items]);
  const last = [...node.children.values()].findLast(({ start }) => start >= 0);
  const end = last ? endOf(text, last) : node.start + 1;
  if (!node.flow) return insertLines(text, nextLine(text, end), indentAt(text, node.start), items);
  return splice(text, end, end, `${last ? ', ' : ''}${inline(items).slice(1, -1)}`);
}

/** Removes a top-level key with its value. */
export function removeKey({ text, outline }: Editable, key: string): string {
  const node = outline?.children.get(key);
  if (!node) return text;
  const end = endOf(text, node);
  if (!outline?.flow) return splice(text, lineStart(text, node.keyStart), nextLine(text, end), '');
  return text.slice(0, node.keyStart).replace(/["']$/, '') + text.slice(end).replace(/^[\s\]]*(, ?)?/, '');
}

/** Returns the last node on the path that the document has, and the keys below it. */
function descend(node: Outline | undefined, path: string[]): { node?: Outline; missing: string[] } {
  const [key, ...rest] = path;
  const spelling = key && node?.kind === 'map' ? knownName([...node.children.keys()], key) : undefined;
  return spelling === undefined ? { node, missing: path } : descend(node?.children.get(spelling), rest);
}

function replaceScalar(text: string, node: Outline, value: unknown): string {
  if (node.start >= 0) {
    const [start, end] = spanOf(text, node);
    const quoteStyle = text[start] === "'" ? 'single' : 'double';
    const forceQuotes = typeof value !== 'string' || start < node.start;
    // The brackets make the writer quote whatever could not stand unquoted between brackets.
    return splice(text, start, end, inline([value], { quoteStyle, forceQuotes }).slice(1, -1));
  }
  if (typeof value !== 'string') {
    return insertLines(text, nextLine(text, node.keyStart), indentAt(text, node.keyStart) + 2, value);
  }
  const at = text.indexOf(':', node.keyStart) + 1;
  return splice(text, at, at, ` ${inline(value)}`);
}

/** Returns the offsets of a scalar with its quotes, and without the white space around a block scalar. */
function spanOf(text: string, { start, end }: Outline): [number, number] {
  if (/["']/.test(text[start - 1] ?? '')) return [start - 1, end + 1];
  const written = text.slice(start, end);
  return [start + Math.max(written.search(/\S/), 0), start + written.trimEnd().length];
}

/** Returns the offset past the last scalar in a node, or an offset in the node's first line if it has none. */
function endOf(text: string, node: Outline): number {
  const last = [...node.children.values()].at(-1);
  if (last) return Math.max(node.keyStart, endOf(text, last));
  return node.end < 0 ? Math.max(node.keyStart, node.start) : spanOf(text, node)[1];
}

function inline(value: unknown, options: DumpOptions = {}): string {
  return dump(value, { flowLevel: 0, lineWidth: -1, forceQuotes: true, quoteStyle: 'double', ...options }).trimEnd();
}

function insertLines(text: string, at: number, indent: number, value: unknown): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lines = dump(value, { lineWidth: -1, quoteStyle: 'double' }).trimEnd().split('\n');
  const opening = /(^\uFEFF?|[\r\n])$/.test(text.slice(0, at)) ? '' : lineEnd;
  return splice(text, at, at, opening + lines.map((line) => ' '.repeat(indent) + line + lineEnd).join(''));
}

function indentAt(text: string, offset: number): number {
  return Math.max(text.slice(lineStart(text, offset)).search(/[^ ]/), 0);
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
}

function nextLine(text: string, offset: number): number {
  return offset + (/^[^\r\n]*(\r\n?|\n|$)/.exec(text.slice(offset))?.[0].length ?? 0);
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
