import * as vscode from 'vscode';
import { resumeRun } from '../../core/control/resume';
import { stopAgent, tellAgent } from '../../core/control/steer';
import type { Call, RunState } from '../../core/journal/state';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import type { RunRef, RunStore } from '../run-store';
import { workingCalls } from '../views/run-facts';
import { askText, type Option, pick } from './pickers';
import { registerCommands, trusted, withProgress } from './registration';
import { chooseRun, nothingToDo, type RunArgument } from './run-choice';

/** The commands on one agent or one step of a run. */
export function registerSteering(context: vscode.ExtensionContext, store: RunStore): void {
  async function chooseAgent(argument: RunArgument, title: string): Promise<{ ref: RunRef; call: Call }> {
    const none = 'No agent is working.';
    const fits = (run: RunState): boolean => workingCalls(run).length > 0;
    const { ref, run, log } = await chooseRun(store, argument, { title, fits, none });
    const calls = workingCalls(run).filter((call) => log === undefined || call.log === log);
    const [first = nothingToDo(log === undefined ? none : 'That agent is no longer working.'), second] = calls;
    const options = calls.map((call) => ({
      value: call,
      label: call.name,
      description: store.activity(ref)[call.log]?.doing,
    }));
    return { ref, call: second ? await pick({ title, placeholder: 'Choose an agent', options }) : first };
  }

  registerCommands(context, {
    async stopAgent(argument: RunArgument) {
      const { ref, call } = await chooseAgent(argument, 'Stop Agent');
      await withProgress(() => stopAgent(ref.project, ref.id, call.log || call.role));
    },
    ...trusted({
      async tell(argument: RunArgument) {
        const { ref, call } = await chooseAgent(argument, 'Message Agent');
        const text = await askText({ title: `Message ${call.name}`, prompt: 'The agent reads this as it works.' });
        await withProgress(() => tellAgent(ref.project, ref.id, call.log || call.role, text));
        vscode.window.setStatusBarMessage(`Message sent to ${inert(call.name)}.`, 5000);
      },
      async retry(argument: RunArgument) {
        const title = 'Retry';
        const fits = (run: RunState): boolean => failedParts(run).length > 0;
        const none = 'No run has a failed member or a blocked task.';
        const { ref, run, subject } = await chooseRun(store, argument, { title, fits, none });
        const only = subject ?? (await pick({ title, placeholder: 'Choose what to retry', options: failedParts(run) }));
        await withProgress(() => resumeRun(ref.project, ref.id, { only }, editorHost(context, ref.project)));
        store.refresh(ref);
      },
    }),
  });
}

function failedParts({ spec, members, tasks }: RunState): Option<string>[] {
  const failed = spec.skill.formation === 'squad' ? members.filter(({ status }) => status === 'failed') : [];
  return [
    ...failed.map(({ id, name, reason }) => ({ value: id, label: name, detail: reason })),
    ...tasks
      .filter(({ status }) => status === 'blocked')
      .map(({ id, planned, reason }) => ({ value: id, label: `${id}: ${planned.goal}`, detail: reason })),
  ];
}
