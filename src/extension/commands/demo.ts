import * as vscode from 'vscode';
import { startRun } from '../../core/control/start';
import { isLive } from '../../core/journal/state';
import type { Project } from '../../core/project';
import { createDemo, demoRequests } from '../../demo/start';
import { demoProject, rememberDemo } from '../demo-project';
import { editorHost, reportingErrors } from '../host';
import { registerCommands, trusted, withProgress } from '../registration';
import type { RunRef, RunStore } from '../run-store';

const SCRIPTED =
  'This demo is scripted: no model is called and nothing is charged. Git, the tests and Muster itself are real. ' +
  'A squad goes first, then a pipeline, in a sample project outside your workspace.';

/** The workspace keeps this while the demo has runs to start, so that it goes on after a reload. */
const UNFINISHED = 'demoUnfinished';

const REQUESTS = demoRequests({ yes: true });

export function registerDemo(
  context: vscode.ExtensionContext,
  store: RunStore,
  started: (ref: RunRef) => Promise<void>,
): void {
  let starting = false;

  async function start(project: Project, at: number): Promise<void> {
    starting = true;
    let more = false;
    try {
      // These runs are listed among the person's own.
      const request = { ...REQUESTS[at], task: `Demo: ${REQUESTS[at]?.task}` };
      await context.workspaceState.update(UNFINISHED, true);
      await started({
        project,
        id: await withProgress(() => startRun(project, request, editorHost(context, project))),
      });
      more = at + 1 < REQUESTS.length;
    } finally {
      await context.workspaceState.update(UNFINISHED, more);
      starting = false;
    }
    await goOn();
  }

  /** Starts the demo's next run once the one before it is done. */
  async function goOn(): Promise<void> {
    const project = demoProject(context);
    if (!project || !context.workspaceState.get(UNFINISHED) || starting || store.loading) return;
    const runs = store.list().filter(({ ref }) => ref.project.root === project.root);
    const last = runs[0]?.state;
    if (!vscode.workspace.isTrusted || (last && isLive(last))) return;
    if (last?.status === 'done' && runs.length < REQUESTS.length) await start(project, runs.length);
    else await context.workspaceState.update(UNFINISHED, false);
  }

  async function runDemo(): Promise<void> {
    const earlier = demoProject(context)?.root;
    const going = store.list().find(({ ref, state }) => ref.project.root === earlier && state && isLive(state));
    if (going) return started(going.ref);
    const { project } = await withProgress(() => createDemo(editorHost(context, undefined), { live: false }));
    await rememberDemo(context, project);
    void vscode.window.showInformationMessage(SCRIPTED);
    await start(project, 0);
  }

  const look = (): Promise<void> => reportingErrors(goOn);
  context.subscriptions.push(store.onDidChange(look), store.onDidChangeList(look));
  registerCommands(context, trusted({ runDemo }));
}
