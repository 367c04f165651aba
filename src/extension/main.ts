import type * as vscode from 'vscode';
import { watchAgentPresence } from './agent-presence';
import { registerByHand } from './commands/by-hand';
import { registerDemo } from './commands/demo';
import { registerDiscarding } from './commands/discarding';
import { registerLaunching } from './commands/launching';
import { registerPullRequestReview } from './commands/review-pull-request';
import { registerReviewing } from './commands/reviewing';
import { registerRunControl } from './commands/run-control';
import { registerRunReading } from './commands/run-reading';
import { registerSetUp } from './commands/set-up';
import { registerSkillCommands } from './commands/skills';
import { registerSteering } from './commands/steering';
import { registerSync } from './commands/sync';
import { registerTaskCommands } from './commands/tasks';
import { demoProject } from './demo-project';
import { registerDiagnostics } from './diagnostics';
import { log } from './log';
import { registerMcpServer } from './mcp';
import { registerNotifications } from './notifications';
import { keepPlanEdits } from './plan-edits';
import { type RunRef, RunStore } from './run-store';
import { registerFolderViews } from './views/folder-views';
import { registerRunsView } from './views/runs-view';
import { registerWorkersView } from './views/workers-view';
import { Workspace } from './workspace';

/** This only registers things. Runs, skills and tasks are read later, in slices, so a large project starts quickly. */
export function activate(context: vscode.ExtensionContext): void {
  const store = new RunStore();
  const workspace = new Workspace(context.extensionPath);
  const runs = registerRunsView(context, store);

  function followProjects(): void {
    const demo = demoProject(context);
    store.follow([...workspace.projects, ...(demo ? [demo] : [])]);
  }

  async function showStarted(ref: RunRef): Promise<void> {
    followProjects();
    store.refresh(ref);
    await runs.reveal(ref.id);
  }

  context.subscriptions.push(store, workspace, workspace.onDidChangeFolders(followProjects), log());
  followProjects();

  registerFolderViews(context, workspace, store);
  registerWorkersView(context);
  registerDiagnostics(context, workspace, store);
  registerNotifications(context, store);
  keepPlanEdits(context, store);
  watchAgentPresence(context, workspace, store);

  registerLaunching(context, workspace, store, showStarted);
  registerDemo(context, store, showStarted);
  registerRunControl(context, store);
  registerDiscarding(context, store);
  registerByHand(context, store);
  registerReviewing(context, workspace, store, showStarted);
  registerSync(context, store);
  registerPullRequestReview(context, workspace, store, showStarted);
  registerRunReading(context, store);
  registerSteering(context, store);
  registerSkillCommands(context, workspace);
  registerTaskCommands(context, workspace);
  registerSetUp(context, workspace);
  registerMcpServer(context, workspace);
}
