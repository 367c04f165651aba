import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

export const TASKS = '.collaboration/tasks';
export const TASK_MASTER = '.taskmaster/tasks/tasks.json';

/** A folder with these files, its own MUSTER_HOME and no git identity. */
export function project(files: Record<string, string> = {}) {
  const base = mkdtempSync(join(tmpdir(), 'backlog-'));
  const root = join(base, 'project');
  mkdirSync(root);
  vi.stubEnv('MUSTER_HOME', join(base, 'home'));
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(base, 'gitconfig'));
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(base, { recursive: true, force: true });
  });
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  const contents = () =>
    Object.fromEntries(
      readdirSync(root, { recursive: true, encoding: 'utf8' })
        .filter((path) => statSync(join(root, path)).isFile())
        .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(root, path), 'utf8')]),
    );
  return { base, root, write, contents };
}

export const own = (status: string, id: string, more = '') => ({
  [`${TASKS}/${status}/${id}_ann.yaml`]: `id: ${id}\ntitle: Do ${id}\n${more}`,
});

export const taskMaster = (...tasks: object[]) => ({
  [TASK_MASTER]: `${JSON.stringify({ master: { tasks, metadata: {} } }, null, 2)}\n`,
});

export const backlogMd = (id: string, status: string, more = '', folder = 'tasks') => ({
  [`backlog/${folder}/${id.toLowerCase()} - Title.md`]: `---\nid: ${id}\ntitle: Ask @ann\nstatus: ${status}\nassignee: [@ann]\n${more}---\n\nstatus: in the body\n`,
});
