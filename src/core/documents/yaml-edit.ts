import { dump } from 'js-yaml';
import { knownName } from './spelling';
import { parseYaml } from './yaml';
import type { Outline } from './yaml-outline';

/*
 * Edits that leave the rest of the text as it is. They cover the layouts that people write by hand and not all of
 * YAML, so the caller reads the result back before saving it.
 */

/** Gives a value to a key that is missing or empty, and makes the keys above it as needed. */
export function setValue(text: string, path: string[], value: string | boolean | string[]): string {
  const { node, rest } = descend(text, path);
  const added = rest.reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
  if (!node || (node.keyStart < 0 && !node.flow)) {
    const end = Math.max(node?.start ?? 0, 0);
    const closing = node ? text.slice(end).search(/^(\.\.\.|---)\s*$/m) : -1;
    return insertLines(
      text,
      closing < 0 ? text.length : end + closing,
      node ? columnOf(text, firstKeyOf(node)) : 0,
      added,
    );
  }
  if (node.kind !== 'map') return replaceScalar(text, node, added);
  if (!node.flow) return insertLines(text, nextLine(text, node.keyStart), columnOf(text, firstKeyOf(node)), added);
  const pair = inline(added).slice(1, -1);
  return splice(text, node.start + 1, node.start + 1, node.children.size > 0 ? `${pair}, ` : pair);
}

/** Adds to the list at the path, which now holds `present`. It may be missing, or written as a single value. */
export function appendItems(text: string, path: string[], present: string[], items: string[]): string {
  const { node, rest } = descend(text, path);
  if (rest.length > 0 || node?.kind !== 'list') return setValue(text, path, [...present, ...items]);
  const last = [...node.children.values()].findLast(({ start }) => start >= 0);
  if (!node.flow) {
    return insertLines(text, nextLine(text, last ? last.end - 1 : node.start), columnOf(text, node.start), items);
  }
  const at = last ? spanOf(text, last)[1] : node.start + 1;
  return splice(text, at, at, `${last ? ', ' : ''}${inline(items).slice(1, -1)}`);
}

/** The last node on the path that the text has, and what is left of the path. */
function descend(text: string, path: string[]): { node: Outline | undefined; rest: string[] } {
  const document = parseYaml(text, '');
  let node = 'problem' in document ? undefined : document.outline;
  for (const [index, key] of path.entries()) {
    const spelling = node?.kind === 'map' ? knownName([...node.children.keys()], key) : undefined;
    if (spelling === undefined) return { node, rest: path.slice(index) };
    node = node?.children.get(spelling);
  }
  return { node, rest: [] };
}

function replaceScalar(text: string, node: Outline, value: unknown): string {
  if (node.start >= 0) return splice(text, ...spanOf(text, node), inline(value));
  if (typeof value !== 'string') {
    return insertLines(text, nextLine(text, node.keyStart), columnOf(text, node.keyStart) + 2, value);
  }
  const at = text.indexOf(':', node.keyStart) + 1;
  return splice(text, at, at, ` ${inline(value)}`);
}

/** A scalar with its quotes. */
function spanOf(text: string, { start, end }: Outline): [number, number] {
  return /["']/.test(text[start - 1] ?? '') ? [start - 1, end + 1] : [start, end];
}

function inline(value: unknown): string {
  return dump(value, { flowLevel: 0, lineWidth: -1, forceQuotes: true, quoteStyle: 'double' }).trimEnd();
}

function insertLines(text: string, at: number, indent: number, value: unknown): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lines = dump(value, { lineWidth: -1, quoteStyle: 'double' }).trimEnd().split('\n');
  const opening = /^\uFEFF?$/.test(text.slice(0, at)) || /[\r\n]/.test(text[at - 1] ?? '') ? '' : lineEnd;
  return splice(text, at, at, opening + lines.map((line) => ' '.repeat(indent) + line + lineEnd).join(''));
}

function firstKeyOf(map: Outline): number {
  return [...map.children.values()][0]?.keyStart ?? map.start;
}

/** The indentation of the line that holds the offset. */
function columnOf(text: string, offset: number): number {
  const lineStart = Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
  return Math.max(text.slice(lineStart).search(/[^ ]/), 0);
}

function nextLine(text: string, offset: number): number {
  return offset + (/^[^\r\n]*(\r\n?|\n|$)/.exec(text.slice(offset))?.[0].length ?? 0);
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
