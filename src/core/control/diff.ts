import { type Git, PLAIN_DIFF } from '../git/git';
import { branchRef } from '../git/refs';
import type { Range } from '../journal/events';
import type { RunState } from '../journal/state';
import { InputError } from '../problem';

export interface ChangedFile {
  path: string;
  /** These count lines, and are null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** Returns the run's own change, or one task's. Commits that a person has made on the run's branch are part of it. */
export async function changeOf(git: Git, run: RunState, taskId?: string): Promise<Range | undefined> {
  if (taskId === undefined) {
    const head = (await git.commitOf(branchRef(run))) ?? run.head;
    return head && run.own.since ? { base: run.own.since, head } : undefined;
  }
  const task = run.tasks.find(({ id }) => id.toLowerCase() === taskId.toLowerCase());
  const known = run.tasks.length > 0 ? ` It has: ${run.tasks.map(({ id }) => id).join(', ')}.` : '';
  if (!task) throw new InputError(`Run ${run.id} has no task "${taskId}".${known}`);
  return task.base && task.head ? { base: task.base, head: task.head } : undefined;
}

export async function filesIn(git: Git, { base, head }: Range): Promise<ChangedFile[]> {
  const entries = await git.list(['diff', ...PLAIN_DIFF, '--numstat', '--no-renames', '-z', base, head, '--']);
  return entries.map((entry) => {
    const [added, removed, ...path] = entry.split('\t');
    const lines = (text = '-'): number | null => (text === '-' ? null : Number(text));
    return { path: path.join('\t'), added: lines(added), removed: lines(removed) };
  });
}

/** Returns a patch that `git apply` takes. It is in Latin-1, which keeps any bytes. */
export async function patchOf(git: Git, { base, head }: Range, { binary = false } = {}): Promise<string> {
  const args = ['diff', ...PLAIN_DIFF, ...(binary ? ['--binary'] : []), base, head, '--'];
  const patch = await git.run(args, { encoding: 'latin1' });
  return patch && `${patch}\n`;
}
