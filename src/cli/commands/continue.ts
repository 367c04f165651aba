import { type Continuation, continueRun, dropFinding } from '../../core/control/continue';
import { findRunId, readRun } from '../../core/journal/runs';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
import { findingName } from '../../core/reports/account';
import { conclude } from '../conclusion';
import { logEnd } from '../follow';
import { hostOf } from '../host';
import type { Terminal } from '../terminal';

type ContinueFlags = Omit<Continuation, 'text'> & { detach?: boolean };

/** This matches a run's id or the end of one, and no ordinary word. */
const LIKE_AN_ID = /^(?=.*\d)(?:[\d-]*-)?[\da-f]{4}$/i;

export async function continueWith(terminal: Terminal, [words]: [string[]], flags: ContinueFlags): Promise<number> {
  const project = requireProject(process.cwd());
  const [first = '', ...rest] = words;
  const isNamed = namesRun(project, first, rest.length > 0);
  const run = readRun(project, isNamed ? first : undefined);
  const text = (isNamed ? rest : words).join(' ');
  // Continuing a scheduler's task resumes the scheduler.
  const offsets = new Map([run.id, run.spec.parent ?? run.id].map((id) => [id, logEnd(project, id)]));
  terminal.catchInterrupt();
  const host = { ...hostOf(terminal), detached: flags.detach };
  const { id, as, subject } = await continueRun(project, run.id, { ...flags, text }, host);
  terminal.notify(`${subject || `Run ${run.id}`} has your ${as}.`);
  return conclude(terminal, project, id, { detach: flags.detach, offset: offsets.get(id) });
}

export async function dismiss(terminal: Terminal, [name, finding, words]: [string, string, string[]]): Promise<number> {
  const project = requireProject(process.cwd());
  const run = readRun(project, name);
  const named = run.findings.find((known) => findingName(known).toLowerCase() === finding.toLowerCase());
  if (named?.state !== 'open' && named?.state !== 'deferred') {
    const open = run.findings.filter(({ state }) => state === 'open').map(findingName);
    throw new InputError(`Run ${run.id} has no open finding ${finding}. Open now: ${open.join(', ') || 'none'}.`);
  }
  const offset = logEnd(project, run.id);
  const isFinishing = await dropFinding(project, run.id, { ...named, why: words.join(' ') }, hostOf(terminal));
  terminal.notify(`Dismissed ${findingName(named)}.`);
  return conclude(terminal, project, run.id, { detach: !isFinishing, offset });
}

/** A mistyped id must not become the start of a request to another run, but a lone "8080" is an answer. */
function namesRun(project: Project, word: string, hasMore: boolean): boolean {
  if (hasMore && LIKE_AN_ID.test(word)) return true;
  try {
    return word.length >= 4 && findRunId(project, word) !== undefined;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
