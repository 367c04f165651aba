import { resolve } from 'node:path';
import { pathWithin } from '../../path-within';
import { isAllowed } from '../../shell/command-patterns';
import { shellLine } from '../../shell/syntax';
import type { ToolUse } from '../driver';
import { type Json, objectOf, objectsOf, textOf } from '../json';

/** Holds what is known of a tool call so far. Each update may add to it. */
export interface ToolCall {
  kind: string;
  title: string;
  paths: string[];
  command: string;
}

const NAMES: Record<string, string> = {
  read: 'Read',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
  search: 'Search',
  execute: 'Bash',
  fetch: 'Fetch',
};
const WRITES = ['edit', 'delete', 'move'];

export function withUpdate(known: ToolCall | undefined, update: Json, cwd: string): ToolCall {
  const input = objectOf(update.rawInput);
  const named = [...objectsOf(update.locations), ...objectsOf(update.content)].map(({ path }) => path);
  const paths = [...named, input.file_path, input.filePath, input.path]
    .map(textOf)
    .filter(Boolean)
    .map((path) => resolve(cwd, path));
  return {
    kind: textOf(update.kind) || known?.kind || 'other',
    title: textOf(update.title) || known?.title || '',
    paths: [...new Set([...(known?.paths ?? []), ...paths])],
    command: commandOf(input.command) || known?.command || '',
  };
}

export function toolUseOf({ kind, title, paths, command }: ToolCall): ToolUse {
  const tool = Object.hasOwn(NAMES, kind) ? (NAMES[kind] as string) : 'Tool';
  if (WRITES.includes(kind)) return { kind: 'write', tool, paths };
  if (kind === 'execute') return { kind: 'shell', tool, command: command || title };
  return { kind: 'other', tool, detail: kind === 'read' && paths.length > 0 ? paths.join(', ') : title };
}

/** Tells whether a tool call is a command that only reads in the agent's folder. */
export function onlyReads(use: ToolUse, root: string): boolean {
  const owns = (path: string): boolean => pathWithin(root, path) !== undefined;
  return use.kind === 'shell' && isAllowed(use.command, { patterns: [], root, owns });
}

export function detailOf(use: ToolUse): string {
  return use.kind === 'write' ? use.paths.join(', ') : use.kind === 'shell' ? use.command : use.detail;
}

/** Some agents give a command as a list of words, often in the form `sh -c LINE`. */
function commandOf(command: unknown): string {
  if (!Array.isArray(command)) return textOf(command);
  const words = command.map(textOf);
  if (words.length === 3 && /^(\/usr)?(\/bin\/)?(ba|z)?sh -l?c$/.test(`${words[0]} ${words[1]}`)) return words[2] ?? '';
  return shellLine(words);
}
