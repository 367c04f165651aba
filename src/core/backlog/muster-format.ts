import { basename, extname, join, sep } from 'node:path';
import type { Problem } from '../problem';
import { commonFields, isMapping, keyIn, textIn, valueIn } from './fields';
import { BACKLOG_LIMITS } from './limits';
import { MUSTER_TASKS } from './paths';
import type { Steps } from './steps';
import { TASK_STATUSES, type TaskStatus } from './task';
import { failed, idInName, namesInFolder, type Parsed, type TaskFile } from './task-file';
import { REASON_KEY, withKey, yamlSource } from './yaml-source';

export const YAML_NAME = /\.ya?ml$/i;

export function* musterFiles(root: string, problems: Problem[]): Steps<TaskFile[]> {
  const files: TaskFile[] = [];
  for (const status of TASK_STATUSES) {
    const folder = join(root, MUSTER_TASKS, status);
    for (const name of namesInFolder(root, `${MUSTER_TASKS}/${status}`, YAML_NAME, problems)) {
      yield;
      files.push(musterFile(folder + sep + name, status));
    }
  }
  return files;
}

export function musterFile(file: string, status: TaskStatus): TaskFile {
  return {
    file,
    maxBytes: BACKLOG_LIMITS.taskBytes,
    context: '',
    *parse(text) {
      yield;
      return parseTask(text, file, status);
    },
    change(text, _task, to, reason) {
      const parse = (each: string): ReturnType<typeof yamlSource> => yamlSource(each, file);
      const source = parse(text);
      const old = 'values' in source && keyIn(source.values, 'status') ? valueIn(source.values, 'status') : [];
      // A `status` that holds a list or keys is the user's own data.
      const moved = Array.isArray(old) || isMapping(old) ? text : withKey(text, 'status', to, parse);
      return { text: withKey(moved, REASON_KEY, reason, parse), folder: `${MUSTER_TASKS}/${to}` };
    },
  };
}

function parseTask(text: string, file: string, status: TaskStatus): Parsed {
  const source = yamlSource(text, file);
  if ('problem' in source) return failed(source.problem);
  const problems: Problem[] = [];
  const fields = commonFields(source, idInName(basename(file)) ?? basename(file, extname(file)), problems);
  if (!fields) return { tasks: [], problems };
  const reason = status === 'blocked' && textIn(source.values, REASON_KEY);
  const whole = text.replace(/\r\n?/g, '\n').trimEnd();
  return { tasks: [{ ...fields, status, format: 'muster', text: whole, ...(reason && { reason }) }], problems };
}
