import * as vscode from 'vscode';
import { canPost } from '../../core/journal/pull-request';
import { editorHost } from '../host';
import { askText } from '../pickers';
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
    const { text, post } = await (await control()).draftReview(ref.project, run, host);
    const question = { text: `Post this review on ${run.spec.review?.pullRequest}?`, detail: text };
    if (!(await host.person?.choose({ ...question, choices: [{ id: 'post', label: 'Post' }] }))) return;
    const { url, isNew } = await withProgress(post);
    void vscode.window
      .showInformationMessage(`The review ${isNew ? 'is' : 'was already'} posted.`, 'Open on GitHub')
      .then((open) => open && vscode.env.openExternal(vscode.Uri.parse(url)));
  }

  registerCommands(context, trusted({ reviewPullRequest, postReview }));
}
