import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { prepareWrite } from '../documents/folder';
import { appendItems, setValue } from '../documents/yaml-edit';
import { textOf } from '../files';
import { errorsIn, InputError } from '../problem';
import { loadSettings, readSettings, settingsPath } from './reader';
import { toolchainsIn } from './toolchains';

export interface Proposal {
  setup?: string;
  check?: string;
  allow: string[];
}

const NEW_FILE = "# Muster's settings for this project. Commit this file.\n";

/** Reads the project's lockfiles and scripts, and runs nothing. */
export function proposeSettings(root: string): Proposal {
  const toolchains = toolchainsIn(root);
  const chain = (key: 'setup' | 'check'): string => toolchains.flatMap((each) => each[key] ?? []).join(' && ');
  const [setup, check] = [chain('setup'), chain('check')];
  // Words after a task runner's target would name further targets, such as one that deploys.
  const allow = toolchains
    .flatMap(({ routine }) => routine)
    .map((command) => (/^(make|just|mvn|gradle|\.\/)/.test(command) ? command : `${command} *`));
  return { ...(setup && { setup }), ...(check && { check }), allow };
}

/**
 * Adds to the settings file what it lacks of the proposal, and returns the file. All that is there stays as it is.
 * Throws an `InputError`, and writes nothing, when the file has an error.
 */
export function saveProposal(root: string, { setup, check, allow }: Proposal): string {
  const file = settingsPath(root);
  const { value, problems } = loadSettings(root);
  if (errorsIn(problems).length > 0)
    throw new InputError('The settings have an error, so nothing was saved.', errorsIn(problems));

  const before = textOf(file);
  let text = before ?? NEW_FILE;
  if (check && !value.check) {
    text = setValue(text, ['check'], check);
    value.check = check.trim();
  }
  if (setup && !value.worktrees?.setup) {
    text = setValue(text, ['worktrees', 'setup'], setup);
    value.worktrees = { ...value.worktrees, setup: setup.trim() };
  }
  const allowed = value.allow ?? [];
  const missing = [...new Set(allow.map((command) => command.trim()))].filter((command) => !allowed.includes(command));
  if (missing.length > 0) {
    text = appendItems(text, ['allow'], allowed, missing);
    value.allow = [...allowed, ...missing];
  }
  if (text === before) return file;

  if (!isDeepStrictEqual(readSettings(text, file).value, value)) {
    const wanted = JSON.stringify({ check, worktrees: setup && { setup }, allow: missing });
    throw new InputError(`${file} cannot be changed without disturbing what it holds. Add this by hand: ${wanted}`);
  }
  prepareWrite(root, file);
  writeFileAtomic.sync(file, text);
  return file;
}

/** Saves one exact command under `allow`. Throws an `InputError` where it cannot be saved. */
export function allowAlways(root: string, command: string): void {
  if (command.includes('*')) {
    throw new InputError('This command cannot be allowed always: under "allow", its * would stand for any arguments.');
  }
  saveProposal(root, { allow: [command] });
}
