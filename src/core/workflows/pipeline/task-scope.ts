import type { Finding } from '../../journal/state';
import type { Need } from '../grants';
import type { Run } from '../run';
import { type Widened, type Widening, widen } from '../widen';
import { takeWorkspace, type Work } from './work';

/** Widens the scope of work in the pipeline. It waits for any task that is writing there, and then builds on that. */
export async function widenWork(
  run: Run,
  work: Work,
  needs: Need[],
  options: Omit<Widening, 'claim'> & { merging?: boolean } = {},
): Promise<Widened> {
  const { subject, scopes, verify, head } = work;
  const { dir } = await takeWorkspace(run, work);
  return widen(run, { subject, scopes, verify, dir, head }, needs, {
    ...options,
    claim: async (paths) => {
      if (!work.waitForPaths) return [];
      await work.waitForPaths(paths);
      if (!options.merging) await catchUp(run, work, paths);
      return [];
    },
  });
}

/** Brings in what other tasks have merged in these paths, which spares a conflict. Where it cannot, the queue will. */
async function catchUp(run: Run, work: Work, paths: string[]): Promise<void> {
  const { subject, workspace, base, head, reviewed, round } = work;
  // The next review covers all since the last one, and must not be shown other tasks' work.
  if (!workspace || (reviewed !== undefined && reviewed !== head)) return;
  const onto = await run.step('newer', ({ branch }) => branch.headIfChanged(base, paths));
  const moved = onto && (await run.step('catch-up', ({ bench }) => bench.catchUp(workspace, head, onto)));
  if (!moved) return;
  Object.assign(work, { base: onto, head: moved, reviewed: reviewed && moved });
  run.record(
    'caught-up',
    { kind: 'work.rebased', subject, base: onto },
    ...(moved === onto ? [] : [{ kind: 'work.committed' as const, subject, round, base: head, head: moved }]),
  );
}

/** A finding's file is in its fixer's scope. */
export async function grantFindingFiles(run: Run, work: Work, findings: Finding[]): Promise<void> {
  const placed = findings.flatMap(({ id, file, by }) => (file ? [{ path: file, why: `${id} is in it`, by }] : []));
  if (placed.length === 0) return;
  // A journal of version 1 may hold this round's fixer already, and waiting now would reorder the turns that it records.
  const begun = await run.step('begun', ({ state, key }) =>
    state.calls.some((call) => call.key.startsWith(key.replace(/[^/]*$/, ''))),
  );
  const byPerson = placed.filter(({ by }) => by === 'person').map(({ path }) => path);
  if (begun) return;
  await takeWorkspace(run, work);
  await widenWork(run.scope('finding-files'), work, placed, { byPerson, quietly: true });
}
