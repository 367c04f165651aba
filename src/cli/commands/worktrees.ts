import { sizeText } from '../../core/disk-use';
import { requireProject } from '../../core/project';
import { count, plain } from '../../core/wording';
import { keptWorktrees, removeKept } from '../../core/worktrees/kept';
import { EXIT } from '../exit-codes';
import { table } from '../table';
import type { Terminal } from '../terminal';

export async function worktrees(terminal: Terminal, _: [], { clear = false }: { clear?: boolean }): Promise<number> {
  const project = requireProject(process.cwd());
  const kept = clear ? await removeKept(project, keptWorktrees(project)) : keptWorktrees(project);
  const listed = kept.map(({ dir, bytes, at }) => ({ path: dir, bytes, setUpAt: new Date(at).toISOString() }));
  const total = `${count(kept.length, 'worktree')} of ${sizeText(kept.reduce((sum, { bytes }) => sum + bytes, 0))}`;
  terminal.result({ worktrees: listed, cleared: clear }, () => {
    if (kept.length === 0) return ['No worktree is kept for later runs.'];
    if (clear) return [`Removed ${total}.`];
    const rows = kept.map(({ dir, bytes, at }) => [sizeText(bytes), new Date(at).toLocaleString(), plain(dir)]);
    return [...table(rows), '', `Muster keeps ${total} for later runs. "muster worktrees --clear" removes them.`];
  });
  return EXIT.done;
}
