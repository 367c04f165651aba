import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { prepareWrite } from '../documents/folder';
import { parseYaml } from '../documents/yaml';
import { appendItems, setValue } from '../documents/yaml-edit';
import { textOf } from '../files';
import { pathWithin } from '../path-within';
import { errorsIn, InputError, type Problem } from '../problem';
import { commandOf, projectsFor } from './projects';
import { loadSettings, readSettings, settingsPath } from './reader';
import type { SandboxMend } from './settings';

export interface Proposal {
  setup?: string;
  check?: string;
  allow: string[];
}

const NEW_FILE = "# Muster's settings for this project. Commit this file.\n";

/**
 * Reads the project's lockfiles and scripts, and runs nothing. `cwd` is where the person works.
 * Files that cannot be used are added to `problems`.
 */
export function proposeSettings(root: string, cwd = root, problems: Problem[] = []): Proposal {
  const toolchains = projectsFor(root, pathWithin(root, cwd) ?? '', problems);
  const [setup, check] = [commandOf(toolchains, 'setup'), commandOf(toolchains, 'check')];
  // Words after a task runner's target would name further targets, such as one that deploys.
  const allow = toolchains
    .flatMap(({ routine }) => routine)
    .map((command) => (/^(make|just|mvn|gradle|\.\/)/.test(command) ? command : `${command} *`));
  return { ...(setup && { setup }), ...(check && { check }), allow: [...new Set(allow)] };
}

/**
 * Adds the missing parts of the proposal to the settings file, and returns its path. What is there stays as it is.
 * Throws an `InputError`, and writes nothing, when the file has an error.
 */
export function saveProposal(root: string, { setup, check, allow }: Proposal): string {
  return addToSettings(root, { check, 'worktrees.setup': setup, allow });
}

/** Saves patterns under `allow`. Throws an `InputError` where they cannot be saved. */
export function allowAlways(root: string, ...patterns: string[]): void {
  addToSettings(root, { allow: patterns });
}

export function saveMend(root: string, { hosts, writable, outside, sockets }: SandboxMend): void {
  const lists = { 'sandbox.hosts': hosts, 'sandbox.writable': writable, 'sandbox.outside': outside };
  addToSettings(root, { ...lists, 'sandbox.sockets': sockets });
}

/** Maps a key's dotted path to items for its list, or to a value that is used if the key has none. */
type Additions = Record<string, string | boolean | string[] | undefined>;

function addToSettings(root: string, additions: Additions): string {
  const file = settingsPath(root);
  const { value, problems } = loadSettings(root);
  if (errorsIn(problems).length > 0)
    throw new InputError('The settings have an error, so nothing was saved.', errorsIn(problems));

  const before = textOf(file);
  let text = before ?? NEW_FILE;
  const added: Additions = {};
  for (const [name, given] of Object.entries(additions)) {
    const path = name.split('.');
    const [key = '', group] = path.toReversed();
    const fields = value as Record<string, Additions | undefined>;
    const present = ((group ? fields[group] : fields) as Additions | undefined)?.[key];
    const source = { text, ...parseYaml(text, file) };
    let result: Additions[string];
    if (Array.isArray(given)) {
      const listed = Array.isArray(present) ? present : [];
      const missing = [...new Set(given.map((item) => item.trim()))].filter((item) => !listed.includes(item));
      if (missing.length === 0) continue;
      text = appendItems(source, path, listed, missing);
      [added[name], result] = [missing, [...listed, ...missing]];
    } else {
      if (!given || present) continue;
      text = setValue(source, path, given);
      [added[name], result] = [given, typeof given === 'string' ? given.trim() : given];
    }
    Object.assign(value, group ? { [group]: { ...fields[group], [key]: result } } : { [key]: result });
  }
  if (text === before) return file;

  if (!isDeepStrictEqual(readSettings(text, file).value, value)) {
    const wanted = JSON.stringify(added);
    throw new InputError(`${file} cannot be changed without disturbing what it holds. Add this by hand: ${wanted}`);
  }
  prepareWrite(root, file);
  writeFileAtomic.sync(file, text);
  return file;
}
