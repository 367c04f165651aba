import { type Continuation, continueRun } from '../../core/control/continue';
import { findRunId, readRun } from '../../core/journal/runs';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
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
  terminal.notify(as === 'answer' ? `${subject} has your answer.` : `${subject || `Run ${run.id}`} has your request.`);
  return conclude(terminal, project, id, { detach: flags.detach, offset: offsets.get(id) });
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
