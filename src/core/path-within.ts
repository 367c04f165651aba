import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';

const MOST_LINKS = 40;

/** Returns a path's real location relative to `root`, with forward slashes, or undefined if it is outside. */
export function pathWithin(root: string, path: string): string | undefined {
  const [from, to] = [followLinks(root), followLinks(path)];
  if (!from || !to) return undefined;
  const inside = relative(from, to);
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? undefined : inside.replaceAll(sep, '/');
}

/** Works like `realpath`, but the path and the targets of its links need not exist. Returns undefined for a loop. */
function followLinks(path: string, links = { left: MOST_LINKS }): string | undefined {
  const missing: string[] = [];
  let known = path;
  let real = orUndefined(() => realpathSync.native(known));
  while (real === undefined && known !== dirname(known)) {
    const target = orUndefined(() => readlinkSync(known));
    if (target !== undefined && links.left-- === 0) return undefined;
    if (target === undefined) missing.unshift(basename(known));
    known = target === undefined ? dirname(known) : isAbsolute(target) ? target : dirname(known) + sep + target;
    real = orUndefined(() => realpathSync.native(known));
  }
  if (real === undefined) return undefined;
  return missing.includes('..') ? followLinks(join(real, ...missing), links) : join(real, missing.join(sep));
}

function orUndefined(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
