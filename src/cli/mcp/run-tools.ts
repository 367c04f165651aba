import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { continueRun } from '../../core/control/continue';
import type { Host } from '../../core/control/host';
import { type RunRequest, settingsFileOf, settingsFor } from '../../core/control/request';
import { startRun } from '../../core/control/start';
import { stopRun } from '../../core/control/steer';
import { textOf } from '../../core/files';
import { checkoutGit } from '../../core/git/checkout';
import { withLanding } from '../../core/git/landed';
import { isAside } from '../../core/journal/jobs';
import { reportsDir } from '../../core/journal/paths';
import { findRunId, RunWatcher, readRun } from '../../core/journal/runs';
import { isLive, openQuestions, type RunState } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
import { compose } from '../../core/prompts/sections';
import { nextCommands } from '../../core/reports/advice';
import { restoreFiles } from '../../core/reports/restore';
import { reportsOf } from '../../core/reports/run-view';
import { askingRuns, statusJson } from '../../core/reports/status-json';
import { formationOf, loadSkill } from '../../core/skills/catalog';
import { type Tool, tool } from './tool';

/** Clients give up on a call after a minute. */
const MAX_WAIT_SECONDS = 50;
const POLL_MS = 200;
/** Claude Code refuses a result of more than 25,000 tokens. */
const REPORT_LENGTH = 40_000;

const words = z.string().regex(/\S/, 'It must not be empty.');
const runName = words.describe("A run's id, or the end of one.");
const lastRun = runName.optional().describe("A run's id, or the end of one. The default is the run that started last.");

export const RUN_TOOLS: Record<string, Tool> = {
  start_run: tool({
    title: 'Start a run',
    description:
      'Hands work to Muster, and returns at once with the id of the run. Follow it with run_status. The agents see the last commit and nothing of this conversation, so the task must stand alone. A run with a plan pauses until the user has approved it.',
    input: {
      task: words.optional().describe("What to do, or the id of a backlog task. The default is the backlog's next."),
      skill: words
        .optional()
        .describe(
          '"do" (the default): one agent makes the change. "analyze": one agent reads and reports. "council": several review and debate. "blitz": several write side by side. "ship": a plan, then each task is written, tested and reviewed. The project may have others.',
        ),
      plan: words.optional().describe('The path of a plan in Markdown, to run in place of a task.'),
      mode: words.optional().describe("One of a squad's modes."),
      constraints: z.string().optional().describe('Rules for every agent of the run.'),
      dirty: z
        .enum(['include', 'ignore'])
        .optional()
        .describe('Whether the agents get the uncommitted changes. It is needed if the checkout has any.'),
      budget_usd: z.number().positive().optional().describe("Pause at this cost. It can only lower the user's limit."),
    },
    async call({ plan, budget_usd, ...given }, { folder, host }) {
      const project = requireProject(folder);
      const request = { ...given, plan: plan && resolve(folder, plan) };
      const limits = limitsFor(project, request, budget_usd, host);
      return standing(project, await startRun(project, { ...request, limits }, host), host);
    },
  }),

  run_status: tool({
    title: 'See how a run stands',
    description:
      "Returns a run's status, tasks, findings, cost and open questions. While the status is running or waiting, it is not over.",
    reads: true,
    input: {
      run: lastRun,
      wait_seconds: z
        .number()
        .min(0)
        .max(MAX_WAIT_SECONDS)
        .optional()
        .describe('First wait up to this long for the run to end or to ask a question. Use it rather than poll.'),
    },
    async call({ run, wait_seconds = 0 }, { folder, host, signal }) {
      const project = requireProject(folder);
      const { id } = readRun(project, run);
      const watcher = new RunWatcher(project, id);
      const isBusy = (state: RunState): boolean => isLive(state) && questionsOf(project, state).length === 0;
      const deadline = Date.now() + wait_seconds * 1000;
      while (Date.now() < deadline && !signal.aborted && isBusy(watcher.current())) await sleep(POLL_MS);
      return standing(project, id, host);
    },
  }),

  run_report: tool({
    title: "Read a run's report",
    description:
      "Returns a run's main report in Markdown, such as an agent's answer or the summary, and names its others.",
    reads: true,
    input: {
      run: lastRun,
      name: words.optional().describe('The name of another report, such as summary.md or plan.md.'),
      offset: z.int().min(0).optional().describe('Skip this many characters of a long report.'),
    },
    async call({ run: given, name, offset = 0 }, { folder }) {
      const project = requireProject(folder);
      const run = readRun(project, given);
      await restoreFiles(project, run);
      const names = reportsOf(run);
      if (name !== undefined && !names.includes(name))
        throw new InputError(`Run ${run.id} has no report "${name}". It has: ${names.join(', ') || 'none yet'}.`);
      const chosen = name ?? names[0];
      const text = chosen && textOf(join(reportsDir(project, run), chosen));
      if (!text) return `Run ${run.id} is ${run.status}, and has no report yet. Wait for it with run_status.`;
      const others = names.filter((other) => other !== chosen);
      const end = offset + REPORT_LENGTH;
      return compose(
        `This is ${chosen} of run ${run.id}, which is ${run.status}.${others[0] ? ` Its other reports: ${others.join(', ')}.` : ''}`,
        text.slice(offset, end),
        end < text.length && `[The report goes on. Read the rest with the offset ${end}.]`,
      );
    },
  }),

  continue_run: tool({
    title: 'Ask a run for more',
    description:
      'Asks for more work on a run\'s branch, or answers an agent\'s question of the kind "decision", and returns at once. The work is tested and reviewed like the rest. It cannot approve a plan or grant a permission.',
    input: {
      run: runName,
      text: words.describe('What else is to be done, or the answer. The agents take it as the word of the user.'),
      task: words.optional().describe('The id of the task or member that it is for. The default is the whole run.'),
    },
    async call({ run, text, task }, { folder, host }) {
      const project = requireProject(folder);
      const asked = readRun(project, run);
      refuseSelfDeciding(asked);
      const { id, as } = await continueRun(project, asked.id, { text, task }, host);
      return { takenAs: as, ...(await standing(project, id, host)) };
    },
  }),

  stop_run: tool({
    title: 'Stop a run',
    description: "Ends a run's agents. All its work is kept, and the user can resume it.",
    input: { run: runName },
    async call({ run }, { folder, host }) {
      const project = requireProject(folder);
      const id = findRunId(project, run);
      await stopRun(project, id);
      return standing(project, id, host);
    },
  }),
};

/** Refuses a skill or a budget that would decide what is the person's to decide. */
function limitsFor(
  { root }: Project,
  request: RunRequest,
  budgetUsd: number | undefined,
  host: Host,
): RunRequest['limits'] {
  const builtIns = join(host.installation, 'skills');
  const named = request.skill === undefined ? undefined : formationOf(root, builtIns, request.skill);
  if (named === 'legacy') {
    throw new InputError(
      `${request.skill} is a scheduler, which may approve plans by itself, so only the user can start it. Start a run for one task, or tell the user of "muster run --skill ${request.skill}".`,
    );
  }
  if (budgetUsd === undefined) return undefined;
  const { skill } = loadSkill(root, builtIns, request.plan ? 'pipeline' : (named ?? 'unit'), request.skill);
  const allowed = settingsFor({ skill }, settingsFileOf(root, { ...host, notify: () => {} }), undefined, host).limits;
  return { budgetUsd: Math.min(budgetUsd, allowed.budgetUsd ?? budgetUsd) };
}

/** The person gave `--yes` or `--land` for their own task, and not for whatever another agent adds to it. */
function refuseSelfDeciding({ id, spec, jobs }: RunState): void {
  const why =
    ((spec.taskSkill || spec.parent) && 'belongs to a scheduler') ||
    (spec.yes && spec.skill.formation === 'pipeline' && 'approves its own plans') ||
    ((spec.land || jobs.some(({ job, outcome }) => !outcome && isAside(job))) && 'would go on to land or revert work');
  if (why) {
    throw new InputError(
      `Run ${id} ${why}, so only the user can continue it. Start a new run, or tell the user of "muster continue ${id} TEXT".`,
    );
  }
}

function questionsOf(project: Project, run: RunState): string[] {
  return askingRuns(project, run).flatMap((asker) =>
    openQuestions(asker).map(({ id, text, choices }) => {
      const offered = choices.map((choice) => choice.id).join('|');
      return `${text} Answer in the editor, or with: muster answer ${run.id} ${id} ${offered}`;
    }),
  );
}

/** Returns what `muster status --json` prints, and what only the person can do next. */
async function standing(project: Project, id: string, { env }: Host): Promise<object> {
  const run = await withLanding(checkoutGit(project.root, env), readRun(project, id));
  const steps = isLive(run) ? [] : nextCommands(run).map(([command, why]) => `To ${why}: ${command}`);
  const forUser = [...questionsOf(project, run), ...steps];
  return { ...statusJson(project, run), ...(forUser.length > 0 && { forUser }) };
}
