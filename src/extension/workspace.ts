import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { type BacklogOptions, readBacklogInSlices } from '../core/backlog/reader';
import { inSlices } from '../core/backlog/steps';
import { findProject, type Project } from '../core/project';
import { refreshTasks } from '../core/runner/task-refresh';
import { loadSettings } from '../core/settings/reader';
import { listSkills, rememberingReader, type SkillEntry } from '../core/skills/catalog';
import { count } from '../core/wording';
import { setContext } from './context-keys';
import { type Folder, stampOf, withLastGood } from './folder-contents';
import { log } from './log';
import { realPath } from './uris';

const POLL_MS = 1000;
/** Each poll looks at every task file, so a large backlog is polled less often. */
const POLL_MS_PER_TASK = 0.5;
const GITHUB_POLL_MS = 2 * 60_000;

/**
 * Holds the window's folders with their skills, settings and backlogs. It starts only git and gh, and only once the
 * window is trusted. It polls the files, because a watcher misses what happens in nested folders that were made in one go.
 */
export class Workspace implements vscode.Disposable {
  private readonly builtInDir: string;
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly folderChanges = new vscode.EventEmitter<void>();
  private readonly stamps = new WeakMap<Folder, string>();
  /** A folder whose settings name a label on GitHub is here, with the time at which its issues are read next. */
  private readonly issuePolls = new WeakMap<Folder, { label: string; due: number }>();
  private readonly readSkill = rememberingReader();
  private reading: Promise<void> = Promise.resolve();
  private timer?: NodeJS.Timeout = setTimeout(() => this.poll());
  folders: Folder[] = [];

  readonly onDidChange = this.changes.event;
  readonly onDidChangeFolders = this.folderChanges.event;

  constructor(installation: string) {
    this.builtInDir = join(installation, 'skills');
    this.findFolders();
  }

  get projects(): Project[] {
    return this.folders.flatMap(({ project }) => project ?? []);
  }

  /** A window with no folder lists only these. */
  builtInSkills(): SkillEntry[] {
    return listSkills(this.builtInDir, this.builtInDir);
  }

  /** Resolves once the folder holds what is on disk now. */
  read(folder: Folder): Promise<void> {
    this.reading = this.reading.then(() => this.readFolder(folder)).catch((error) => log().error(error));
    return this.reading;
  }

  backlogOptions({ root }: Folder): BacklogOptions {
    return loadSettings(root).value.backlog ?? {};
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.changes.dispose();
    this.folderChanges.dispose();
  }

  findFolders(): void {
    const found = new Map<string, Folder>();
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      if (uri.scheme !== 'file' || !existsSync(uri.fsPath)) continue;
      const project = findProject(uri.fsPath);
      const root = project?.root ?? realPath(uri.fsPath);
      const known = this.folders.find((folder) => folder.root === root && folder.project?.gitDir === project?.gitDir);
      found.set(root, known ?? { name: basename(root), root, project, skills: [], settingsProblems: [] });
    }
    const folders = [...found.values()];
    setContext('repository', folders.some(({ project }) => project) ? 'found' : 'missing');
    if (folders.length === this.folders.length && folders.every((folder, at) => folder === this.folders[at])) return;
    this.folders = folders;
    this.folderChanges.fire();
    this.changes.fire();
  }

  private async poll(): Promise<void> {
    try {
      this.findFolders();
      for (const folder of this.folders) {
        const stamp = await inSlices(stampOf(folder));
        if (stamp !== this.stamps.get(folder)) await this.read(folder);
        this.stamps.set(folder, stamp);
        void this.pollIssues(folder).catch((error) => log().error(error));
      }
    } finally {
      const tasks = this.folders.reduce((sum, { backlog }) => sum + (backlog?.tasks.length ?? 0), 0);
      this.timer &&= setTimeout(() => this.poll(), Math.max(POLL_MS, tasks * POLL_MS_PER_TASK));
    }
  }

  /** Nothing waits for this. It writes copies of the issues, which a later poll finds. */
  private async pollIssues(folder: Folder): Promise<void> {
    const poll = this.issuePolls.get(folder);
    if (!poll || poll.due > Date.now() || !folder.project || !vscode.workspace.isTrusted) return;
    poll.due = Date.now() + GITHUB_POLL_MS;
    const { refreshIssues } = await import('../core/runner/issue-refresh');
    await refreshIssues(folder.project, this.backlogOptions(folder), process.env, GITHUB_POLL_MS / 2);
  }

  private async readFolder(folder: Folder): Promise<void> {
    folder.skills = listSkills(folder.root, this.builtInDir, this.readSkill);
    const { value, problems } = loadSettings(folder.root);
    folder.settingsProblems = problems;
    const label = value.backlog?.github?.label;
    if (!label) this.issuePolls.delete(folder);
    else if (label !== this.issuePolls.get(folder)?.label) this.issuePolls.set(folder, { label, due: 0 });
    this.changes.fire();
    const since = performance.now();
    if (folder.project && vscode.workspace.isTrusted)
      await refreshTasks(folder.project, this.backlogOptions(folder)).catch((error) => log().error(error));
    const backlog = await readBacklogInSlices(folder.root, this.backlogOptions(folder));
    const ms = Math.round(performance.now() - since);
    if (!folder.backlog) log().info(`Read ${count(backlog.tasks.length, 'task')} in ${ms} ms.`);
    folder.backlog = withLastGood(backlog, folder.backlog);
    this.changes.fire();
  }
}
