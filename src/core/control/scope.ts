import type { Fact } from '../journal/events';
import { currentTaskOf, readRun } from '../journal/runs';
import { isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { pathProblem } from '../scopes/scope';
import { addToJournal, tellAgent } from './steer';

export interface WidenedScope {
  /** Under a scheduler, the grant is recorded in the task's own run. */
  id: string;
  subject: string;
  paths: string[];
  needsResume: boolean;
}

/** Lets a task or a member write more paths, even forbidden ones. It applies at once, and a working agent is told. */
export async function widenScope(project: Project, id: string, name: string, given: string[]): Promise<WidenedScope> {
  const asked = readRun(project, id);
  const run = currentTaskOf(project, asked) ?? asked;
  const subject = subjectOf(run, name);
  const paths = [...new Set(given.map((path) => path.trim().replace(/^\.[\\/](?=.)/, '')))];
  if (paths.length === 0) throw new InputError('Name a path to grant.');
  for (const path of paths) if (pathProblem(path)) throw new InputError(`The path "${path}" ${pathProblem(path)}.`);

  const facts = paths.map((path): Fact => ({ kind: 'scope.granted', subject, path, why: '', by: 'person' }));
  await addToJournal(project, run.id, { type: 'record', facts });
  const writer = run.calls.findLast(
    (call) => call.status === 'running' && call.subject === subject && WRITERS.includes(call.role),
  );
  const isTeammate = run.spec.skill.formation === 'legion' && subject !== '';
  if (isLive(run) && (writer || isTeammate)) {
    const text = `Your scope has been widened. You may now also write ${paths.join(', ')}.`;
    // The agent may have finished meanwhile, and the next one is told in its prompt.
    await tellAgent(project, run.id, writer?.log || writer?.role || subject, text).catch(() => {});
  }
  const isBlocked = run.tasks.some((task) => task.id === subject && task.status === 'blocked');
  return { id: run.id, subject, paths, needsResume: isBlocked || (!isLive(run) && run.status !== 'done') };
}

const WRITERS = ['agent', 'member', 'lead', 'implementer', 'fixer', 'resolver'];

/** Lists the names whose scope can be widened. The last one stands for the run as a whole. */
export function scopeSubjects({ tasks, members, spec }: RunState): string[] {
  const writing = tasks.filter(({ status, planned }) => status !== 'superseded' && !planned.readonly);
  const whole = { pipeline: 'final', legion: 'lead' }[spec.skill.formation as string] ?? 'agent';
  return [...[...writing, ...members].map((part) => part.id), whole];
}

function subjectOf(run: RunState, name: string): string {
  const known = scopeSubjects(run);
  const index = known.findIndex((each) => each.toLowerCase() === name.toLowerCase());
  if (index < 0) throw new InputError(`Run ${run.id} has no writer "${name}". It has: ${known.join(', ')}.`);
  return index === known.length - 1 ? '' : (known[index] ?? '');
}
