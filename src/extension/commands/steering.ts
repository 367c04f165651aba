import * as vscode from 'vscode';
import { resumeRun } from '../../core/control/resume';
import { scopeSubjects, widenScope } from '../../core/control/scope';
import { stopAgent, tellAgent } from '../../core/control/steer';
import type { Call, RunState } from '../../core/journal/state';
import { isRunning, partsOf, retriable, workingAgents } from '../../core/reports/run-view';
import { pathProblem } from '../../core/scopes/scope';
import { editorAdvice } from '../advice';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { askText, pick } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { askToContinue } from './continuing';
import { chooseRun, nothingToDo, type RunArgument } from './run-choice';

type Agent = Pick<Call, 'name' | 'log'>;

export function registerSteering(context: vscode.ExtensionContext, store: RunStore): void {
  async function chooseAgent(
    argument: RunArgument,
    title: string,
    agentsOf: (run: RunState) => Agent[],
  ): Promise<Agent & { ref: RunRef }> {
    const none = 'No agent is working.';
    const fits = (run: RunState): boolean => agentsOf(run).length > 0;
    const { ref, run, log } = await chooseRun(store, argument, { title, fits, none });
    const agents = agentsOf(run).filter((agent) => log === undefined || agent.log === log);
    const [first = nothingToDo(log === undefined ? none : 'That agent is no longer working.'), second] = agents;
    const activity = store.activity(ref);
    const options = agents.map((value) => ({ value, label: value.name, description: activity[value.log]?.doing }));
    return { ...(second ? await pick({ title, placeholder: 'Choose an agent', options }) : first), ref };
  }

  registerCommands(context, {
    async stopAgent(argument: RunArgument) {
      const { ref, log, name } = await chooseAgent(argument, 'Stop Agent', (run) => run.calls.filter(isRunning));
      await withProgress(() => stopAgent(ref.project, ref.id, log || name));
    },
    ...trusted({
      continue: (argument: RunArgument) => askToContinue(context, store, argument),
      async tell(argument: RunArgument) {
        const { ref, log, name } = await chooseAgent(argument, 'Message Agent', workingAgents);
        const text = await askText({ title: `Message ${name}`, prompt: 'The agent reads this as it works.' });
        await withProgress(() => tellAgent(ref.project, ref.id, log || name, text));
        vscode.window.setStatusBarMessage(`Message sent to ${inert(name)}.`, 5000);
      },
      async retry(argument: RunArgument, named?: unknown) {
        const title = 'Retry';
        const fits = (run: RunState): boolean => retriable(run).length > 0;
        const none = 'No run has a failed member or a blocked task.';
        const { ref, run, subject } = await chooseRun(store, argument, { title, fits, none });
        const options = partsOf(run, editorAdvice)
          .filter(({ id, status }) => status !== 'superseded' && retriable(run).includes(id))
          .map(({ id, title, note }) => ({ value: id, label: `${id}: ${title}`, detail: note }));
        const given = options.find(({ value }) => value === named)?.value;
        const only = subject ?? given ?? (await pick({ title, placeholder: 'Choose what to retry', options }));
        await withProgress(() => resumeRun(ref.project, ref.id, { only }, editorHost(context, ref.project)));
        store.refresh(ref);
      },
      async widenScope(argument: RunArgument) {
        const title = 'Widen Scope';
        const fits = (run: RunState): boolean => run.head !== undefined || run.members.length + run.leases.size > 0;
        const { ref, run, ...row } = await chooseRun(store, argument, { title, fits, none: 'No run is writing.' });
        // An agent's row stands for its task.
        const subject = row.subject ?? run.calls.findLast(({ log }) => log === row.log)?.subject;
        const options = scopeSubjects(run).map((value) => ({
          value,
          label: value,
          description: run.tasks.find(({ id }) => id === value)?.planned.goal,
        }));
        const known = options.some(({ value }) => value === subject);
        const whose = (known && subject) || (await pick({ title, placeholder: 'Choose whose scope', options }));
        const typed = await askText({
          title: `Widen the Scope of ${whose}`,
          prompt: 'Files, folders or globs in the repository, with commas between.',
          check: (text) =>
            pathsIn(text).flatMap((path) => (pathProblem(path) ? `"${path}" ${pathProblem(path)}.` : []))[0],
        });
        const { paths } = await withProgress(() => widenScope(ref.project, ref.id, whose, pathsIn(typed)));
        vscode.window.setStatusBarMessage(inert(`${whose} may now also write ${paths.join(', ')}.`), 5000);
        store.refresh(ref);
      },
    }),
  });
}

/** A comma between braces belongs to its glob. */
function pathsIn(text: string): string[] {
  return text
    .replace(/,\s*$/, '')
    .split(/,(?![^{]*\})/)
    .map((path) => path.trim());
}
