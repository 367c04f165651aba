import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';

// Claude Code's sandbox keeps a command from creating these by mounting a device in place of each missing one. A tool
// that walks the tree, such as "prettier --check .", then fails. The sandbox protects an empty folder as it is, and
// neither git nor such a tool notices one.

const FOLDERS = ['.claude', '.idea', '.vscode'];
const FILES = '.bash_profile .bashrc .gitconfig .gitmodules .mcp.json .profile .ripgreprc .zprofile .zshrc'.split(' ');

/** A file that the prompt names may be one that the agent is to write, so no folder takes its place. */
export function addPlaceholders(worktree: string, prompt: string): void {
  for (const name of [...FOLDERS, ...FILES.filter((file) => !prompt.includes(file))]) {
    unlessTaken(mkdirSync, join(worktree, name));
  }
}

export function removePlaceholders(worktree: string): void {
  for (const name of ['.claude/.cc-writes', ...FOLDERS, ...FILES]) unlessTaken(rmdirSync, join(worktree, name));
}

/** The change fails if the project has its own file of that name, which is then left alone. */
function unlessTaken(change: (dir: string) => void, dir: string): void {
  try {
    change(dir);
  } catch {}
}
