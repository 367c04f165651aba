import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer, Fact } from '../journal/events';
import { runPaths } from '../journal/paths';
import { currentTaskOf, findRunId, listRuns, readRun, runIds, schedulerOf, stateIfReadable } from '../journal/runs';
import { isLive, openQuestions, type QuestionState, type RunState } from '../journal/state';
import { wantedTasks } from '../journal/words';
import { holderOf, livingHolder } from '../locks/lock';
import { InputError, type Problem } from '../problem';
import { isAlive } from '../processes/identity';
import { endProcesses } from '../processes/tree';
import type { Project } from '../project';
import { markOf } from '../runner/context';
import { type Command, type Entry, isCalled, post } from '../runner/inbox';
import { endLeftovers } from '../runner/leftovers';
import { stopOrders } from '../runner/placed-orders';
import { AlreadyRunning, asOwner, withJournal } from './launch';

const POLL_MS = 20;
/** This is longer than it takes to end an agent that ignores the request to stop. */
const STOP_WAIT_MS = 20_000;

/** Returns whether a runner took the request. If none did, the request is withdrawn. */
async function deliver(project: Project, id: string, request: Command | Entry): Promise<boolean> {
  const { inbox, owner } = runPaths(project, id);
  const runner = holderOf(owner);
  if (!runner) return false;
  const file = post(inbox, request);
  while (existsSync(file) && holderOf(owner)) await sleep(POLL_MS);
  const taken = !existsSync(file);
  rmSync(file, { force: true });
  return taken;
}

/** Adds an entry to the journal, through the runner if there is one. Returns whether there was a runner. */
export async function addToJournal(project: Project, id: string, entry: Entry): Promise<boolean> {
  for (;;) {
    if (await deliver(project, id, entry)) return true;
    try {
      await asOwner(project, id, () => {
        post(runPaths(project, id).inbox, entry);
        withJournal(project, id, () => {});
      });
      return false;
    } catch (error) {
      if (!(error instanceof AlreadyRunning)) throw error;
    }
  }
}

/** Returns once the runner and all its processes are gone. All work is kept. */
export async function stopRun(project: Project, name: string): Promise<void> {
  const asked = stateIfReadable(project, findRunId(project, name));
  const id = (asked && schedulerOf(project, asked)?.id) ?? findRunId(project, name);
  const { inbox, owner, runner: named } = runPaths(project, id);
  const runner = holderOf(owner);
  // An editor or a terminal also owns a run now and then, and must never be signalled.
  const isRunner = (): boolean => livingHolder(named)?.pid === runner?.pid && !!runner && isAlive(runner, 0);
  if (runner) {
    const signal = (name: NodeJS.Signals): unknown => isRunner() && process.kill(runner.pid, name);
    try {
      post(inbox, { type: 'stop' });
    } catch {
      // The disk may be full, which is when stopping matters most.
      signal('SIGTERM');
    }
    const deadline = Date.now() + STOP_WAIT_MS;
    while (holderOf(owner)?.pid === runner.pid) {
      if (Date.now() > deadline) signal('SIGKILL');
      await sleep(POLL_MS);
    }
  }
  const after = stateIfReadable(project, id);
  if (!after) return endProcesses({ mark: markOf(project, id) });
  for (const { id: each, status } of [currentTaskOf(project, after), after].filter((found) => found !== undefined)) {
    if (status === 'interrupted') await stopLeftovers(project, each);
  }
}

/** Also ends what interrupted runs have left behind, and runs whose journal cannot be read. */
export async function stopAllRuns(project: Project): Promise<{ stopped: string[]; problems: Problem[] }> {
  const { runs, problems } = listRuns(project);
  const whole = new Set(runs.map(({ id }) => id));
  const damaged = runIds(project).filter((id) => !whole.has(id));
  const unfinished = runs.filter((run) => isLive(run) || run.status === 'interrupted');
  // Stopping a scheduler stops the run that it is in the middle of.
  const own = unfinished.filter((run) => !schedulerOf(project, run)).map(({ id }) => id);
  await Promise.all([...own, ...damaged].map((id) => stopRun(project, id)));
  return { stopped: runs.filter(isLive).map(({ id }) => id), problems };
}

function stopLeftovers(project: Project, id: string): Promise<void> {
  const run = readRun(project, id);
  return asOwner(project, id, async () => {
    await Promise.all([endLeftovers(project, run), stopOrders(project, run.id, process.env)]);
    const reason = 'Stopped by a person. Resume to go on.';
    withJournal(project, id, (journal) => journal.append({ type: 'run.ended', status: 'stopped', reason }));
  });
}

/** A new plan gives way to a blocked task that a person has sent on, so the task need not wait for its planner. */
export async function stopOvertakenPlanning(project: Project, run: RunState): Promise<void> {
  if (wantedTasks(run).length === 0) return;
  for (const { role, status } of run.calls) {
    if (status === 'running' && (role === 'planner' || role === 'plan-reviewer'))
      await deliver(project, run.id, { type: 'stop-agent', subject: role });
  }
}

export function stopAgent(project: Project, id: string, subject: string): Promise<void> {
  return command(project, id, subject, (name) => ({ type: 'stop-agent', subject: name }));
}

export function tellAgent(project: Project, id: string, subject: string, text: string): Promise<void> {
  if (text.trim() === '') return Promise.reject(new InputError('The message is empty.'));
  return command(project, id, subject, (name) => {
    const relayed = name === subject ? text : `Pass this on to your teammate "${subject}" with SendMessage:\n\n${text}`;
    return { type: 'tell', subject: name, text: relayed };
  });
}

async function command(project: Project, id: string, subject: string, make: (name: string) => Command): Promise<void> {
  const asked = readRun(project, id);
  const run = currentTaskOf(project, asked) ?? asked;
  const working = run.calls.filter(({ status }) => status === 'running');
  const isTeammate = run.spec.skill.formation === 'legion' && run.members.some((member) => member.id === subject);
  const isTask = run !== asked && run.spec.assignment.backlogId === subject && working.length === 1;
  const request = make(isTeammate ? 'lead' : subject);
  if (isTeammate && request.type === 'stop-agent') {
    throw new InputError(`${subject} works inside the lead's process, and cannot be stopped alone. Stop "lead".`);
  }
  if (request.type === 'stop') return;
  if (isTask) request.subject = working[0]?.log ?? '';
  if (working.some((call) => isCalled(call, request.subject)) && (await deliver(project, run.id, request))) return;
  const names = [...new Set(working.map((call) => call.subject || call.role))];
  throw new InputError(
    `No agent "${subject}" is working in run ${run.id}.${names.length > 0 ? ` These are: ${names.join(', ')}.` : ''}`,
  );
}

/** On a run that is paused the answer is kept, and counts once it is resumed. */
export async function answerQuestion(project: Project, id: string, questionId: string, answer: Answer): Promise<void> {
  const asked = readRun(project, id);
  const find = (run: RunState): QuestionState | undefined =>
    openQuestions(run).find((open) => open.id.toLowerCase() === questionId.toLowerCase());
  const run = find(asked) ? asked : (currentTaskOf(project, asked) ?? asked);
  const question = find(run);
  if (!question)
    throw new InputError(`Run ${asked.id} has no open question ${questionId}.`, [], { kind: 'list-questions' });
  const choice = question.choices.find((offered) => offered.id === answer.choice.toLowerCase())?.id;
  if (!choice)
    throw new InputError(
      `The answer to ${question.id} must be one of ${question.choices.map((offered) => offered.id).join(', ')}.`,
    );
  if (question.kind === 'decision' && choice === 'answer' && !answer.text?.trim())
    throw new InputError(`The answer to ${question.id} needs words.`);
  if (await addToJournal(project, run.id, { type: 'answer', question: question.id, answer: { ...answer, choice } }))
    await stopOvertakenPlanning(project, readRun(project, run.id));
}

export async function dismissFinding(
  project: Project,
  id: string,
  subject: string,
  findingId: string,
  why: string,
): Promise<void> {
  const finding = readRun(project, id).findings.find((known) => known.subject === subject && known.id === findingId);
  if (!finding) throw new InputError(`Run ${id} has no finding ${findingId}${subject && ` on ${subject}`}.`);
  const facts: Fact[] = [
    {
      kind: 'ruling.made',
      ruling: { subject, finding: findingId, what: 'dismiss', why: why || 'no reason given', by: 'person' },
    },
    { kind: 'finding.settled', subject, id: findingId, state: 'parked' },
  ];
  await addToJournal(project, id, { type: 'record', facts });
}
