import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { codeOf, messageOf, type Problem } from '../problem';

const CAUSES: Record<string, string> = {
  ENOENT: 'This file does not exist.',
  ENOTDIR: 'This file does not exist.',
  EACCES: 'This file cannot be read: permission denied.',
};

/** Reads a UTF-8 file that a person wrote. A byte order mark is dropped; line ends stay as they are. */
export function readTextFile(file: string, maxBytes: number): { text: string } | { problem: Problem } {
  const read = readBytes(file, maxBytes);
  if ('problem' in read) return read;
  if (!isUtf8(read.bytes)) return refusal(file, 'This file is not UTF-8 text. Save it as UTF-8.');
  return { text: new TextDecoder().decode(read.bytes) };
}

export function readBytes(file: string, maxBytes: number): { bytes: Buffer } | { problem: Problem } {
  const refuse = (message: string): { problem: Problem } => refusal(file, message);
  try {
    const stats = statSync(file);
    // Opening a pipe or a device could block for ever.
    if (!stats.isFile()) return refuse(`This is ${stats.isDirectory() ? 'a folder, not a' : 'not a regular'} file.`);
    if (stats.size > maxBytes) return refuse(tooLarge(stats.size, maxBytes));
    return { bytes: readFileSync(file) };
  } catch (error) {
    return refuse(CAUSES[codeOf(error) ?? ''] ?? `This file cannot be read: ${messageOf(error)}`);
  }
}

function refusal(file: string, message: string): { problem: Problem } {
  return { problem: { file, line: 1, message, severity: 'error' } };
}

export function tooLarge(bytes: number, maxBytes: number): string {
  return `This file is too large: ${Math.ceil(bytes / 1024)} KB, and the limit is ${Math.ceil(maxBytes / 1024)} KB.`;
}
