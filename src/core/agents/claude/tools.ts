import type { ToolUse } from '../driver';
import { type Json, textOf } from '../json';

/** A structured reply arrives through this tool. */
export const REPLY_TOOL = 'StructuredOutput';

const WRITES = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
const SHELLS = ['Bash', 'PowerShell'];
const SPAWNS = ['Agent', 'Task'];
export const READS = ['Read', 'Grep', 'Glob'];
export const WEB_TOOLS = ['WebFetch', 'WebSearch'];
const INERT = [...READS, 'ToolSearch', 'SendMessage', 'TaskStop', 'TodoWrite', ...SPAWNS];

export function spawns(tool: string): boolean {
  return SPAWNS.includes(tool);
}

export function changesNothing(tool: string): boolean {
  return INERT.includes(tool);
}

export function toolUseOf(tool: string, input: Json, teammate: string | undefined): ToolUse {
  const who = { tool, ...(teammate && { teammate }) };
  if (WRITES.includes(tool)) {
    return { ...who, kind: 'write', paths: [input.file_path, input.notebook_path].map(textOf).filter(Boolean) };
  }
  if (SHELLS.includes(tool)) return { ...who, kind: 'shell', command: textOf(input.command) };
  const reads = READS.includes(tool) && (textOf(input.file_path) || textOf(input.path) || textOf(input.pattern));
  return { ...who, kind: 'other', detail: detailOf(input), ...(reads && { reads }) };
}

/** Returns what a person is shown of a tool call, such as its command, path or pattern. */
export function detailOf(input: Json): string {
  const fields = ['command', 'file_path', 'notebook_path', 'pattern', 'name', 'description', 'url', 'query', 'task_id'];
  return fields.map((field) => textOf(input[field])).find(Boolean) ?? '';
}
