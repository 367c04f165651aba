import * as vscode from 'vscode';
import { Cancelled } from '../../core/control/host';
import type { RunState } from '../../core/journal/state';
import { statusWord } from '../../core/reports/run-view';
import { spendOf } from '../../core/reports/spend';
import { joined } from '../lists';
import { pick } from '../pickers';
import type { RunRef, RunStore } from '../run-store';
import { TreeNode } from '../views/row-tree';
import { runIcon } from '../views/run-rows';
import type { RunTarget } from '../views/work-rows';

/** A command gets a row of the tree, a run, or nothing if it comes from the palette. */
export type RunArgument = TreeNode<RunTarget> | RunRef | undefined;

export type ChosenRun = RunTarget & { run: RunState };

export interface RunChoice {
  title: string;
  fits?(run: RunState): boolean;
  /** This message is shown when no run fits. */
  none?: string;
}

const MOST_OFFERED = 200;

export function targetOf(argument: RunArgument): RunTarget | undefined {
  if (argument instanceof TreeNode) return argument.row.target;
  return argument?.project ? { ref: { project: argument.project, id: argument.id } } : undefined;
}

/** Returns the run that a command was given, or else one that the person picks. Its journal may be damaged. */
export async function chooseTarget(store: RunStore, argument: RunArgument, choice: RunChoice): Promise<RunTarget> {
  const target = targetOf(argument) ?? { ref: await pickRun(store, choice) };
  store.refresh(target.ref);
  return target;
}

export async function chooseRun(store: RunStore, argument: RunArgument, choice: RunChoice): Promise<ChosenRun> {
  const target = await chooseTarget(store, argument, choice);
  return { ...target, run: store.require(target.ref) };
}

/** Says why there is nothing to do, and ends the command. */
export function nothingToDo(message: string): never {
  void vscode.window.showInformationMessage(message);
  throw new Cancelled();
}

function pickRun(store: RunStore, { title, fits = () => true, none }: RunChoice): Promise<RunRef> {
  const options = store
    .list()
    .flatMap(({ ref, state }) => (state && fits(state) ? [{ ref, run: state }] : []))
    .slice(0, MOST_OFFERED)
    .map(({ ref, run }) => ({
      value: ref,
      label: run.spec.assignment.title,
      description: joined(statusWord(run), run.spec.skill.name, spendOf(run), run.id),
      icon: runIcon(run).id,
    }));
  if (options.length === 0) nothingToDo(none ?? 'There are no runs yet.');
  return pick({ title, placeholder: 'Choose a run', options });
}
