import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stopRun } from '../../../src/core/control/steer';
import { listRuns } from '../../../src/core/journal/runs';
import { isLive } from '../../../src/core/journal/state';
import { findProject, requireProject } from '../../../src/core/project';

export type Folders = ReturnType<typeof temporaryFolders>;
export type Repository = ReturnType<Folders['repository']>;

/** Folders for a window to open. */
export function temporaryFolders() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-editor-')));
  const roots: string[] = [];

  function folder(name: string, files: Record<string, string> = {}) {
    const root = join(dir, name);
    const write = (path: string, text: string) => {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    };
    for (const [path, text] of Object.entries({ 'README.md': `# ${name}\n`, ...files })) write(path, text);
    roots.push(root);
    return { root, write };
  }

  function repository(name: string, files: Record<string, string> = {}) {
    const { root, write } = folder(name, files);
    const env = { PATH: process.env.PATH, HOME: dir };
    const git = (...args: string[]) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8' }).trim();
    git('init', '--quiet', '--initial-branch=main');
    git('config', 'user.name', 'test');
    git('config', 'user.email', 'test@example.invalid');
    git('add', '.');
    git('commit', '--quiet', '--message', 'Start');
    return { root, write, git, runs: () => listRuns(requireProject(root)).runs };
  }

  /** Runners outlive the editor. */
  async function stopRuns() {
    for (const project of roots.flatMap((root) => findProject(root) ?? [])) {
      for (const { id } of listRuns(project).runs.filter(isLive).reverse()) await stopRun(project, id);
    }
  }

  async function remove() {
    await stopRuns();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }

  return { dir, folder, repository, stopRuns, remove };
}

/** A task file in the backlog, as an entry for `files`. */
export function task(id: string, title: string, more = '', status = 'backlog') {
  return { [`.collaboration/tasks/${status}/${id}_test.yaml`]: `id: ${id}\ntitle: ${title}\n${more}` };
}
