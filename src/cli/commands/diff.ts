import { type ChangedFile, changeOf, filesIn, patchOf } from '../../core/control/diff';
import { checkoutGit } from '../../core/git/checkout';
import { readRun } from '../../core/journal/runs';
import { requireProject } from '../../core/project';
import { count, oneLine, plain } from '../../core/wording';
import { EXIT } from '../exit-codes';
import type { Paint, Style } from '../paint';
import { table } from '../table';
import type { Terminal } from '../terminal';

const STYLES: [RegExp, Style][] = [
  [/^(diff --git |--- (a\/|"|\/dev)|\+\+\+ (b\/|"|\/dev))/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

export async function diff(
  terminal: Terminal,
  [name]: [string?],
  { task, stat }: { task?: string; stat?: boolean },
): Promise<number> {
  const project = requireProject(process.cwd());
  const run = readRun(project, name);
  const git = checkoutGit(project.root, process.env);
  const range = await changeOf(git, run, task);
  const files = range ? await filesIn(git, range) : [];
  const isRaw = !terminal.json && !stat && !process.stdout.isTTY;
  const bytes = Buffer.from(range && !stat ? await patchOf(git, range, { binary: isRaw }) : '', 'latin1');
  if (files.length === 0) terminal.notify(`${task === undefined ? `Run ${run.id}` : task} has changed nothing.`);
  // A file or a pipe gets the exact bytes, so that the patch applies. A terminal gets nothing that could steer it.
  if (isRaw) process.stdout.write(bytes);
  else {
    const patch = bytes.toString();
    const value = { id: run.id, base: range?.base ?? null, head: range?.head ?? null, files, ...(!stat && { patch }) };
    terminal.result(value, (paint) => (files.length === 0 ? [] : stat ? statOf(files, paint) : painted(patch, paint)));
  }
  return EXIT.done;
}

function painted(patch: string, paint: Paint): string[] {
  return patch
    .slice(0, -1)
    .split('\n')
    .map((line) => {
      const style = STYLES.find(([start]) => start.test(line))?.[1];
      return style ? paint(style, plain(line)) : plain(line);
    });
}

function statOf(files: ChangedFile[], paint: Paint): string[] {
  const sum = (key: 'added' | 'removed'): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  const total = { path: count(files.length, 'file'), added: sum('added'), removed: sum('removed') };
  return table(
    [...files, total].map(({ path, added, removed }) => [
      oneLine(path, 300),
      ...(added === null ? ['binary'] : [paint('green', `+${added}`), paint('red', `-${removed}`)]),
    ]),
  );
}
