import { existsSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import type { Problem } from '../problem';
import { commonFields, plainWord, textIn, valueIn } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { backlogMdPaths } from './paths';
import { backlogMdConfigs, settingsIn } from './places';
import { statusFields, statusOfWord } from './statuses';
import type { Steps } from './steps';
import type { TaskStatus } from './task';
import { errorAt, failed, idInName, namesInFolder, type Parsed, type TaskFile } from './task-file';
import { REASON_KEY, withKey, yamlSource } from './yaml-source';

/** Holds the columns of the project's board, which its `config.yml` lists. */
interface Board {
  columns: string[];
  initial: string;
}

const USUAL_BOARD: Board = { columns: ['To Do', 'In Progress', 'Done'], initial: 'To Do' };
const USUAL_NAMES = { active: 'In Progress', done: 'Done', blocked: 'Blocked' };
const TASK_NAME = /^[a-z]+-\d+(\.\d+)*( - |\.md$)/i;
/** Stands in for "@", which cannot begin a plain YAML value. It has the same length, so offsets stay right. */
const AT = '\uf8f0';

export function* backlogMdFiles(root: string, home: string, problems: Problem[]): Steps<TaskFile[]> {
  const files: TaskFile[] = [];
  const { tasks, completed } = backlogMdPaths(home);
  let board: Board | undefined;
  for (const folder of [tasks, completed]) {
    const path = join(root, folder);
    for (const name of namesInFolder(root, folder, /\.md$/i, problems)) {
      yield;
      board ??= readBoard(root, home, problems);
      files.push(taskFile(path + sep + name, board, folder === completed, tasks));
    }
  }
  return files;
}

function readBoard(root: string, home: string, problems: Problem[]): Board {
  const config = backlogMdConfigs(home).find((path) => existsSync(join(root, path)));
  if (!config) return USUAL_BOARD;
  const { values } = settingsIn(join(root, config), problems);
  const listed = valueIn(values, 'statuses');
  const named = Array.isArray(listed) ? listed.filter((each) => typeof each === 'string').slice(0, 100) : [];
  const columns = named.length > 0 ? named : USUAL_BOARD.columns;
  return { columns, initial: textIn(values, 'default_status') || (columns[0] ?? '') };
}

/** A known name decides. Otherwise the first column is the backlog, the last is done, and the others are active. */
function statusOn({ columns, initial }: Board, word: string): TaskStatus | undefined {
  const at = columns.findIndex((column) => plainWord(column) === plainWord(word));
  const named = statusOfWord(word);
  if (named) return named;
  if (at === 0 || plainWord(word) === plainWord(initial)) return 'backlog';
  if (at < 0) return undefined;
  return at === columns.findLastIndex((column) => statusOfWord(column) !== 'blocked') ? 'done' : 'active';
}

/**
 * If the board has no column for the status, the usual name is used. When Backlog.md rewrites a task it keeps an
 * unknown status but drops unknown keys, so nothing else would keep a blocked task from being taken again.
 */
function columnFor(board: Board, status: TaskStatus): string {
  const fitting = [board.initial, ...board.columns].filter((column) => statusOn(board, column) === status);
  if (status === 'backlog') return fitting[0] ?? USUAL_BOARD.initial;
  const usual = fitting.find((column) => plainWord(column) === plainWord(USUAL_NAMES[status]));
  // A blocked task must not be put in a column such as "Cancelled".
  const other = fitting.find((column) => status !== 'blocked' || /hold|wait/i.test(column));
  return usual ?? other ?? USUAL_NAMES[status];
}

function taskFile(file: string, board: Board, completed: boolean, openFolder: string): TaskFile {
  return {
    file,
    maxBytes: BACKLOG_LIMITS.taskBytes,
    context: `${board.initial}\n${board.columns.join('\n')}`,
    *parse(text) {
      yield;
      return parseTask(text, file, board, completed);
    },
    change(text, task, status, reason) {
      const { start, end, firstLine } = frontMatterOf(text) ?? { start: 0, end: 0, firstLine: 1 };
      const parse = (yaml: string): ReturnType<typeof yamlSource> => parseFrontMatter(yaml, file, firstLine);
      let yaml = text.slice(start, end);
      if (task.status !== status) yaml = withKey(yaml, 'status', columnFor(board, status), parse);
      yaml = withKey(yaml, REASON_KEY, reason, parse);
      const folder = completed && status !== 'done' ? openFolder : undefined;
      return { text: text.slice(0, start) + yaml + text.slice(end), folder };
    },
  };
}

function frontMatterOf(text: string): { start: number; end: number; firstLine: number } | undefined {
  const [opening, closing] = text.matchAll(/^---[ \t]*(?:\r\n?|\n|$)/gm);
  if (!opening || !closing) return undefined;
  const start = opening.index + opening[0].length;
  return { start, end: closing.index, firstLine: text.slice(0, start).split(/\r\n?|\n/).length };
}

function parseFrontMatter(yaml: string, file: string, firstLine: number): ReturnType<typeof yamlSource> {
  const source = yamlSource(yaml.replaceAll('@', AT), file, firstLine);
  if ('problem' in source) return source;
  const restored = Object.entries(source.values).map(([key, value]) => [
    key,
    typeof value === 'string' ? value.replaceAll(AT, '@') : value,
  ]);
  return { ...source, values: Object.fromEntries(restored) };
}

function parseTask(text: string, file: string, board: Board, completed: boolean): Parsed {
  const place = frontMatterOf(text);
  const yaml = place ? text.slice(place.start, place.end) : '';
  const isNamedAsTask = TASK_NAME.test(basename(file));
  const beginsFile = text.trimStart().startsWith('---');
  if (!isNamedAsTask && !(beginsFile && /^id:/im.test(yaml) && /^status:/im.test(yaml)))
    return { tasks: [], problems: [] };
  if (!place) return failed(errorAt(file, 1, 'This task has no front matter between two "---" lines.'));
  const source = parseFrontMatter(yaml, file, place.firstLine);
  if ('problem' in source) return failed(source.problem);
  const problems: Problem[] = [];
  const fields = commonFields(source, idInName(basename(file)) ?? '', problems);
  if (!fields) return { tasks: [], problems };
  const word = textIn(source.values, 'status');
  const status = statusFields(source, completed ? 'done' : statusOn(board, word), problems);
  // Backlog.md gives the subtasks of task-1 the ids task-1.1 and so on, and older releases wrote no more than that.
  const parent = textIn(source.values, 'parent_task_id') || /^(.+)\.\d+$/.exec(fields.id)?.[1];
  return {
    tasks: [
      {
        ...fields,
        ...status,
        ...(parent && { parent }),
        format: 'backlog-md',
        text: text.replace(/\r\n?/g, '\n').trim(),
      },
    ],
    problems,
  };
}
