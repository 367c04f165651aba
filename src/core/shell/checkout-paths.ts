import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathWithin } from '../path-within';
import { shellLine } from './syntax';

export interface Move {
  checkout: string;
  worktree: string;
  home: string;
  /** Tells whether a path stays in the checkout. `before` is the command line up to that path. */
  stays(path: string, before: string): boolean;
}

const PATH_START = /(?<![\w./~$})*\\-])(?:(?:~|\$HOME|\$\{HOME\})"?)?\//g;
const NAME_END = /[/\s'"`;&|()<>:,]|$/g;
const LONGEST_PATH = 1024;

/** Returns a command line in which each absolute path into the checkout, however it is spelled, names the worktree. */
export function withWorktreePaths(line: string, move: Move): string {
  let moved = '';
  let at = 0;
  for (const { index: start } of line.matchAll(PATH_START)) {
    const found = start < at ? undefined : checkoutAt(line, start, move);
    if (!found) continue;
    const rest = /^["']?(\/[^\s'"`;&|()<>:,]*)/.exec(line.slice(found.end))?.[1] ?? '';
    const path = posix.join(found.path, `.${rest}`);
    if (/^\.\.(\/|$)/.test(path) || move.stays(path, line.slice(0, start))) continue;
    const folder = join(move.worktree, found.path);
    const [open, stillOpen] = [openQuote(line.slice(0, start)), openQuote(line.slice(0, found.end))];
    const word = shellLine([folder]);
    moved += line.slice(at, start) + (word === folder && open === stillOpen ? word : open + word + stillOpen);
    at = found.end;
  }
  return moved + line.slice(at);
}

/** Finds the shortest text at `start` that leads into the checkout, and the path in the checkout that it leads to. */
function checkoutAt(line: string, start: number, { checkout, home }: Move): { end: number; path: string } | undefined {
  for (const { index, 0: next } of line.slice(start, start + LONGEST_PATH).matchAll(NAME_END)) {
    const written = line.slice(start, start + index).replace(/^(~|\$HOME|\$\{HOME\})/, () => home);
    const named = written.replace(/\\(.)|["']/g, '$1');
    if (existsSync(named)) {
      const path = pathWithin(checkout, named);
      if (path !== undefined) return { end: start + index, path };
    } else if (next === '/' && index > 0) return undefined;
  }
  return undefined;
}

/** Returns the quote that is still open at the end of a text, or an empty text. */
function openQuote(text: string): string {
  return /["']/.exec(text.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(["']).*/gs, '$1'))?.[0] ?? '';
}
