import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Node, parseTree } from 'jsonc-parser';
import type { Problem } from '../problem';
import { commonFields, isMapping, keyIn, plainWord, textIn } from './fields';
import { asText, parseJsonList } from './json-list';
import { BACKLOG_LIMITS } from './limits';
import { TASK_MASTER_FILE } from './paths';
import { DEFAULT_TAG } from './places';
import { statusFields, statusOfWord } from './statuses';
import type { Steps } from './steps';
import type { BacklogTask, TaskStatus } from './task';
import { accessProblem, errorAt, failed, type Parsed, type TaskFile } from './task-file';

const NAMES: Record<TaskStatus, string> = {
  backlog: 'pending',
  active: 'in-progress',
  done: 'done',
  blocked: 'blocked',
};
/** Records where each task's object begins in the text that it was parsed from. */
const offsets = new WeakMap<BacklogTask, number>();

export function taskMasterFiles(root: string, problems: Problem[], tag: string): TaskFile[] {
  const file = join(root, TASK_MASTER_FILE);
  if (!existsSync(file)) return [];
  const problem = accessProblem(root, TASK_MASTER_FILE);
  if (problem) {
    problems.push(problem);
    return [];
  }
  const change: TaskFile['change'] = (text, task, status, reason) => {
    const offset = offsets.get(task);
    if (offset === undefined) throw new Error(`The task ${task.id} was not read from this text.`);
    const [above, own] = [text.slice(0, offset), text.slice(offset)];
    const moved = task.status === status ? own : withProperty(own, 'status', NAMES[status]);
    return { text: above + withProperty(moved, 'blockedReason', reason) };
  };
  return [
    { file, maxBytes: BACKLOG_LIMITS.listBytes, context: tag, parse: (text) => parseTasks(text, file, tag), change },
  ];
}

function* parseTasks(text: string, file: string, tag: string): Steps<Parsed> {
  const document = yield* parseJsonList(text, file);
  if ('problem' in document) return failed(document.problem);
  const top = isMapping(document.value) ? document.value : {};
  const tagKey = keyIn(top, tag);
  // Files written before Task Master had tags hold the list at the top.
  const holder = tagKey !== undefined ? top[tagKey] : tag === DEFAULT_TAG && top;
  const listKey = (isMapping(holder) && keyIn(holder, 'tasks')) || 'tasks';
  const list = isMapping(holder) ? holder[listKey] : undefined;
  if (!Array.isArray(list)) {
    const tags = Object.keys(top).filter((key) => isMapping(top[key]) && Array.isArray(top[key].tasks));
    const advice = tags.length > 0 ? ` Set backlog.taskMasterTag to one of: ${tags.slice(0, 20).join(', ')}.` : '';
    return failed(errorAt(file, 1, `This file has no "tasks" list under the tag "${tag}".${advice}`));
  }
  const path = tagKey === undefined ? [listKey] : [tagKey, listKey];
  if (list.length > BACKLOG_LIMITS.tasks) {
    const message = `This list has ${list.length} tasks, and the limit is ${BACKLOG_LIMITS.tasks}.`;
    return failed(errorAt(file, document.positionOf(path).line, message));
  }
  const result: Parsed = { tasks: [], problems: [] };
  for (const [at, values] of list.entries()) {
    yield;
    const { line, offset } = document.positionOf([...path, at]);
    if (!isMapping(values)) {
      result.problems.push(
        errorAt(file, line, `Item ${at + 1} of this list is no task. A task has an "id" and a "title".`),
      );
      continue;
    }
    const source = { file, values, lineOf: () => line };
    const fields = commonFields(source, '', result.problems);
    if (!fields) continue;
    // Subtasks are not listed on their own, so a task that waits for 3.2 waits for 3.
    const parents = fields.dependencies
      .filter((id) => !id.startsWith(`${fields.id}.`))
      .map((id) => id.replace(/^(\d+)\.\d+$/, '$1'));
    const status = statusFields(source, statusOfWord(textIn(values, 'status')), result.problems);
    const task: BacklogTask = {
      ...fields,
      ...status,
      dependencies: parents,
      format: 'task-master',
      text: asText(values),
    };
    result.tasks.push(task);
    offsets.set(task, offset);
  }
  return result;
}

/** Sets or removes a property of the object that `text` begins with. A new one copies the spacing of its neighbour. */
function withProperty(text: string, name: string, value: string | undefined): string {
  const properties = parseTree(text)?.children ?? [];
  const named = (wanted: string): Node | undefined =>
    properties.findLast(({ children }) => children?.[0]?.value === wanted) ??
    properties.find(({ children }) => plainWord(children?.[0]?.value) === plainWord(wanted));
  const endOf = ({ offset, length }: Node): number => offset + length;
  const splice = (from: number, to: number, insert: string): string => text.slice(0, from) + insert + text.slice(to);

  const property = named(name);
  const old = property?.children?.[1];
  if (property && old) {
    if (value !== undefined) return old.value === value ? text : splice(old.offset, endOf(old), JSON.stringify(value));
    const at = properties.indexOf(property);
    const [above, below] = [properties[at - 1], properties[at + 1]];
    return above
      ? splice(endOf(above), endOf(property), '')
      : splice(property.offset, below?.offset ?? endOf(property), '');
  }
  const neighbour = named('status') ?? properties.at(-1);
  if (value === undefined || !neighbour) return text;
  const spacing = text.slice(text.slice(0, neighbour.offset).trimEnd().length, neighbour.offset);
  return splice(endOf(neighbour), endOf(neighbour), `,${spacing}"${name}": ${JSON.stringify(value)}`);
}
