import { dump } from 'js-yaml';
import { createScanner, type ParseErrorCode, parse, printParseErrorCode, visit } from 'jsonc-parser';
import type { Problem } from '../problem';
import { type Mapping, oneLine } from './fields';
import { BACKLOG_LIMITS } from './limits';
import type { Steps } from './steps';
import { errorAt } from './task-file';

export interface Position {
  offset: number;
  line: number;
}

export interface JsonDocument {
  value: unknown;
  /** Returns where an object or a list begins. It knows those that are at most three levels down. */
  positionOf(path: (string | number)[]): Position;
}

/** Parses a JSON file of tasks, which may have comments. */
export function* parseJsonList(text: string, file: string): Steps<JsonDocument | { problem: Problem }> {
  const positions = new Map<string, Position>();
  const path: (string | number)[] = [];
  const scanner = createScanner(text, true);
  // A syntax tree would give the same positions, but it cannot be paused and overflows the stack on deep nesting.
  for (let tokens = 0, lastString = ''; scanner.getPosition() < text.length; tokens++) {
    scanner.scan();
    const [offset, line] = [scanner.getTokenOffset(), scanner.getTokenStartLine() + 1];
    const [mark, step] = [text[offset], path.at(-1)];
    if (mark === '{' || mark === '[') {
      if (path.length <= 3 && positions.size < 10 * BACKLOG_LIMITS.tasks)
        positions.set(path.join('\n'), { offset, line });
      if (path.push(mark === '[' ? 0 : '') > BACKLOG_LIMITS.jsonDepth) {
        const message = `This is nested more than ${BACKLOG_LIMITS.jsonDepth} levels deep, which is the limit.`;
        return { problem: errorAt(file, line, message) };
      }
    } else if (mark === '}' || mark === ']') path.pop();
    else if (mark === '"') lastString = scanner.getTokenValue();
    else if (mark === ':' && typeof step === 'string') path[path.length - 1] = lastString;
    else if (mark === ',' && typeof step === 'number') path[path.length - 1] = step + 1;
    if (tokens % 200 === 0) yield;
  }
  const positionOf = (at: (string | number)[]): Position =>
    positions.get(at.join('\n')) ?? (at.length > 0 ? positionOf(at.slice(0, -1)) : { offset: 0, line: 1 });
  try {
    return { value: JSON.parse(text), positionOf };
  } catch {
    // This parser is many times slower, but it accepts comments and says where a mistake is.
    const problem = firstMistake(text, file);
    return problem ? { problem } : { value: parse(text), positionOf };
  }
}

export function firstMistake(text: string, file: string, { disallowComments = false } = {}): Problem | undefined {
  let problem: Problem | undefined;
  try {
    visit(
      text,
      {
        onError(code, offset, _length, line) {
          problem = describeMistake(text, file, code, offset, line + 1);
          // The parser would go on through the whole file.
          throw new SyntaxError();
        },
      },
      { disallowComments },
    );
  } catch (error) {
    if (!problem) throw error;
  }
  return problem;
}

function describeMistake(text: string, file: string, code: ParseErrorCode, offset: number, line: number): Problem {
  const before = text.slice(0, offset).trimEnd();
  if (text.trim() === '') return errorAt(file, 1, 'This file is empty.');
  if (text.startsWith('<<<<<<<', offset))
    return errorAt(file, line, 'This is a merge conflict marker. Resolve the conflict.');
  if (before.endsWith(',') && /[\]}]/.test(text[offset] ?? '')) {
    const commaLine = line - (text.slice(before.length, offset).match(/\r\n?|\n/g)?.length ?? 0);
    return errorAt(file, commaLine, 'This is not valid JSON: a trailing comma follows the last item. Remove it.');
  }
  if (text[offset] === "'")
    return errorAt(file, line, 'This is not valid JSON: it takes double quotes, not single ones.');
  const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
  const found = oneLine(text.slice(offset, offset + 30).split('\n', 1)[0] ?? '', 30) || 'the end';
  return errorAt(file, line, `This is not valid JSON: ${words.toLowerCase()} at ${found}`);
}

/** Formats a task from a JSON file for an agent to read. */
export function asText(task: Mapping): string {
  return dump(task, { lineWidth: -1 }).trimEnd();
}
