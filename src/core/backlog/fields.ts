import { stripVTControlCharacters } from 'node:util';
import type { Problem } from '../problem';
import { BACKLOG_LIMITS } from './limits';
import type { BacklogTask, Priority } from './task';

export type Mapping = Record<string, unknown>;

/** Holds a task's keys and values, from YAML or JSON. */
export interface TaskSource {
  file: string;
  values: Mapping;
  lineOf(key: string): number;
  /** Returns a number as it was typed, so that 007 and 1.10 stay what they are. */
  typed?(path: (string | number)[]): string | undefined;
}

const PRIORITY_WORDS: [RegExp, Priority][] = [
  [/^(p?[ -]?0|critical|urgent|highest)\b/i, 'P0'],
  [/^(p?[ -]?1|high)\b/i, 'P1'],
  [/^(p?[ -]?2|medium|normal)\b/i, 'P2'],
  [/^(p?[ -]?3|low|lowest)\b/i, 'P3'],
];

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns the key as the file spells it, in any letter case and with any separator. */
export function keyIn(values: Mapping, name: string): string | undefined {
  if (Object.hasOwn(values, name)) return name;
  const wanted = plainWord(name);
  return Object.keys(values).find((key) => plainWord(key) === wanted);
}

export function valueIn(values: Mapping, name: string): unknown {
  const key = keyIn(values, name);
  return key === undefined ? undefined : values[key];
}

export function textIn(values: Mapping, name: string): string {
  return scalarText(valueIn(values, name)) ?? '';
}

/** "In Progress", "in-progress" and "IN_PROGRESS" are one word. */
export function plainWord(text: string): string {
  return text.toLowerCase().replace(/[\s_'’-]/g, '');
}

export function oneLine(text: string, most: number): string {
  const line = stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return line.length > most ? `${line.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}

function scalarText(value: unknown): string | undefined {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value).trim() : undefined;
}

export type CommonFields = Pick<BacklogTask, 'id' | 'title' | 'priority' | 'dependencies' | 'file' | 'line'>;

/** Reads the keys that all formats share. Returns undefined when a problem keeps the task from being used. */
export function commonFields(source: TaskSource, fallbackId: string, problems: Problem[]): CommonFields | undefined {
  const { file, values } = source;
  const report = (key: string, message: string, severity: Problem['severity'] = 'error'): undefined => {
    problems.push({ file, line: source.lineOf(keyIn(values, key) ?? key), message, severity });
    return undefined;
  };
  const idText = (value: unknown, path: (string | number)[]): string | undefined =>
    (typeof value === 'number' ? source.typed?.(path) : undefined) ?? scalarText(value);

  const idKey = keyIn(values, 'id') ?? 'id';
  const id = idText(values[idKey] ?? '', [idKey])?.replace(/^$/, () => fallbackId);
  if (id === '') return report('id', 'This task has no "id".');
  if (id === undefined || id.length > BACKLOG_LIMITS.idLength || /[/\\\p{Cc}]|^[.-]/u.test(id)) {
    const rule = `text of up to ${BACKLOG_LIMITS.idLength} characters that has no slash and starts with no dot or dash`;
    return report('id', `"id" must be ${rule}, such as TASK_1.`);
  }

  const listKey = keyIn(values, 'dependencies') ?? keyIn(values, 'depends_on') ?? keyIn(values, 'depends') ?? '';
  const list = (listKey && values[listKey]) ?? [];
  const named = Array.isArray(list)
    ? list.map((item, at) => idText(isMapping(item) ? item.id : (item ?? ''), [listKey, at]))
    : [idText(list, [listKey])];
  if (named.includes(undefined))
    return report(listKey, `"${listKey}" must be a list of ids, such as [TASK_1, TASK_2].`);
  const dependencies = named
    .flatMap((text = '') => text.split(/[,;\n]|(?<=\d) +(?=\S)/))
    .map((text) => text.trim())
    .filter((text) => !/^(|-|none|n\/a)$/i.test(text));
  if (dependencies.length > BACKLOG_LIMITS.dependencies) {
    return report(listKey, `This task has more than ${BACKLOG_LIMITS.dependencies} dependencies, which is the limit.`);
  }

  const said = scalarText(valueIn(values, 'priority') ?? '');
  const priority = PRIORITY_WORDS.find(([words]) => words.test(said ?? ''))?.[1];
  if (!priority && said !== '') report('priority', '"priority" must be P0, P1, P2 or P3. It counts as P2.', 'warning');

  const title = textIn(values, 'title') || textIn(values, 'name') || textIn(values, 'description').split('\n', 1)[0];
  return {
    id,
    title: oneLine(title || id, BACKLOG_LIMITS.titleLength),
    priority: priority ?? 'P2',
    dependencies,
    file,
    line: source.lineOf(idKey),
  };
}
