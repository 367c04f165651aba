import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readTextFile } from '../documents/text-file';
import { describeProblem, errorsIn, InputError, type Problem } from '../problem';
import { isMapping, oneLine, textIn, valueIn } from './fields';
import { asText, parseJsonList } from './json-list';
import { BACKLOG_LIMITS } from './limits';
import { musterFile, YAML_NAME } from './muster-format';
import { nextTask, waitsFor } from './order';
import { PIPELINE } from './paths';
import { type Backlog, type BacklogOptions, brokenFilesFor, readBacklog } from './reader';
import { atOnce } from './steps';
import type { Assignment, BacklogTask } from './task';
import { accessProblem, errorAt, isNamedFor, namesInFolder } from './task-file';

const LOOKS_LIKE_ID = /^(([a-z]\w*[_-]|[a-z]{1,4})?\d+[a-z]?(\.\d+)*|task_\w+)$/i;
const TITLE_LENGTH = 80;

interface Resolved {
  assignment: Assignment;
  warnings: string[];
}

/** Returns the task with this id, or else the text itself as a task. Given nothing, it returns the next task. */
export function resolveAssignment(root: string, idOrText: string | undefined, options: BacklogOptions = {}): Resolved {
  if (idOrText === undefined) return takeNext(readBacklog(root, options));
  const id = idOrText.trim();
  if (id === '') throw new InputError('The task is empty. Give an id or say what to do.');
  const plain = { title: oneLine(id.split('\n', 1)[0] ?? '', TITLE_LENGTH), text: idOrText };
  if (id.length > BACKLOG_LIMITS.idLength || id.includes('\n')) return { assignment: plain, warnings: [] };

  const backlog = readBacklog(root, { ...options, named: id });
  const task = backlog.tasks.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (task) return { assignment: assignmentOf(task), warnings: warningsAbout(task, backlog) };
  if (/\s/.test(id)) return { assignment: plain, warnings: [] };

  const isId = LOOKS_LIKE_ID.test(id);
  const problems = isId ? brokenFilesFor(id, backlog) : [];
  const found = problems.length > 0 ? undefined : inPipeline(resolve(root), id, problems);
  if (found) return { assignment: found, warnings: [] };
  if (isId && problems.length > 0) throw new InputError(`The task ${id} cannot be read.`, problems);
  const unknown = `The task ${id} was not found in the backlog or in dev/pipeline, so it is used as plain text.`;
  return {
    assignment: plain,
    warnings: isId ? [unknown, ...errorsIn(backlog.problems).slice(0, 5).map(describeProblem)] : [],
  };
}

export function assignmentOf({ id, title, text }: BacklogTask): Assignment {
  return { title, text, backlogId: id };
}

function takeNext({ tasks, problems }: Backlog): Resolved {
  const errors = errorsIn(problems).slice(0, 20);
  const task = nextTask(tasks);
  if (task) return { assignment: assignmentOf(task), warnings: errors.map(describeProblem) };
  const waiting = tasks.filter(({ status }) => status === 'backlog');
  const waits = waiting.slice(0, 5).map((each) => `${each.id} waits for ${waitsFor(each, tasks).join(', ')}`);
  let why = errors.length > 0 ? 'no task in the backlog can be read' : 'the backlog is empty';
  if (tasks.length > 0) why = 'every task in the backlog is active, done or blocked';
  if (waiting.length > 0) why = `no task in the backlog is ready (${waits.join('; ')})`;
  throw new InputError(`There is no next task: ${why}. Name a task, or add one with "muster tasks add".`, errors);
}

function warningsAbout(task: BacklogTask, { tasks, problems }: Backlog): string[] {
  const waits = task.status === 'done' ? [] : waitsFor(task, tasks);
  return [
    ...(task.status === 'backlog'
      ? []
      : [`${task.id} is already ${task.status}${task.reason ? `: ${task.reason}` : '.'}`]),
    ...(waits.length > 0 ? [`${task.id} still waits for ${waits.join(', ')}.`] : []),
    ...problems.filter(({ duplicateId }) => duplicateId?.toLowerCase() === task.id.toLowerCase()).map(describeProblem),
  ];
}

/** The search ends at a file that should hold the task but cannot be read, since a later one may be out of date. */
function inPipeline(root: string, id: string, problems: Problem[]): Assignment | undefined {
  for (const folder of [PIPELINE.completed, PIPELINE.tasks]) {
    for (const name of namesInFolder(root, folder, YAML_NAME, problems).filter((each) => isNamedFor(each, id))) {
      const text = textAt(root, `${folder}/${name}`, BACKLOG_LIMITS.taskBytes, problems);
      if (text === undefined) return undefined;
      const parsed = atOnce(musterFile(join(root, folder, name), 'backlog').parse(text));
      const [task] = parsed.tasks;
      if (!task) {
        problems.push(...parsed.problems);
        return undefined;
      }
      // TASK_1_2_ann.yaml may hold TASK_1_2, and "fix" is no id because fix-login.yaml starts with it.
      const [own, wanted] = [task.id.toLowerCase(), id.toLowerCase()];
      if (own === wanted || (/\d/.test(id) && !own.startsWith(wanted))) return { title: task.title, text: task.text };
    }
  }
  return inQueue(root, id, problems);
}

function inQueue(root: string, id: string, problems: Problem[]): Assignment | undefined {
  const file = join(root, PIPELINE.queue);
  const text = existsSync(file) ? textAt(root, PIPELINE.queue, BACKLOG_LIMITS.listBytes, problems) : undefined;
  if (text === undefined) return undefined;
  const document = atOnce(parseJsonList(text, file));
  const list = 'value' in document && (isMapping(document.value) ? valueIn(document.value, 'tasks') : document.value);
  if (!Array.isArray(list)) {
    problems.push('problem' in document ? document.problem : errorAt(file, 1, 'This file has no "tasks" list.'));
    return undefined;
  }
  const task = list.filter(isMapping).find((each) => textIn(each, 'id').toLowerCase() === id.toLowerCase());
  return task && { title: oneLine(textIn(task, 'title') || id, BACKLOG_LIMITS.titleLength), text: asText(task) };
}

function textAt(root: string, path: string, maxBytes: number, problems: Problem[]): string | undefined {
  const problem = accessProblem(root, path);
  const read = problem ? { problem } : readTextFile(join(root, path), maxBytes);
  if ('text' in read) return read.text;
  problems.push(read.problem);
  return undefined;
}
