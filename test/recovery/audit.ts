import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { namesIn, textOf } from '../../src/core/files';
import { runPaths } from '../../src/core/journal/paths';
import { listRuns } from '../../src/core/journal/runs';
import { listProcesses } from '../../src/core/processes/process-table';
import { keptWorktrees } from '../../src/core/worktrees/kept';
import type { TestProject } from '../support/project';
import type { AgentCall } from '../support/scripted-agent';
import { belongings, type Trial } from './trial';

/** Found by the project's own HOME, and so without trusting Muster's records or marks. */
export async function processesOf({ env }: TestProject) {
  return (await listProcesses()).filter((row) => row.variable('HOME') === env.HOME).map(({ pid }) => pid);
}

function streamOf({ project }: TestProject, { run, env }: AgentCall) {
  return textOf(join(runPaths(project, run).streams, `${env.MUSTER_MARK?.split('/')[1]}.jsonl`)) ?? '';
}

/** Whether the call's answer got as far as the disk. One that is still in the pipe dies with the runner. */
export function wasHeard(p: TestProject, call: AgentCall) {
  const saved = streamOf(p, call);
  return /"type":"result".*"is_error":false.*\}$/m.test(saved) && !saved.includes('"note":"halted"');
}

/** Each call that asks for what an earlier one has answered, or that starts afresh where it could have gone on. */
function repeatedCalls(trial: Trial, calls: AgentCall[]) {
  const jobOf = ({ run, env }: AgentCall) =>
    trial
      .state(run)
      .calls.find(({ stream }) => env.MUSTER_MARK?.includes(`/${stream}/`))
      ?.key.split('/')[0];
  // A member that answers late calls for a new synthesis.
  const partOf = (call: AgentCall) => [call.run, call.role, call.subject, call.role === 'synthesizer' && jobOf(call)];
  // A writer that has strayed is asked once what it wants to keep, which is a new question.
  const asked = new Set<string>();
  const parts = calls.map((call) => {
    const part = partOf(call).join();
    if (call.prompt.includes('These files are outside your scope')) asked.add(part);
    return `${part} ${asked.has(part)}`;
  });
  return calls.flatMap((call, index) => {
    const earlier = calls[parts.slice(0, index).lastIndexOf(parts[index])];
    if (!earlier) return [];
    if (wasHeard(trial, earlier)) return [`${call.role} ${call.subject} was called again`];
    // One that was stopped before its first word has done nothing to go on from.
    const hadBegun = streamOf(trial, earlier).split('"note":"halted"')[0].includes('"subtype":"init"');
    return !hadBegun || earlier.conversation === call.conversation
      ? []
      : [`${call.role} ${call.subject} lost its conversation`];
  });
}

/** What befell the repository, and so what counts as a second commit of a step. */
interface History {
  /** The person may have rebased the run's commits. */
  rewritten?: boolean;
  /** A stop may have ended git after it wrote a commit's object, and before it moved HEAD there. */
  stopped?: boolean;
}

/** The steps that have more than one commit. Unless the run was stopped, those that no ref leads to count too. */
function duplicateCommits({ git }: Trial, { rewritten, stopped }: History) {
  const objects = stopped
    ? git('log', '--all', '--format=commit %H')
    : git('cat-file', '--batch-all-objects', '--batch-check=%(objecttype) %(objectname)');
  const commits = [...objects.matchAll(/^commit (\w+)$/gm)].map(([, id]) => id);
  // A copy that a rebase has made keeps the author's date, which a step that was done again does not.
  const format = `--format=%(trailers:key=Muster-Step,separator=%x20) ${rewritten ? '%at' : '%H'}`;
  const made = new Set(git('show', '--no-patch', format, ...commits).match(/^Muster-Step: .*/gm));
  const steps = [...made].map((line) => line.replace(/ \w+$/, ''));
  return steps.filter((step, index) => steps.indexOf(step) < index);
}

/** Throws unless every run is done, has paid for nothing twice and has left nothing behind. */
export async function auditRuns(trial: Trial, count: number, history: History = {}, calls = trial.calls) {
  const { runs, problems } = listRuns(trial.project);
  expect(problems).toEqual([]);
  expect(runs.filter(({ status }) => status !== 'done').map(({ status, reason }) => `${status}: ${reason}`)).toEqual(
    [],
  );
  expect(runs.length, 'runs').toBe(count);
  expect(repeatedCalls(trial, calls), 'repeated calls').toEqual([]);
  expect(duplicateCommits(trial, history), 'duplicate commits').toEqual([]);
  if (keptWorktrees(trial.project).length > 0) await trial.muster('worktrees', '--clear');
  expect([trial.worktrees(), namesIn(join(trial.root, '.git', 'worktrees'))], 'worktrees').toEqual([[], []]);
  await expect.poll(() => processesOf(trial), { timeout: 10_000, interval: 20, message: 'processes' }).toEqual([]);
}

export function auditReports({ root, scenario }: Trial, id: string) {
  const reports = join(root, '.formation', 'reports', id);
  for (const [start, words] of Object.entries(scenario.reports)) {
    const names = readdirSync(reports).filter((name) => name.startsWith(start));
    expect(names.map((name) => readFileSync(join(reports, name), 'utf8')).join(), start).toContain(words);
  }
}

/** Also throws unless the work has landed whole, and all that is the user's own is as it was. */
export async function audit(trial: Trial, history?: History) {
  const { scenario, git, root, base } = trial;
  const tasks = Object.keys(scenario.files ?? {}).filter((path) => path.startsWith('.collaboration/'));
  await auditRuns(trial, 1 + tasks.length, history);
  const changed = git('diff', '--name-only', base, 'main').split('\n').filter(Boolean);
  expect(Object.fromEntries(changed.map((path) => [path, trial.read(path)])), 'the work').toEqual(scenario.work);
  auditReports(trial, trial.state().id);
  const filed = ['backlog', 'active', 'blocked', 'done'].flatMap((status) =>
    namesIn(join(root, '.collaboration', 'tasks', status))
      .filter((name) => name.endsWith('.yaml'))
      .map(() => status),
  );
  expect(filed, 'the backlog').toEqual(tasks.map(() => 'done'));
  expect(belongings(trial), "the user's own").toEqual(trial.before);
}

/** What must come out the same however often a run's runner was killed. */
export function resultOf(trial: Trial) {
  const { tasks, findings } = trial.state();
  return {
    commits: trial
      .git('log', '--format=%s', 'main')
      .split('\n')
      .sort()
      .join('\n')
      .replace(/^Merge .*/gm, 'Merge'),
    tree: trial.git('rev-parse', 'main^{tree}'),
    parts: [...new Set(trial.cast())].sort(),
    tasks: tasks.map(({ id, status, fixRounds }) => `${id} ${status} ${fixRounds}`),
    findings: findings.map(({ subject, id, state }) => `${subject} ${id} ${state}`),
  };
}
