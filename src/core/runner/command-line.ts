import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDotenv } from '../secrets';
import { type Move, withWorktreePaths } from '../shell/checkout-paths';
import { withStrictPipes } from '../shell/strict-pipes';

const TOOLS = ['node_modules', '.venv', 'venv'];
const CHANGES_FOLDER = /(^|[\s;&(])(cd|pushd|-C|--(prefix|cwd|dir|directory|project))(\s+|=)["']?$/;

/** Returns the line that the shell gets for one of the project's commands. */
export function lineFor(command: string, isSetup: boolean, folders: Omit<Move, 'stays'>): string {
  const { checkout, worktree } = folders;
  const stays = (path: string, before: string): boolean => {
    // A set-up command often copies or links files from the checkout, so only the folder that it works in is changed.
    if (isSetup) return !CHANGES_FOLDER.test(before);
    // A test may borrow the person's installed tools and keys, which no commit holds.
    const names = path.split('/');
    const end = names.findIndex((name) => TOOLS.includes(name) || isDotenv(name)) + 1;
    const borrowed = join(...names.slice(0, end));
    return end > 0 && existsSync(join(checkout, borrowed)) && !existsSync(join(worktree, borrowed));
  };
  return withStrictPipes(withWorktreePaths(command, { ...folders, stays }));
}
