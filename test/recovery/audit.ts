import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { namesIn, textOf } from '../../src/core/files';
import { runPaths } from '../../src/core/journal/paths';
import { listRuns } from '../../src/core/journal/runs';
import { listProcesses } from '../../src/core/processes/process-table';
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
function repeatedCalls(trial: Trial) {
  const jobOf = ({ run, env }: AgentCall) =>
    trial
      .state(run)
      .calls.find(({ stream }) => env.MUSTER_MARK?.includes(`/${stream}/`))
      ?.key.split('/')[0];
  // A member that answers late calls for a new synthesis.
  const partOf = (call: AgentCall) => [call.run, call.role, call.subject, call.role === 'synthesizer' && jobOf(call)];
  // A writer that has strayed is asked once what it wants to keep, which is a new question.
  const asked = new Set<string>();
  const parts = trial.calls.map((call) => {
    const part = partOf(call).join();
    if (call.prompt.includes('These files are outside your scope')) asked.add(part);
    return `${part} ${asked.has(part)}`;
  });
  return trial.calls.flatMap((call, index) => {
    const earlier = trial.calls[parts.slice(0, index).lastIndexOf(parts[index])];
    if (!earlier) return [];
    if (wasHeard(trial, earlier)) return [`${call.role} ${call.subject} was called again`];
    // One that was stopped before its first word has done nothing to go on from.
    const hadBegun = streamOf(trial, earlier).split('"note":"halted"')[0].includes('"subtype":"init"');
    return !hadBegun || earlier.conversation === call.conversation
      ? []
      : [`${call.role} ${call.subject} lost its conversation`];
  });
}

/** The steps that have more than one commit, whether or not any ref leads to them. */
function duplicateCommits({ git }: Trial) {
  const objects = git('cat-file', '--batch-all-objects', '--batch-check=%(objecttype) %(objectname)');
  const commits = [...objects.matchAll(/^commit (\w+)$/gm)].map(([, id]) => id);
  const steps = git('show', '--no-patch', ...commits).match(/Muster-Step: .*/g) ?? [];
  return steps.filter((step, index) => steps.indexOf(step) < index);
}

/** Throws unless the run is done, has lost nothing, has paid for nothing twice and has left nothing behind. */
export async function audit(trial: Trial) {
  const { scenario, git, root, base } = trial;
  const { runs, problems } = listRuns(trial.project);
  expect(problems).toEqual([]);
  expect(runs.filter(({ status }) => status !== 'done').map(({ status, reason }) => `${status}: ${reason}`)).toEqual(
    [],
  );

  const changed = git('diff', '--name-only', base, 'main').split('\n').filter(Boolean);
  expect(Object.fromEntries(changed.map((path) => [path, trial.read(path)])), 'the work').toEqual(scenario.work);
  const reports = join(root, '.formation', 'reports', trial.state().id);
  for (const [start, words] of Object.entries(scenario.reports)) {
    const names = readdirSync(reports).filter((name) => name.startsWith(start));
    expect(names.map((name) => readFileSync(join(reports, name), 'utf8')).join(), start).toContain(words);
  }
  const tasks = Object.keys(scenario.files ?? {}).filter((path) => path.startsWith('.collaboration/'));
  const filed = ['backlog', 'active', 'blocked', 'done'].flatMap((status) =>
    namesIn(join(root, '.collaboration', 'tasks', status))
      .filter((name) => name.endsWith('.yaml'))
      .map(() => status),
  );
  expect(filed, 'the backlog').toEqual(tasks.map(() => 'done'));
  expect(runs.length, 'runs').toBe(1 + tasks.length);

  expect(repeatedCalls(trial), 'repeated calls').toEqual([]);
  expect(duplicateCommits(trial), 'duplicate commits').toEqual([]);
  expect(belongings(trial), "the user's own").toEqual(trial.before);
  expect([trial.worktrees(), namesIn(join(root, '.git', 'worktrees'))], 'worktrees').toEqual([[], []]);
  await expect.poll(() => processesOf(trial), { timeout: 10_000, interval: 20, message: 'processes' }).toEqual([]);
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
