import { readFileSync, statSync } from 'node:fs';
import { codeOf, messageOf, type Problem } from '../problem';

const CAUSES: Record<string, string> = {
  ENOENT: 'This file does not exist.',
  ENOTDIR: 'This file does not exist.',
  EACCES: 'This file cannot be read: permission denied.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'This file is not UTF-8 text. Save it as UTF-8.',
};

/** Reads a UTF-8 file that a person wrote. A byte order mark is dropped; line ends stay as they are. */
export function readTextFile(file: string, maxBytes: number): { text: string } | { problem: Problem } {
  const refuse = (message: string): { problem: Problem } => ({
    problem: { file, line: 1, message, severity: 'error' },
  });
  try {
    const stats = statSync(file);
    // Opening a pipe or a device could block for ever.
    if (!stats.isFile()) return refuse(`This is ${stats.isDirectory() ? 'a folder, not a' : 'not a regular'} file.`);
    if (stats.size > maxBytes) return refuse(tooLarge(stats.size, maxBytes));
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)) };
  } catch (error) {
    return refuse(CAUSES[codeOf(error) ?? ''] ?? `This file cannot be read: ${messageOf(error)}`);
  }
}

export function tooLarge(bytes: number, maxBytes: number): string {
  return `This file is too large: ${Math.ceil(bytes / 1024)} KB, and the limit is ${Math.ceil(maxBytes / 1024)} KB.`;
}
