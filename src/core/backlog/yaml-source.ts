import { isDeepStrictEqual } from 'node:util';
import { parseYaml } from '../documents/yaml';
import type { Outline } from '../documents/yaml-outline';
import { InputError, type Problem } from '../problem';
import { isMapping, keyIn, type TaskSource } from './fields';
import { errorAt } from './task-file';

export type YamlSource = TaskSource & { outline: Outline };
type Parse = (text: string) => YamlSource | { problem: Problem };

export const REASON_KEY = 'blocked_reason';

export function yamlSource(text: string, file: string, firstLine = 1): YamlSource | { problem: Problem } {
  // A pasted no-break space after a key would unmake the key. A space keeps every offset.
  const document = parseYaml(text.replace(/^(\w+:)\u00a0/gm, '$1 '), file, firstLine);
  if ('problem' in document) return document;
  const { value, outline, lineOf } = document;
  if (!outline || !isMapping(value)) {
    const found = value === null ? 'This file is empty' : `This is ${Array.isArray(value) ? 'a list' : 'plain text'}`;
    return { problem: errorAt(file, lineOf([]), `${found}. A task has keys, such as "id: TASK_1" and "title: …".`) };
  }
  return {
    file,
    values: value,
    outline,
    lineOf: (key) => lineOf([key]),
    typed: (path) => {
      const node = path.reduce<Outline | undefined>((parent, step) => parent?.children.get(`${step}`), outline);
      return node?.kind === 'scalar' ? /^[\w.+-]+/.exec(text.slice(node.start, node.start + 200))?.[0] : undefined;
    },
  };
}

/**
 * Sets or removes one top-level key and leaves every other character alone. The result is parsed again, and refused
 * unless that key is all that differs.
 */
export function withKey(text: string, name: string, value: string | undefined, parse: Parse): string {
  const source = parse(text);
  if ('problem' in source) throw new InputError('A task file does not parse.', [source.problem]);
  const key = keyIn(source.values, name) ?? name;
  if (source.values[key] === value) return text;
  const { children, flow } = source.outline;
  const node = children.get(key);
  let changed: string;
  if (!node) changed = added(text, source, key, value ?? '');
  else if (value === undefined) changed = removed(text, node, flow);
  else if (name === 'status') changed = replaced(text, node, flow, value);
  // Any other value may have been wrapped over several lines.
  else changed = withKey(withKey(text, key, undefined, parse), key, value, parse);

  const { [key]: _, ...others } = source.values;
  const result = parse(changed);
  if (
    'values' in result &&
    isDeepStrictEqual(result.values, value === undefined ? others : { ...others, [key]: value })
  ) {
    return changed;
  }
  const message = `"${key}" cannot be changed without changing more. Write it as a plain "${key}: value" line.`;
  throw new InputError('The task was left as it is.', [errorAt(source.file, source.lineOf(key), message)]);
}

function replaced(text: string, { start, keyStart }: Outline, flow: boolean, value: string): string {
  const isPlain = /^\p{L}[\p{L}\d _-]*$/u.test(value);
  if (start < 0) {
    const colon = text.indexOf(':', keyStart) + 1;
    return `${text.slice(0, colon)} ${isPlain ? value : quoted(value)}${text.slice(colon)}`;
  }
  const quote = /["']/.exec(text[start - 1] ?? '')?.[0] ?? '';
  // The value of a block scalar begins with its indentation.
  const from = quote ? start - 1 : start + Math.max(text.slice(start).search(/\S/), 0);
  const plain = flow ? /^[^\s,}]+( +[^\s#,}][^\s,}]*)*/ : /^\S+( +[^\s#]\S*)*/;
  const old = (quote ? /^("[^"]*"|'(?:[^']|'')*')/ : plain).exec(text.slice(from))?.[0] ?? '';
  return text.slice(0, from) + (isPlain ? quote + value + quote : quoted(value)) + text.slice(from + old.length);
}

/** A key goes in above another, since only there is it sure not to become part of a value that spans lines. */
function added(text: string, { outline, values }: YamlSource, key: string, value: string): string {
  const keys = [...outline.children.keys()];
  const below = keys[keys.indexOf(keyIn(values, 'status') ?? keyIn(values, 'title') ?? '') + 1] ?? keys.at(-1) ?? '';
  const start = startOfKey(text, outline.children.get(below)?.keyStart ?? 0);
  if (outline.flow) return `${text.slice(0, start)}"${key}": ${quoted(value)}, ${text.slice(start)}`;
  const indent = text.slice(startOfLine(text, start), start);
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  return `${text.slice(0, start)}${key}: ${quoted(value)}${lineEnd}${indent}${text.slice(start)}`;
}

function removed(text: string, { keyStart }: Outline, flow: boolean): string {
  const start = startOfKey(text, keyStart);
  if (flow) return text.slice(0, start) + text.slice(start).replace(/^[^:]*:\s*("(?:[^"\\]|\\.)*"|[^,}]*),? ?/, '');
  const from = startOfLine(text, start);
  const [own = '', ...rest] = text.slice(from).split(/(?<=\n|\r(?!\n))/);
  const next = rest.findIndex((line) => line.trim() !== '' && line.search(/\S/) <= start - from);
  const inside = rest.slice(0, next < 0 ? undefined : next).findLastIndex((line) => line.trim() !== '') + 1;
  return text.slice(0, from) + text.slice(from + own.length + rest.slice(0, inside).join('').length);
}

function startOfKey(text: string, keyStart: number): number {
  return /["']/.test(text[keyStart - 1] ?? '') ? keyStart - 1 : keyStart;
}

function startOfLine(text: string, offset: number): number {
  return Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
}

/** A JSON string is a YAML one, once the characters that YAML takes only as escapes are written so. */
function quoted(value: string): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
