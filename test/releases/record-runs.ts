// make.mjs runs this file in a checkout of the release. It runs each scenario to its end once, and then again for each
// place at which the runner is to be killed.
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { requestChanges } from '../../src/core/control/follow-up';
import { processesOf } from '../recovery/audit';
import { until } from '../support/project';
import { endingOf } from './ending';
import { filesIn, pack } from './fixture';
import { callsIn } from './journals';
import { HOOK, projectFor, SCENARIOS, type Scenario } from './scenarios';

const SABOTEUR = fileURLToPath(new URL('../recovery/saboteur.cjs', import.meta.url));

/** Says where a run is stored. With none of these, it is stored once it has finished. */
interface Stop {
  /** Kills the runner just after this point of saboteur.cjs. */
  after?: string;
  /** Kills the runner when this call, such as `fixer T1 #1`, has made its edits and has not answered yet. */
  during?: string;
  /** With `during`, a person stops the run there, and the runner is not killed. */
  byPerson?: true;
  /** Leaves out what the person does next. */
  beforeNext?: true;
}

const step = (key: string): Stop => ({ after: `journal step.done ${key} #1` });
const facts = (key: string): Stop => ({ after: `journal facts.recorded ${key} #1` });
const callEnded = (number: number): Stop => ({ after: `journal agent.ended #${number}` });

const FIXTURES: Record<string, [keyof typeof SCENARIOS, Stop]> = {
  'unit-mid-call': ['unit', { during: 'agent #1' }],
  'unit-answer-only-in-stream': ['unit', { after: 'file result #1' }],
  'unit-not-committed': ['unit', callEnded(1)],
  'unit-commit-not-recorded': ['unit', { after: 'git commit #1' }],
  'unit-worktree-released': ['unit', { after: 'journal workspace.released 0/agent/release #1' }],
  'unit-stopped': ['unit', { during: 'agent #1', byPerson: true }],
  'unit-finished': ['unit', {}],
  'unit-hook-rejected': ['unitHook', step('0/agent/commit')],
  'unit-hook-mid-mend': ['unitHook', { during: 'agent #2' }],
  'unit-hook-mended': ['unitHook', callEnded(2)],
  'unit-hook-committed': ['unitHook', step('0/agent/commit-again')],
  'unit-failed': ['unitFailing', { beforeNext: true }],
  'unit-mid-retry': ['unitFailing', { during: 'agent #2' }],
  'solo-mid-call': ['solo', { during: 'agent #1' }],
  'solo-answered': ['solo', callEnded(1)],
  'solo-finished': ['solo', {}],
  'squad-mid-call': ['squad', { during: 'member bravo #1' }],
  'squad-not-committed': ['squad', callEnded(2)],
  'squad-mid-synthesis': ['squad', { during: 'synthesizer #1' }],
  'squad-finished': ['squad', {}],
  'squad-hook-mid-mend': ['squadHook', { during: 'member alpha #2' }],
  'debate-mid-answers': ['debate', callEnded(3)],
  'debate-mid-debate': ['debate', callEnded(6)],
  'debate-finished': ['debate', {}],
  'legion-mid-call': ['legion', { during: 'lead #1' }],
  'legion-not-committed': ['legion', callEnded(1)],
  'legion-finished': ['legion', {}],
  'scheduler-first-task-not-merged': ['scheduler', step('0/turn-1/run')],
  'scheduler-second-task-mid-call': ['scheduler', { during: 'agent #2' }],
  'scheduler-finished': ['scheduler', {}],
  'pipeline-mid-planning': ['fixing', { during: 'plan-reviewer #1' }],
  'pipeline-paused-for-approval': ['planning', { beforeNext: true }],
  'pipeline-not-committed': ['fixing', callEnded(3)],
  'pipeline-mid-fix': ['fixing', { during: 'fixer T1 #1' }],
  'pipeline-fix-committed': ['fixing', step('0/tasks-0/task-T1/round-1/commit-1/git')],
  'pipeline-finished': ['fixing', {}],
  'pipeline-hook-rejected': ['pipelineHook', step('0/tasks-0/task-T1/implement/commit-1/git')],
  'pipeline-mid-second-attempt': ['secondAttempt', { during: 'implementer T1 #2' }],
  'pipeline-in-merge-queue': ['repair', step('0/tasks-0/turn-2/merge/trial-1')],
  'pipeline-mid-repair': ['repair', { during: 'fixer T2 #1' }],
  'pipeline-mid-final-review': ['finalReview', { during: 'final-reviewer #1' }],
  'pipeline-final-fix-not-committed': ['finalReview', callEnded(6)],
  'pipeline-stopped-agent': ['stopped', callEnded(3)],
  'pipeline-stopped-task-blocked': ['stopped', facts('0/tasks-0/task-T1/ended')],
  'pipeline-stopped-before-replan': ['stopped', step('0/blocked-0')],
  'pipeline-stopped-and-failed': ['retried', { beforeNext: true }],
  'changes-mid-fix': ['changes', { during: 'fixer T1 #1' }],
  'changes-not-merged': ['changes', { after: 'journal workspace.released 1/on-T1/release #1' }],
  'landing-not-recorded': ['unit', { after: 'git merge #2' }],
  'landing-mid-resolve': ['conflict', { during: 'resolver #1' }],
  'landing-resolved': ['conflict', facts('1/catch-up/repair/rebased')],
};

async function play(scenario: Scenario, stop: Stop) {
  const edits: string[] = [];
  const p = await projectFor(
    () => scenario,
    edits,
    async ({ role, subject, run }) => {
      const who = `${role} ${subject}`.trim();
      if (`${who} #${p.cast().filter((each) => each === who).length}` !== stop.during) return;
      await (stop.byPerson ? p.muster('stop', run) : p.kill());
    },
  );
  const config = dump({ check: scenario.check ?? 'test -f README.md' });
  p.commit({ '.formation/config.yaml': config, 'notes.txt': 'committed\n', ...scenario.files });
  p.write({ 'notes.txt': 'not committed\n' });
  if (scenario.hook) p.write({ '.git/hooks/pre-commit': HOOK }, 0o755);
  p.env.NODE_OPTIONS = `--require "${SABOTEUR}"`;
  p.env.SABOTAGE = JSON.stringify({ trace: join(p.dir, 'trace'), at: stop.after, how: 'after' });

  await p.muster('run', ...scenario.run, '--dirty', 'ignore');
  const { id, head } = p.state();
  const next = stop.beforeNext ? undefined : scenario.next;
  if (next === 'resume') await p.muster('resume', '--yes');
  if (next === 'request changes') {
    const comment = { subject: 'T1', commit: head, file: 'T1.txt', line: 1, text: 'Say it nicely' };
    await requestChanges(p.project, id, [comment], p.host);
  }
  if (next === 'commit and land') {
    p.commit({ 'one.txt': 'mine\n' });
    await p.muster('land', '--yes');
  }
  await p.ended(id);
  await until(async () => (await processesOf(p)).length === 0, 'the last process to end');
  return { p, edits, status: (await p.muster('status', id, '--json')).json };
}

const uninterrupted = new Map<Scenario, object>();

async function runUninterrupted(scenario: Scenario) {
  const { p, status } = await play(scenario, {});
  for (const [path, text] of Object.entries(scenario.work)) expect(`${p.shown(path)}\n`).toBe(text);
  return { calls: p.cast().sort(), ending: endingOf(p, status) };
}

/** Git and Muster work without these files, which would make up most of a fixture. */
const LEFT_OUT = /\.sample$|\/\.git\/(description|info\/)|\/logs\/|\/COMMIT_EDITMSG$/;

for (const [name, [scenarioName, stop]] of Object.entries(FIXTURES)) {
  test(name, async () => {
    const scenario = SCENARIOS[scenarioName];
    if (!uninterrupted.has(scenario)) uninterrupted.set(scenario, await runUninterrupted(scenario));
    const { p, edits, status } = await play(scenario, stop);
    const cutOff = status.status === (stop.byPerson ? 'stopped' : 'interrupted');
    expect(cutOff, 'whether the run was cut off').toBe(!!(stop.after ?? stop.during));

    const spentStreams = callsIn(p.root).flatMap(({ recorded, stream }) => (recorded ? relative(p.dir, stream) : []));
    const paths = filesIn(p.dir).filter(
      (path) => /^(repo|data)\//.test(path) && !LEFT_OUT.test(path) && !spentStreams.includes(path),
    );
    const seen = { scenario: scenarioName, stop, edits, status, uninterrupted: uninterrupted.get(scenario) };
    const fixture = pack({ dir: p.dir, agent: p.env.MUSTER_AGENT_COMMAND }, seen, paths);
    writeFileSync(join(process.env.RELEASE_FOLDER, 'runs', `${name}.txt`), fixture);
  });
}
