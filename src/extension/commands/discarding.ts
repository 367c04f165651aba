import * as vscode from 'vscode';
import {
  type ClearedUp,
  clearedText,
  discardLanded,
  discardRuns,
  keptText,
  landedRuns,
} from '../../core/control/clear-up';
import { discardRun } from '../../core/control/discard';
import type { Host } from '../../core/control/host';
import { isLive, type RunState } from '../../core/journal/state';
import type { Project } from '../../core/project';
import { count, oneLine } from '../../core/wording';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { groupBy } from '../lists';
import { confirm } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { TreeNode } from '../views/row-tree';
import { chooseTarget, nothingToDo, type RunArgument, targetOf } from './run-choice';

const MOST_LISTED = 10;

type Discard = (project: Project, ids: string[], host: Host) => Promise<ClearedUp>;

export function registerDiscarding(context: vscode.ExtensionContext, store: RunStore): void {
  const titleOf = (ref: RunRef): string => oneLine(store.get(ref)?.spec.assignment.title ?? ref.id, 60);

  async function discardOne(ref: RunRef): Promise<void> {
    const { project, id } = ref;
    const confirmSafe = (): Promise<void> =>
      confirm(`Discard “${titleOf(ref)}”?`, 'Its journal, reports and logs are deleted.', 'Discard');
    const discarded = await withProgress(() => discardRun(project, id, { confirmSafe }, editorHost(context, project)));
    store.refresh(ref);
    report({ ...discarded, ids: [id] }, []);
  }

  async function discardAll(refs: RunRef[], noun: string, discard: Discard): Promise<void> {
    const more = refs.length > MOST_LISTED ? [`and ${refs.length - MOST_LISTED} more`] : [];
    const titles = [...refs.slice(0, MOST_LISTED).map(titleOf), ...more].join('\n');
    const detail = `${titles}\n\nBranches, journals, reports and logs are deleted.`;
    await confirm(`Discard ${count(refs.length, noun)}?`, detail, 'Discard');
    for (const own of byRepository(refs)) {
      const [{ project }] = own;
      const ids = own.map(({ id }) => id);
      const cleared = await withProgress(() => discard(project, ids, editorHost(context, project)));
      for (const ref of own) store.refresh(ref);
      report(
        cleared,
        cleared.skipped.map(({ id, reason }) => `Kept “${titleOf({ project, id })}”: ${reason}`),
      );
    }
  }

  registerCommands(
    context,
    trusted({
      /** The Runs view also passes its selected rows, if there are several. */
      async discard(argument: RunArgument, selected?: unknown) {
        const refs = (Array.isArray(selected) ? selected : [])
          .filter((node) => node instanceof TreeNode && node.row.can?.includes('discard'))
          .flatMap((node) => targetOf(node)?.ref ?? []);
        if (refs.length > 1)
          return discardAll(refs, 'run', (project, ids, host) => discardRuns(project, ids, false, host));
        const fits = (run: RunState): boolean => !isLive(run);
        await discardOne(
          (await chooseTarget(store, argument, { title: 'Discard', fits, none: 'No run has ended.' })).ref,
        );
      },
      async discardLanded() {
        const landed = byRepository(store.list().map(({ ref }) => ref)).map(async ([{ project }]) =>
          (await landedRuns(project, editorHost(context, project))).map(({ id }) => ({ project, id })),
        );
        const refs = (await withProgress(() => Promise.all(landed))).flat();
        if (refs.length === 0) nothingToDo('No run has landed.');
        await discardAll(refs, 'landed run', discardLanded);
      },
    }),
  );
}

function byRepository(refs: RunRef[]): [RunRef, ...RunRef[]][] {
  return [...groupBy(refs, ({ project }) => project.gitDir).values()];
}

function report(cleared: Omit<ClearedUp, 'skipped'>, skipped: string[]): void {
  const lines = [clearedText(cleared), ...cleared.kept.map(keptText), ...skipped];
  void vscode.window.showInformationMessage(inert(lines.join(' '), 900));
}
