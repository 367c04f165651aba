import { answerQuestion, stopAgent, stopAllRuns, stopRun, tellAgent } from '../../core/control/steer';
import { findRunId, latestRunId, readRun, stateIfReadable } from '../../core/journal/runs';
import { isLive, openQuestions } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
import { askingRuns, statusJson } from '../../core/reports/status-json';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import type { Terminal } from '../terminal';

interface StopFlags {
  all?: boolean;
  agent?: string;
}

export async function stop(terminal: Terminal, [name]: [string?], { all, agent }: StopFlags): Promise<number> {
  if (all && name !== undefined) throw new InputError('Name one run or give --all, not both.');
  const project = requireProject(process.cwd());
  if (all) return stopAll(terminal, project);
  const id = name === undefined ? latestRunId(project) : findRunId(project, name);
  const before = stateIfReadable(project, id);
  if (agent !== undefined) {
    await stopAgent(project, id, agent);
    terminal.result({ id, agent }, () => [`Stopping ${oneLine(agent)}. The rest of ${id} goes on.`]);
    return EXIT.done;
  }
  await stopRun(project, id);
  const run = stateIfReadable(project, id);
  if (!before || !run) {
    terminal.result({ id, stopped: [id] }, () => [`Stopped ${id}, whose journal cannot be read.`]);
    return EXIT.done;
  }
  const stopped = isLive(before) && run.status === 'stopped';
  terminal.result({ ...statusJson(project, run), stopped: stopped ? [id] : [] }, () => [
    stopped ? stoppedLine(id) : `${id} is not running: its status is ${run.status}.`,
  ]);
  return EXIT.done;
}

async function stopAll(terminal: Terminal, project: Project): Promise<number> {
  const { stopped, problems } = await stopAllRuns(project);
  terminal.result({ stopped, problems }, () =>
    stopped.length > 0 ? stopped.map(stoppedLine) : ['No run is running.'],
  );
  terminal.listProblems(problems);
  return EXIT.done;
}

function stoppedLine(id: string): string {
  return `Stopped ${id}. Its work is kept; to go on: muster resume ${id}`;
}

export async function tell(terminal: Terminal, [name, subject, words]: [string, string, string[]]): Promise<number> {
  const project = requireProject(process.cwd());
  const { id } = readRun(project, name);
  const text = words.join(' ');
  await tellAgent(project, id, subject, text);
  terminal.result({ id, subject, text }, () => [`Sent to ${oneLine(subject)}.`]);
  return EXIT.done;
}

export async function answer(terminal: Terminal, args: [string, string, string, string[]]): Promise<number> {
  const project = requireProject(process.cwd());
  const run = readRun(project, args[0]);
  const question = args[1].toUpperCase();
  const asked = askingRuns(project, run)
    .flatMap(openQuestions)
    .find(({ id }) => id === question);
  // An agent's question is answered in words, which need no choice before them.
  const isInWords = asked?.kind === 'decision' && args[2] !== 'answer' && !(args[2] === 'skip' && args[3].length === 0);
  const [given = '', ...words] = [...(isInWords ? ['answer'] : []), args[2], ...args[3]];
  const [choice, text] = [given.toLowerCase(), words.join(' ') || undefined];
  await answerQuestion(project, run.id, question, { choice, text });
  const needsResume = !isLive(run);
  terminal.result({ id: run.id, question, choice, text, needsResume }, () => [
    `Answered ${question}: ${choice === 'answer' ? `"${oneLine(text ?? '', 80)}"` : choice}.${needsResume ? ` To go on: muster resume ${run.id}` : ''}`,
  ]);
  return EXIT.done;
}
