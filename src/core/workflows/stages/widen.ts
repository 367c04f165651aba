import type { Cause, Fact, Grant } from '../../journal/events';
import type { Finding } from '../../journal/state';
import { isManifestWithChecks } from '../../scopes/judges';
import type { Need } from '../grants';
import type { Run } from '../run';
import { takeWorktree, type Work } from './work';

const MAX_NEEDS = 100;

export interface Refusal {
  path: string;
  reason: string;
  /** Not even a person can grant it. */
  final?: boolean;
}

export interface Widened {
  /** This also lists the paths that were in scope already. */
  granted: string[];
  /** These granted paths are manifests, whose check scripts only a person can grant. */
  inPart: string[];
  refused: Refusal[];
  /** The agent was granted a path that it has yet to change. */
  toWrite: boolean;
}

export interface Widening {
  /** The worktree is in the middle of a merge, so it cannot be moved to a newer head. */
  merging?: boolean;
  /** A person has pointed at these paths, which counts as their grant. */
  byPerson?: string[];
  /** Leaves out what only a person can grant, without asking one. */
  quietly?: boolean;
}

/** Grants what can be granted of the paths that an agent needs. */
export async function widen(run: Run, work: Work, needs: Need[], options: Widening): Promise<Widened> {
  const { subject, scopes, verify, head } = work;
  const { dir } = await takeWorktree(run, work);
  const answers = await run.step('answer', ({ scopeRequests }) =>
    scopeRequests.answer({ subject, scopes, verify, dir, head }, needs.slice(0, MAX_NEEDS)),
  );
  const refused: Refusal[] = [];
  const wanted: Grant[] = [];
  const forPerson: Need[] = [];
  for (const answer of answers) {
    const { path, why } = answer;
    if (answer.verdict === 'held') continue;
    if (answer.verdict === 'refused' && answer.final) refused.push(answer);
    else if (options.byPerson?.includes(path)) wanted.push({ subject, path, why, by: 'person' });
    else if (answer.verdict === 'refused') refused.push(answer);
    else if (answer.verdict === 'grant') wanted.push({ subject, path, why, by: 'muster', except: answer.except });
    else if (!options.quietly) forPerson.push({ path, why });
  }
  if (forPerson.length > 0) {
    const reason = await run.step('ask', ({ scopeRequests }) => scopeRequests.askPerson(subject, forPerson));
    if (reason) refused.push(...forPerson.map(({ path }) => ({ path, reason })));
    else wanted.push(...forPerson.map((need): Grant => ({ subject, ...need, by: 'person' })));
  }

  const paths = wanted.map(({ path }) => path);
  if (paths.length > 0 && work.waitForPaths) {
    await work.waitForPaths(paths);
    if (!options.merging) await catchUp(run, work, paths);
  } else if (paths.length > 0 && work.rivals) refused.push(...(await claim(run, work, paths)));
  const isRefused = ({ path }: Need): boolean => refused.some((refusal) => refusal.path === path);
  const grants = wanted.filter((grant) => !isRefused(grant));
  run.record(
    'decided',
    ...grants.map((grant): Fact => ({ kind: 'scope.granted', ...grant })),
    ...(options.quietly ? [] : refused).map(
      (refusal): Fact => ({
        kind: 'remark.made',
        subject,
        text: `scope not granted: ${refusal.path} (${refusal.reason})`,
        cause: causeOfRefusals(run, subject, [refusal]),
      }),
    ),
  );
  return {
    granted: answers.filter((answer) => !isRefused(answer)).map(({ path }) => path),
    inPart: grants.filter(({ path, by }) => by === 'muster' && isManifestWithChecks(path)).map(({ path }) => path),
    refused: refused.map(({ path, reason, final }) => ({ path, reason, final })),
    toWrite: answers.some(({ path, changed, verdict }) => {
      // Another attempt may have been granted the path since this one was refused it.
      const isNew = grants.some((grant) => grant.path === path) || (work.attempt !== undefined && verdict === 'held');
      return isNew && !changed;
    }),
  };
}

/** Names the refused paths that a person could still grant. */
export function causeOfRefusals(run: Run, subject: string, refused: Refusal[]): Cause | undefined {
  const paths = refused.filter(({ final }) => !final).map(({ path }) => path);
  const whose = subject || (run.spec.skill.formation === 'pipeline' ? 'final' : 'agent');
  return paths.length > 0 ? { kind: 'scope', subject: whose, paths } : undefined;
}

function claim(run: Run, { subject, rivals = [] }: Work, paths: string[]): Promise<Refusal[]> {
  return run.step('claim', ({ state, scopeRequests }) => {
    const others = state.members.filter(({ id }) => rivals.includes(id));
    return paths.flatMap((path) => {
      const owner = scopeRequests.claim(subject, path, others);
      return owner ? [{ path, reason: `it belongs to ${owner}` }] : [];
    });
  });
}

/** Brings in what other tasks have merged in these paths, which spares a conflict. Where it cannot, the queue will. */
async function catchUp(run: Run, work: Work, paths: string[]): Promise<void> {
  const { subject, worktree, base, head, reviewed, round } = work;
  // The next review covers all since the last one, and must not be shown other tasks' work.
  if (!worktree || (reviewed !== undefined && reviewed !== head)) return;
  const onto = await run.step('newer', ({ branch }) => branch.headIfChanged(base, paths));
  const moved = onto && (await run.step('catch-up', ({ commits }) => commits.catchUp(worktree, head, onto)));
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
  await takeWorktree(run, work);
  await widen(run.nested('finding-files'), work, placed, { byPerson, quietly: true });
}
