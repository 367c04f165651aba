import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';

/** These begin a program or an object file of Linux, macOS or Java, and a static library. */
const MAGIC = /^(7f454c46|c[ef]faedfe|cafebabe|213c617263683e)/;
/** The two letters that begin a Windows program could begin a text too. */
const WINDOWS = /\.(exe|dll)$/i;
const PYTHON = /(^|\/)__pycache__\/[^/]+\.pyc$/;
/** A compiled file in such a folder is there on purpose. */
const TEST_DATA = /(^|\/)(_*fixtures?_*|test[-_]?data|resources|assets|vendor)\//i;

/** Tells whether a file is what a compiler leaves behind. Many projects do not have git ignore all of those. */
export function isCompiled(dir: string, path: string): boolean {
  const file = join(dir, path);
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  if (PYTHON.test(path)) return true;
  if (TEST_DATA.test(path)) return false;
  const start = Buffer.alloc(8);
  const handle = openSync(file, 'r');
  try {
    readSync(handle, start);
  } finally {
    closeSync(handle);
  }
  return MAGIC.test(start.toString('hex')) || (WINDOWS.test(path) && start.toString('latin1').startsWith('MZ'));
}
