import { LOCKFILES, nameOf } from '../scopes/lockfiles';
import { type Git, NO_FSMONITOR, nulTerminated } from './git';

const BUILT = /\.min\.(js|css)$|\.(js|css)\.map$/;
/** Generated files are excluded by name on a command line, whose length is limited. */
const MAX_EXCLUDED = 200;

/** Returns the paths that a tool wrote: lockfiles, minified files, and what `linguist-generated` marks. */
export async function generatedAmong(git: Git, paths: string[]): Promise<string[]> {
  const generated = new Set(paths.filter((path) => LOCKFILES.includes(nameOf(path)) || BUILT.test(path)));
  if (paths.length > 0) {
    // `git` is in the person's checkout, so no agent can hide a file from its reviewer by marking it.
    const input = nulTerminated(paths);
    const fields = await git.list([...NO_FSMONITOR, 'check-attr', '-z', '--stdin', 'linguist-generated'], { input });
    for (let at = 0; at < fields.length; at += 3) {
      if (/^(set|true)$/.test(fields[at + 2] ?? '')) generated.add(fields[at] ?? '');
    }
  }
  return [...generated].slice(0, MAX_EXCLUDED);
}

export function excluding(paths: string[]): string[] {
  return paths.map((path) => `:(exclude,literal)${path}`);
}

export function generatedText(paths: string[]): string {
  if (paths.length === 0) return '';
  return `Also changed, and not shown since a tool wrote them (read one if you need to):\n${paths.join('\n')}\n\n`;
}
