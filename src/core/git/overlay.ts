import { join } from 'node:path';
import { inTempFolder } from '../files';
import { changesOf } from './file-changes';
import type { Git } from './git';

/** An overlay is `base`, with `paths` as they are in `head`. A path that `head` lacks is deleted. */
export interface Overlay {
  base: string;
  head: string;
  paths: string[];
  /** These of the paths get this text instead. */
  texts?: Record<string, string>;
}

/** With a fixed author and date, the same overlay is always the same commit. */
const AUTHOR = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((who) => [
    [`GIT_${who}_NAME`, 'Muster'],
    [`GIT_${who}_EMAIL`, 'muster@example.invalid'],
    [`GIT_${who}_DATE`, '2000-01-01T00:00:00Z'],
  ]),
);

/** Makes a commit that is only for running a command on. No ref holds it, and no hook sees it. */
export async function commitOverlay(git: Git, { base, head, paths, texts = {} }: Overlay): Promise<string> {
  if (paths.length === 0) return base;
  const wanted = new Set(paths);
  let input = '';
  for (const { path, before, after } of await changesOf(git, { base, head })) {
    if (!wanted.has(path)) continue;
    const text = Object.hasOwn(texts, path) ? texts[path] : undefined;
    const blob = text === undefined ? undefined : await git.run(['hash-object', '-w', '--stdin'], { input: text });
    // The mode 0 takes a path out of the index.
    input += `${after?.mode ?? 0} ${blob ?? (after ?? before)?.object}\t${path}\0`;
  }
  return inTempFolder(async (dir) => {
    const env = { ...AUTHOR, GIT_INDEX_FILE: join(dir, 'index') };
    await git.run(['read-tree', base], { env });
    await git.run(['update-index', '-z', '--index-info'], { env, input });
    const tree = await git.run(['write-tree'], { env });
    return git.run(['commit-tree', '--no-gpg-sign', '-p', base, '-m', 'Part of the work', tree], { env });
  });
}
