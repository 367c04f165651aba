import type { Fact, Grant } from '../journal/events';
import type { Asker } from '../runner/scope-requests';
import { isManifestWithChecks } from '../scopes/judges';
import type { Need } from './grants';
import type { Run } from './run';

/** How often one piece of writing may come back for more paths. */
export const MAX_WIDENINGS = 6;
const MAX_NEEDS = 100;

export interface Refusal {
  path: string;
  reason: string;
  /** Not even a person can grant it. */
  final?: boolean;
}

export interface Widened {
  /** With those that were in scope already. */
  granted: string[];
  /** Manifests among those, whose check scripts are still a person's to grant. */
  inPart: string[];
  refused: Refusal[];
  /** Whether any path was granted that the agent has yet to change. */
  toWrite: boolean;
}

export interface Widening {
  /** Returns once no other work is writing in these paths. It gives those that cannot be had at all. */
  claim?(paths: string[]): Promise<Refusal[]>;
  /** The paths that a person has pointed at, which counts as their grant. */
  byPerson?: string[];
  /** Leaves out what only a person can grant, without asking one. */
  quietly?: boolean;
}

/** Grants what can be granted of the paths that an agent needs. */
export async function widen(run: Run, asker: Asker, needs: Need[], options: Widening): Promise<Widened> {
  const { subject } = asker;
  const answers = await run.step('answer', ({ scopeRequests }) =>
    scopeRequests.answer(asker, needs.slice(0, MAX_NEEDS)),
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

  const taken = wanted.length > 0 ? ((await options.claim?.(wanted.map(({ path }) => path))) ?? []) : [];
  refused.push(...taken);
  const isRefused = ({ path }: Need): boolean => refused.some((refusal) => refusal.path === path);
  const grants = wanted.filter((grant) => !isRefused(grant));
  run.record(
    'decided',
    ...grants.map((grant): Fact => ({ kind: 'scope.granted', ...grant })),
    ...(options.quietly ? [] : refused).map(
      (refusal): Fact => ({
        kind: 'remark.made',
        subject,
        text: `scope not granted: ${refusalText(run, subject, refusal)}`,
      }),
    ),
  );
  return {
    granted: answers.filter((answer) => !isRefused(answer)).map(({ path }) => path),
    inPart: grants.filter(({ path, by }) => by === 'muster' && isManifestWithChecks(path)).map(({ path }) => path),
    refused: refused.map(({ path, reason, final }) => ({ path, reason, final })),
    toWrite: answers.some(({ path, changed }) => !changed && grants.some((grant) => grant.path === path)),
  };
}

/** For a person: what was refused, and the command that grants it. */
export function refusalText(run: Run, subject: string, { path, reason, final }: Refusal): string {
  const word = /^[\w./@][\w./@-]*$/.test(path) ? path : `-- '${path.replaceAll("'", "'\\''")}'`;
  const whose = subject || (run.spec.skill.formation === 'pipeline' ? 'final' : 'agent');
  return `${path} (${reason})${final ? '' : `. To grant it: muster scope ${run.id} ${whose} ${word}`}`;
}
