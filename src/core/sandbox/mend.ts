import { statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import type { SandboxMend } from '../settings/settings';
import { refusedHostsIn } from './policy';

const REFUSED_PORT = /(?:localhost|127\.0\.0\.1|::1)\D{1,20}(\d{2,5})\b(?!\.\d)/g;
/** Node reports a folder that it could not make with its parents as missing. */
const NO_WRITE = process.platform === 'darwin' ? /EPERM|not permitted/i : /EROFS|read-only file system|ENOENT.*mkdir/i;
const NO_SOCKET = /(EPERM|not permitted).*(listen|connect|sock|\.pipe)|(listen|connect|sock).*(EPERM|not permitted)/i;
const MAX_LINES = 2000;

/** Guesses from a failed command's output what the sandbox lacks. Try the guess before offering it to the user. */
export function guessMend(output: string, home: string): SandboxMend {
  const lines = output.split('\n', MAX_LINES).map((line) => line.slice(0, 500));
  const found = (symptom: RegExp, part: RegExp): string[] =>
    lines.filter((line) => symptom.test(line)).flatMap((line) => [...line.matchAll(part)].map(([, text = '']) => text));
  const ports = found(/refused|(n't|not|failed to) connect/i, REFUSED_PORT).map((port) => `localhost:${port}`);
  const paths = found(NO_WRITE, /(?:^|[\s'"‘])(\/[^\s'"’:,]+)(?!:? line \d|: \d+:|[^\s'"’:,])/g);
  const folders = paths.map((path) => folderFor(path, home)).filter((dir) => dir !== sep && dir !== home);
  return {
    hosts: [...new Set([...refusedHostsIn(output), ...ports])],
    writable: [...new Set(folders.map((dir) => (dir.startsWith(home + sep) ? `~${dir.slice(home.length)}` : dir)))],
    sockets: lines.some((line) => NO_SOCKET.test(line)),
  };
}

/** Returns the folder that holds a path, or the path itself if that folder is as wide as the home folder. */
function folderFor(path: string, home: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const parent = dirname(path);
  return [sep, home, `${home}/.cache`, `${home}/.config`, `${home}/.local/share`].includes(parent) ? path : parent;
}
