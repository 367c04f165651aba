import { jobOfStep } from '../journal/jobs';
import { currentTaskOf, readRun } from '../journal/runs';
import type { Call, RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { isCalled } from '../runner/inbox';
import { conversationOf } from '../workflows/stages/work';

const WRITERS = ['agent', 'member', 'lead', 'implementer', 'fixer', 'resolver'];

/** This names an agent of a run. Without a `log`, it is whoever last wrote for the subject. */
export interface Agent {
  run: string;
  subject: string;
  log?: string;
}

/** Finds the agent that a person means. Under a scheduler, that is in the run of one of its tasks. */
export function findAgent(project: Project, asked: RunState, name: string): Agent {
  const isNamed = (id: string): boolean => id.toLowerCase() === name.toLowerCase();
  const queued = asked.queue.findLast(({ task }) => isNamed(task));
  const run = queued ? readRun(project, queued.run) : (currentTaskOf(project, asked) ?? asked);
  if (run.spec.skill.formation === 'legion' && run.members.some(({ id }) => isNamed(id)))
    throw new InputError(`${name} works inside the lead's conversation. Take over "lead".`);

  const calls = run.calls.filter((call) =>
    queued ? WRITERS.includes(call.role) : name !== '' && isCalled(call, name),
  );
  const [call] = calls.slice(-1);
  const subjects = [...new Set(calls.map(({ subject }) => subject))];
  if (!call || subjects.length > 1) {
    const names = agentsToTake(call ? { calls } : run).map((each) => each.word);
    const what = call ? `"${name}" could be any of` : `Run ${run.id} has had no agent "${name}". It has had`;
    throw new InputError(names.length > 0 ? `${what}: ${names.join(', ')}.` : `Run ${run.id} has had no agent yet.`);
  }
  const writing = calls.filter((each) => isWriting(run, each));
  const logs = [...new Set(writing.map(({ log }) => log))];
  if (logs.length > 1) throw new InputError(`"${name}" could be any of: ${logs.join(', ')}.`);
  // A writer's role stands for its work, which a fixer may have by now.
  const isOwn = queued || isNamed(call.subject) || (isNamed(call.role) && WRITERS.includes(call.role));
  return { run: run.id, subject: call.subject, log: isOwn ? undefined : call.log };
}

/** Lists each task, member or role once, with the word that names it. */
export function agentsToTake({ calls }: Pick<RunState, 'calls'>): { word: string; call: Call }[] {
  const words = new Map(calls.map((call) => [call.subject || call.role, call]));
  return [...words].map(([word, call]) => ({ word, call }));
}

/** Returns the agent's latest call. */
export function callOf(run: RunState, { subject, log }: Agent): Call {
  const own = run.calls.filter((call) => call.subject === subject && (log ?? call.log) === call.log);
  const conversation = conversationOf(run, subject);
  return (own.findLast((call) => isWriting(run, call)) ??
    own.findLast((call) => call.conversation === conversation) ??
    own.findLast(({ role }) => WRITERS.includes(role)) ??
    own.at(-1)) as Call;
}

/** Says whether the call's step is unfinished, in a worktree that is kept for it. The run need not be live. */
export function isWriting({ steps, jobs, leases }: RunState, { key, role, cwd }: Call): boolean {
  const isOpen = !steps.has(key) && !jobOfStep({ jobs }, key)?.outcome;
  return isOpen && WRITERS.includes(role) && [...leases.values()].some(({ dir }) => dir === cwd);
}
