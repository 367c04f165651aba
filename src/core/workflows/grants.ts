import { backlogMdPaths, MUSTER_TASKS, TASK_MASTER_FILE } from '../backlog/paths';
import { grantsOf, type RunState } from '../journal/state';
import { AGENT_SETTINGS, CHECK_FILES, isManifestWithChecks } from '../scopes/judges';
import { mayWrite } from '../scopes/lockfiles';
import { forbidsAllOf, mayOverlap, pathProblem, type Scope, widens } from '../scopes/scope';

/** A need is a path outside its scope that an agent asks for. */
export interface Need {
  path: string;
  why: string;
}

/** Muster keeps a backlog task's status in the user's checkout. The same files changed on the branch could not land. */
function backlogOf({ spec, settings }: RunState): string[] {
  if (spec.assignment.backlogId === undefined) return [];
  return [MUSTER_TASKS, TASK_MASTER_FILE, ...Object.values(backlogMdPaths(settings.backlog.backlogMdFolder))];
}

/** Lists where a subject may write now: its own scopes and its grants. Pass `grants` to count only some. */
export function scopesOf(state: RunState, subject: string, own: Scope[], grants = grantsOf(state, subject)): Scope[] {
  const backlog = backlogOf(state);
  const reserved = state.settings.permissions === 'sandbox' ? AGENT_SETTINGS : [];
  return [
    ...own.map(({ writable, forbidden }) => ({ writable, forbidden: [...forbidden, ...backlog], reserved })),
    ...grants.map(({ path, by, except = [] }) => ({
      writable: [path],
      forbidden: backlog,
      reserved: by === 'person' ? [] : [...except, ...CHECK_FILES],
    })),
  ];
}

/** Returns the paths that these subjects have been granted, as at most one scope. */
export function grantedTo(state: RunState, ...subjects: string[]): Scope[] {
  const writable = subjects.flatMap((subject) => grantsOf(state, subject)).map(({ path }) => path);
  return writable.length > 0 ? [{ writable: [...new Set(writable)], forbidden: [] }] : [];
}

/** Lists the scopes that a person has approved, in a plan, a skill or a grant of their own. */
export function approvedScopesOf(state: RunState, subject: string, own: Scope[]): Scope[] {
  const granted = grantsOf(state, subject).filter(({ by }) => by === 'person');
  return scopesOf(state, subject, own, granted);
}

export type Answered = Need &
  (
    | { verdict: 'held' | 'person' }
    | { verdict: 'grant'; except: string[] }
    /** `final` means that not even a person can grant it. */
    | { verdict: 'refused'; reason: string; final?: boolean }
  );

/** Decides what becomes of a need. `scripts` are the files that the checks start. */
export function answerNeed(state: RunState, subject: string, own: Scope[], scripts: string[], need: Need): Answered {
  const { path } = need;
  const refused = (reason: string, final?: boolean): Answered => ({ ...need, verdict: 'refused', reason, final });
  const problem = pathProblem(path);
  if (problem) return refused(`it ${problem}`, true);
  const wanted = { writable: [path], forbidden: [] };
  if (!widens({ writable: [], forbidden: [] }, [wanted]))
    return refused('it is the whole repository; name the files', true);
  if (forbidsAllOf(backlogOf(state), path)) return refused('Muster keeps the backlog itself', true);

  if (mayWrite(scopesOf(state, subject, own), path)) return { ...need, verdict: 'held' };
  // Work that stands for several tasks may have what any one of them could.
  const permissive = own.find(({ forbidden }) => !forbidsAllOf(forbidden, path));
  if (!permissive) return refused('it is forbidden');
  if (forbidsAllOf([...CHECK_FILES, ...scripts], path)) return { ...need, verdict: 'person' };
  const except = [...permissive.forbidden, ...scripts].filter((entry) =>
    mayOverlap(wanted, { writable: [entry], forbidden: [] }),
  );
  return { ...need, verdict: 'grant', except };
}

/** Muster grants a manifest only for its dependencies. Its check scripts are still a person's to grant. */
export function isGrantedInPart(state: RunState, subject: string, own: Scope[], path: string): boolean {
  return (
    isManifestWithChecks(path) &&
    mayWrite(scopesOf(state, subject, own), path) &&
    !mayWrite(approvedScopesOf(state, subject, own), path)
  );
}
