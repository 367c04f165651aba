import { isDeepStrictEqual } from 'node:util';
import { parseYaml } from '../documents/yaml';
import { removeKey, setValue } from '../documents/yaml-edit';
import type { Outline } from '../documents/yaml-outline';
import { InputError, type Problem } from '../problem';
import { isMapping, keyIn, type TaskSource } from './fields';
import { errorAt } from './task-file';

export type YamlSource = TaskSource & { outline: Outline };
type Parse = (text: string) => YamlSource | { problem: Problem };

export const REASON_KEY = 'blocked_reason';

export function yamlSource(text: string, file: string, firstLine = 1): YamlSource | { problem: Problem } {
  // YAML sees no key before a pasted no-break space. A plain space in its place keeps every offset.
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
  const { outline } = source;
  const keys = [...outline.children.keys()];
  // A new key goes above another, since only there is it sure not to become part of a value that spans lines.
  const next = keys[keys.indexOf(keyIn(source.values, 'status') ?? keyIn(source.values, 'title') ?? '') + 1];
  let changed: string;
  if (value === undefined) changed = removeKey({ text, outline }, key);
  // A reason may be a list or a block of text, so the old one is removed as a whole.
  else if (name === REASON_KEY && keys.includes(key))
    changed = withKey(withKey(text, key, undefined, parse), key, value, parse);
  else changed = setValue({ text, outline }, [key], value, outline.children.get(next ?? keys.at(-1) ?? ''));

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
