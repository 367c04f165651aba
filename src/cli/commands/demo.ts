import { basename } from 'node:path';
import { startRun } from '../../core/control/start';
import type { RunState } from '../../core/journal/state';
import { statusJson } from '../../core/reports/status-json';
import { plain } from '../../core/wording';
import { createDemo } from '../../demo/start';
import { EXIT, exitCodeOf } from '../exit-codes';
import { follow } from '../follow';
import { hostOf } from '../host';
import { runSummary } from '../run-summary';
import type { Terminal } from '../terminal';

const SCRIPTED = 'The agent is scripted: no model is called, no account is needed, and it costs nothing.';
const LIVE = 'This demo uses your own agent, at its usual cost.';

export async function demo(terminal: Terminal, _args: [], { live = false }: { live?: boolean }): Promise<number> {
  terminal.catchInterrupt();
  const { project, host, requests } = await createDemo(hostOf(terminal), { live });
  terminal.say((paint) => [
    paint('bold', 'Muster demo'),
    paint('yellow', live ? LIVE : SCRIPTED),
    `The orchestrator, git and the tests are real, on a sample project in ${plain(project.root)}`,
  ]);

  const runs: RunState[] = [];
  let exitCode: number = EXIT.done;
  for (const [index, request] of requests.entries()) {
    if (terminal.interrupted.aborted) exitCode = EXIT.stopped;
    if (exitCode !== EXIT.done) break;
    const title = `${index + 1} of ${requests.length}: muster run --formation ${request.formation} --skill ${request.skill}`;
    terminal.say((paint) => ['', paint('bold', title), '']);
    const run = await follow(terminal, project, await startRun(project, request, host));
    terminal.say((paint) => ['', ...runSummary(project, run, paint)]);
    runs.push(run);
    exitCode = exitCodeOf(run);
  }

  // After `npm start` in a checkout, there is no `muster` on PATH.
  const script = process.argv[1] ?? '';
  const isInstalled = basename(script) === 'muster' || script.includes('node_modules');
  terminal.result(
    { scripted: !live, root: project.root, runs: runs.map((run) => statusJson(project, run)) },
    (paint) => [
      '',
      `Those commands work in the sample project: ${paint('cyan', `cd "${plain(project.root)}"`)}`,
      ...(isInstalled ? [] : [`There, "muster" stands for ${paint('cyan', `node "${plain(script)}"`)}`]),
      ...(live ? [] : ['That was a scripted agent. "muster demo --live" does the same with your own.']),
    ],
  );
  return exitCode;
}
