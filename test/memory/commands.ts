import type { Files } from './repository';

/** A command is a function of the files that it is run on. A string is the output of a red run. */
export type Command = (files: Files) => boolean | string | Promise<boolean | string>;

const BUILT_IN: [RegExp, (files: Files, ...words: string[]) => boolean][] = [
  [/^true$/, () => true],
  [/^false$/, () => false],
  [/^test -f (\S+)$/, (files, path) => path in files],
  [/^test ! -f (\S+)$/, (files, path) => !(path in files)],
  [/^grep (?:-q )?(\w+) (\S+)$/, (files, word, path) => files[path]?.includes(word) ?? false],
];

/** There is no shell in memory. A command is one of the test's own, or one of the few above. */
export function commandFor(line: string, own: Record<string, Command>): Command {
  if (own[line]) return own[line];
  for (const [pattern, run] of BUILT_IN) {
    const [matched, ...words] = pattern.exec(line) ?? [];
    if (matched) return (files) => run(files, ...words);
  }
  throw new Error(`The test has no command "${line}". Give it under "commands".`);
}
