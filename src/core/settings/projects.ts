import { accessSync, constants, existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Problem } from '../problem';
import { shellLine } from '../shell/syntax';
import { type Toolchain, toolchainsIn } from './toolchains';

/** A toolchain's commands run in `folder`, which is relative to the repository's root. */
export interface Located extends Toolchain {
  folder: string;
}

/** One check for more projects than this would be too slow to be wanted. */
const MOST_PROJECTS = 5;
const NO_PROJECT =
  /^(\..*|node_modules|vendor|venv|third[-_]?party|build|dist|out|target|docs?|examples?|samples?|templates?|fixtures|tests?)$/i;

/**
 * Finds the projects from a repository's root down to `folder`, where the person works. If none has a check, it looks
 * two levels further down, as for `backend` and `apps/web`.
 */
export function projectsFor(root: string, folder: string, problems: Problem[]): Located[] {
  const add = (found: Located[], path: string): Located[] => {
    const above = found.filter((each) => each.folder === '' || path.startsWith(`${each.folder}/`));
    const isCovered = ({ kind, standsAlone }: Toolchain): boolean =>
      !standsAlone && above.some((each) => each.check && (each.kind === kind || kind === 'tasks'));
    const own = toolchainsIn(join(root, path), above, problems).filter((each) => !isCovered(each));
    // A folder such as `docs` may list requirements, and is no project.
    const isProject = path === '' || own.some(({ check, workspace }) => check || workspace);
    return isProject ? [...found, ...own.map((each) => ({ ...each, folder: path }))] : found;
  };
  const names = folder.split('/').filter(Boolean);
  const onTheWay = ['', ...names.map((_, index) => names.slice(0, index + 1).join('/'))].reduce(add, []);
  if (onTheWay.some(({ check }) => check)) return onTheWay;
  const below = foldersIn(root, folder).flatMap((path) => [path, ...foldersIn(root, path)]);
  const all = below.reduce(add, onTheWay);
  return new Set(all.filter(({ check }) => check).map((each) => each.folder)).size > MOST_PROJECTS ? onTheWay : all;
}

/** Joins the projects' commands into one line that starts at the repository's root. */
export function commandOf(projects: Located[], key: 'setup' | 'check'): string {
  const having = projects.filter((each) => each[key]);
  const folders = [...new Set(having.map(({ folder }) => folder))];
  const lines = folders.map((folder) => {
    const line = having.flatMap((each) => (each.folder === folder ? each[key] : [])).join(' && ');
    if (folder === '') return line;
    const there = `${shellLine(['cd', folder.startsWith('-') ? `./${folder}` : folder])} && ${line}`;
    return folders.length > 1 ? `(${there})` : there;
  });
  return lines.join(' && ');
}

/** A submodule is another repository's project. */
function foldersIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !NO_PROJECT.test(entry.name))
    .map(({ name }) => posix.join(folder, name))
    .filter((path) => isReadable(join(root, path)) && !existsSync(join(root, path, '.git')))
    .sort();
}

/** A container may have left a data folder that belongs to another user. */
function isReadable(dir: string): boolean {
  try {
    accessSync(dir, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
