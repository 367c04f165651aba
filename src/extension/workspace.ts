import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { BACKLOG_GLOBS } from '../core/backlog/paths';
import { type BacklogOptions, readBacklogInSlices } from '../core/backlog/reader';
import { findProject, type Project, privateGitDir } from '../core/project';
import { loadSettings } from '../core/settings/reader';
import { listSkills, rememberingReader, type SkillEntry } from '../core/skills/catalog';
import { count } from '../core/wording';
import { setContext } from './context-keys';
import { type Folder, stampOf, withLastGood } from './folder-contents';
import { log } from './log';
import { realPath } from './uris';

const SETTLE_MS = 100;
const POLL_MS = 1000;

/** The window's folders with their skills, settings and backlogs, read again as they change. It starts no program. */
export class Workspace implements vscode.Disposable {
  private readonly builtInDir: string;
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly folderChanges = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable[];
  private watchers: vscode.Disposable[] = [];
  private readonly outdated = new Set<Folder>();
  private readonly stamps = new WeakMap<Folder, string>();
  private readonly polling = setInterval(() => this.poll(), POLL_MS);
  private readonly readSkill = rememberingReader();
  private focused = vscode.window.state.focused;
  private reading: Promise<void> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  folders: Folder[] = [];

  /** Something in a folder has been read again. */
  readonly onDidChange = this.changes.event;
  readonly onDidChangeFolders = this.folderChanges.event;

  constructor(installation: string) {
    this.builtInDir = join(installation, 'skills');
    this.subscriptions = [
      this.changes,
      this.folderChanges,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => /(task|backlog).*\.(ya?ml|md)$/i.test(uri.path) && this.refresh(),
      ),
      vscode.window.onDidChangeWindowState(({ focused }) => {
        // This also fires when the person goes idle or stirs.
        if (focused && !this.focused) this.refresh();
        this.focused = focused;
      }),
    ];
    this.refresh();
  }

  get projects(): Project[] {
    return this.folders.flatMap(({ project }) => project ?? []);
  }

  /** For a window with no folder. */
  builtInSkills(): SkillEntry[] {
    return listSkills(this.builtInDir, this.builtInDir);
  }

  /** Looks at everything again, soon. */
  refresh(): void {
    this.findFolders();
    for (const folder of this.folders) this.markOutdated(folder);
  }

  /** Settles when the folder holds what is on disk now. */
  read(folder: Folder): Promise<void> {
    this.markOutdated(folder);
    return this.catchUp();
  }

  backlogOptions({ root }: Folder): BacklogOptions {
    return { taskMasterTag: loadSettings(root).value.backlog?.taskMasterTag };
  }

  dispose(): void {
    clearTimeout(this.timer);
    clearInterval(this.polling);
    for (const disposable of [...this.watchers, ...this.subscriptions]) disposable.dispose();
  }

  private findFolders(): void {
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
    for (const watcher of this.watchers) watcher.dispose();
    this.watchers = folders.map((folder) => watchBacklog(folder, () => this.markOutdated(folder)));
    this.folderChanges.fire();
    this.changes.fire();
  }

  private poll(): void {
    if (this.folders.some(({ root, project }) => !project && privateGitDir(root))) this.refresh();
    for (const folder of this.folders) if (stampOf(folder) !== this.stamps.get(folder)) this.markOutdated(folder);
  }

  private markOutdated(folder: Folder): void {
    this.outdated.add(folder);
    this.timer ??= setTimeout(() => this.catchUp(), folder.backlog ? SETTLE_MS : 0);
  }

  private catchUp(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.reading = this.reading.then(async () => {
      for (const folder of this.outdated) {
        this.outdated.delete(folder);
        await this.readFolder(folder).catch((error) => log().error(error));
      }
    });
    return this.reading;
  }

  private async readFolder(folder: Folder): Promise<void> {
    this.stamps.set(folder, stampOf(folder));
    folder.skills = listSkills(folder.root, this.builtInDir, this.readSkill);
    folder.settingsProblems = loadSettings(folder.root).problems;
    this.changes.fire();
    const since = performance.now();
    const backlog = await readBacklogInSlices(folder.root, this.backlogOptions(folder));
    const ms = Math.round(performance.now() - since);
    if (!folder.backlog) log().info(`Read ${count(backlog.tasks.length, 'task')} in ${ms} ms.`);
    folder.backlog = withLastGood(backlog, folder.backlog);
    this.changes.fire();
  }
}

/** For edits within task files, of which there are too many to poll. */
function watchBacklog({ root }: Folder, changed: () => void): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(root, `{${BACKLOG_GLOBS.join(',')}}`),
  );
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(changed);
  return watcher;
}
