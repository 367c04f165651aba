import * as vscode from 'vscode';
import { canPost } from '../../core/journal/pull-request';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { askText } from '../pickers';
import { ReadOnlyTexts } from '../read-only-texts';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';
import type { Workspace } from '../workspace';
import { chooseRepository } from './folder-choice';
import { chooseRun, type RunArgument } from './run-choice';

const control = () => import('../../core/control/review-pull-request');

export function registerPullRequestReview(
  context: vscode.ExtensionContext,
  workspace: Workspace,
  store: RunStore,
  showStarted: (ref: RunRef) => Promise<void>,
): void {
  const texts = new ReadOnlyTexts('muster-post', 'Choose Post Review to GitHub again to see this.');
  context.subscriptions.push(texts);

  async function reviewPullRequest(): Promise<void> {
    const title = 'Review a Pull Request';
    const { project } = await chooseRepository(workspace, title);
    const given = await askText({ title, prompt: 'Its number or its URL on GitHub.' });
    const host = editorHost(context, project);
    const { findPull, startPullReview } = await control();
    const id = await withProgress(async () => startPullReview(project, await findPull(project, given, host), {}, host));
    await showStarted({ project, id });
  }

  async function postReview(argument: RunArgument): Promise<void> {
    const choice = { title: 'Post Review', fits: canPost, none: 'No review of a pull request is finished.' };
    const { ref, run } = await chooseRun(store, argument, choice);
    const host = editorHost(context, ref.project);
    const { draftReview } = await control();
    const question = inert(`Post this review on ${run.spec.review?.pullRequest}?`);
    let draft = await draftReview(ref.project, run, host);
    // A dialog cannot hold a long review. The person may dismiss a finding while they read, and is then asked again.
    for (let shown = ''; shown !== draft.text; draft = await draftReview(ref.project, store.require(ref), host)) {
      shown = draft.text;
      await texts.show(`${run.id}/Review for GitHub.md`, shown);
      if ((await vscode.window.showInformationMessage(question, 'Post', 'Cancel')) !== 'Post') return;
      store.refresh(ref);
    }
    const { url, isNew } = await withProgress(draft.post);
    void vscode.window
      .showInformationMessage(`The review ${isNew ? 'is' : 'was already'} posted.`, 'Open on GitHub')
      .then((open) => open && vscode.env.openExternal(vscode.Uri.parse(url)));
  }

  registerCommands(context, trusted({ reviewPullRequest, postReview }));
}
