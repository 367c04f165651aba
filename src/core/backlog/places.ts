import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readTextFile } from '../documents/text-file';
import { parseYaml, type YamlDocument } from '../documents/yaml';
import type { Problem } from '../problem';
import { pathProblem } from '../scopes/scope';
import { isMapping, keyIn, type Mapping, textIn, valueIn } from './fields';
import { parseJsonList } from './json-list';
import { BACKLOG_LIMITS } from './limits';
import { BACKLOG_MD_CONFIG, BACKLOG_MD_FOLDERS, TASK_MASTER_CONFIG, TASK_MASTER_STATE } from './paths';
import { atOnce } from './steps';
import { errorAt } from './task-file';

/** Says where other tools keep their tasks. A run keeps those of its start, since ids mean other tasks elsewhere. */
export interface BacklogPlaces {
  taskMasterTag: string;
  backlogMdFolder: string;
}

export const DEFAULT_TAG = 'master';

/** Fills in what is not given from the other tools' own settings, by their own rules. */
export function placesOf(root: string, given: Partial<BacklogPlaces> = {}, problems: Problem[] = []): BacklogPlaces {
  return {
    taskMasterTag: given.taskMasterTag ?? currentTag(root, problems),
    backlogMdFolder: given.backlogMdFolder ?? backlogMdFolder(root, problems),
  };
}

/** Returns the paths at which Backlog.md looks for its settings, the strongest first. */
export function backlogMdConfigs(folder: string): string[] {
  return [BACKLOG_MD_CONFIG, `${folder}/config.yml`, `${folder}/config.yaml`];
}

/** Reads another tool's settings, in YAML or JSON. A file that is missing or broken sets nothing. */
export function settingsIn(file: string, problems: Problem[]): { values: Mapping; lineOf(key: string): number } {
  const nothing = { values: {}, lineOf: () => 1 };
  if (!existsSync(file)) return nothing;
  const read = readTextFile(file, BACKLOG_LIMITS.taskBytes);
  const document = 'problem' in read ? read : parseSettings(read.text, file);
  if ('problem' in document) {
    if (!problems.some((problem) => problem.file === file)) problems.push(document.problem);
    return nothing;
  }
  return isMapping(document.value)
    ? { values: document.value, lineOf: (key) => document.lineOf?.([key]) ?? 1 }
    : nothing;
}

function parseSettings(
  text: string,
  file: string,
): (Partial<YamlDocument> & { value: unknown }) | { problem: Problem } {
  if (file.endsWith('.json')) return atOnce(parseJsonList(text, file));
  // These two keys often hold an unquoted @name, which is not valid YAML.
  return parseYaml(text.replace(/^(default_assignee|default_reporter):.*/gm, ''), file);
}

function currentTag(root: string, problems: Problem[]): string {
  const current = textIn(settingsIn(join(root, TASK_MASTER_STATE), problems).values, 'currentTag');
  if (current) return current;
  const global = valueIn(settingsIn(join(root, TASK_MASTER_CONFIG), []).values, 'global');
  return (isMapping(global) && textIn(global, 'defaultTag')) || DEFAULT_TAG;
}

function backlogMdFolder(root: string, problems: Problem[]): string {
  const file = join(root, BACKLOG_MD_CONFIG);
  const { values, lineOf } = settingsIn(file, problems);
  const key = keyIn(values, 'backlog_directory');
  const named = key && textIn(values, key);
  if (key && named) {
    const folder = posix.normalize(named.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
    const problem = pathProblem(folder) ?? (existsSync(join(root, folder)) ? undefined : 'does not exist');
    if (!problem && folder !== '.') return folder;
    problems.push(errorAt(file, lineOf(key), `The backlog's folder, ${named}, ${problem ?? 'is the repository'}.`));
  }
  const holding = (...names: string[]): string | undefined =>
    BACKLOG_MD_FOLDERS.find((folder) => names.some((name) => existsSync(join(root, folder, name))));
  return holding('config.yml', 'config.yaml') ?? holding('tasks', 'completed') ?? BACKLOG_MD_FOLDERS[0];
}
