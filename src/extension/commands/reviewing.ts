import * as vscode from 'vscode';
import type { ReviewedChange } from '../../core/control/request';
import { fixReview, startReview } from '../../core/control/review';
import { checkoutGit } from '../../core/git/checkout';
import { recentBranches } from '../../core/git/trunk';
import { canFix } from '../../core/journal/review';
import { editorHost } from '../host';
import { inSteps, type Option, type PickerTitle, pick } from '../pickers';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import { saveFiles } from '../saving';
import type { Workspace } from '../workspace';
import { chooseRepository, folderOf } from './folder-choice';
import { chooseRun, type RunArgument } from './run-choice';

const TITLE = 'Review';

type RefOption = Option<string | undefined>;

const UNCOMMITTED = { label: 'Uncommitted Work', description: 'If there is none, the current branch', icon: 'edit' };
const LAST_COMMIT = { label: 'The Last Commit', description: 'Only what is not committed', icon: 'git-commit' };
const MAIN_BRANCH = { label: 'The Main Branch', description: 'All that has changed since', icon: 'git-merge' };

/** Reviews work that no run made. */
export function registerReviewing(
  context: vscode.ExtensionContext,
  workspace: Workspace,
  store: RunStore,
  started: (ref: RunRef) => Promise<void>,
): void {
  registerCommands(
    context,
    trusted({
      /** The Source Control view passes its repository. */
      async reviewAny(from?: Pick<vscode.SourceControl, 'rootUri'>) {
        const { project } = await chooseRepository(workspace, TITLE, folderOf(workspace, from?.rootUri));
        const host = editorHost(context, project);
        const change = await askChange(await recentBranches(checkoutGit(project.root, host.env)));
        const own = vscode.workspace.textDocuments.filter(({ uri }) => folderOf(workspace, uri)?.root === project.root);
        if (change.ref === undefined) await saveFiles(own.map(({ fileName }) => fileName));
        await started({ project, id: await withProgress(() => startReview(project, change, host)) });
      },
      async fixFindings(argument: RunArgument) {
        const choice = { title: 'Fix Findings', fits: canFix, none: 'No review has left anything to fix.' };
        const { ref } = await chooseRun(store, argument, choice);
        await withProgress(() => fixReview(ref.project, ref.id, {}, editorHost(context, ref.project)));
        store.refresh(ref);
      },
    }),
  );
}

async function askChange(branches: string[]): Promise<ReviewedChange> {
  const change: ReviewedChange = {};
  const typed = { description: 'A branch, a tag or a commit', value: (text: string): string => text };
  const options = (first: Omit<RefOption, 'value'>, except?: string): RefOption[] => [
    { ...first, value: undefined },
    ...branches
      .filter((name) => name !== except)
      .map((value) => ({ value, label: value, icon: 'git-branch', group: 'Branches' })),
  ];
  await inSteps(TITLE, () => [
    async (frame: PickerTitle) => {
      change.ref = await pick({ ...frame, placeholder: 'Choose what to review', options: options(UNCOMMITTED), typed });
    },
    async (frame: PickerTitle) => {
      const bases = options(change.ref === undefined ? LAST_COMMIT : MAIN_BRANCH, change.ref);
      change.base = await pick({ ...frame, placeholder: 'Choose what to compare it with', options: bases, typed });
    },
  ]);
  return change;
}
