import { homedir } from 'node:os';
import { userEnvironment } from './environment';
import { onPath } from './path-search';
import { runProgram } from './shell-command';

const OLDEST_NODE = '20.11.0';
const ANSWER_MS = 10_000;

/**
 * Returns the program for a process that must outlive the editor. On the desktop the editor's own program acts as Node,
 * and its updater on Windows ends every process of that program. So the person's Node is taken if it is new enough.
 */
export async function lastingNode(given: NodeJS.ProcessEnv): Promise<string> {
  const env = userEnvironment(given);
  const found = process.versions.electron && onPath('node', env);
  if (!found) return process.execPath;
  // What is on PATH may be a version manager's shim, which starts Node under another pid and obeys the project's files.
  const options = { cwd: homedir(), env, timeoutMs: ANSWER_MS, mark: 'probe' };
  const { output } = await runProgram({
    ...options,
    command: found,
    args: ['-p', 'process.versions.node+process.execPath'],
  });
  const [, version = '0', file] = /^(\d+\.\d+\.\d+)(.+)$/m.exec(output) ?? [];
  return file && version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0 ? file : process.execPath;
}
