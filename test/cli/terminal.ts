import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CLI, type TestProject, until } from '../support/project';

/** CI must run the terminal's tests, so there a missing tmux fails them. */
export const NO_TMUX = !process.env.CI && spawnSync('tmux', ['-V']).status !== 0;

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs the CLI in a real terminal, on a tmux server of this test's own. */
export function inTerminal(project: TestProject, args: string[], { columns = 100, env = {} } = {}) {
  const socket = join(project.dir, `tmux-${Math.random().toString(36).slice(2, 8)}`);
  const options = {
    cwd: project.root,
    env: { ...project.env, PATH: process.env.PATH, LANG: 'C.UTF-8', SHELL: '/bin/sh', ...env },
  };
  const tmux = (...words: string[]) =>
    execFileSync('tmux', ['-u', '-S', socket, '-f', '/dev/null', ...words], { ...options, encoding: 'utf8' });
  const close = () => spawnSync('tmux', ['-S', socket, 'kill-server'], options);
  onTestFinished(() => void close());

  // The shell survives Ctrl-C, says how the command ended, and keeps the window open.
  const script = `trap : INT; ${[process.execPath, CLI, ...args].map(quoted).join(' ')}; echo "[exit $?]"; read _`;
  tmux('new-session', '-d', '-x', String(columns), '-y', '30', script);

  /** All that was printed and is still there, with wrapped lines joined. */
  const screen = (...flags: string[]) => tmux('capture-pane', '-p', '-J', '-S', '-', ...flags).trimEnd();
  const shows = (pattern: RegExp) =>
    until(() => pattern.exec(screen()), String(pattern)).catch((error) => {
      throw new Error(`${error.message} in:\n${screen()}`);
    });
  return {
    screen,
    shows,
    close,
    coloured: () => screen('-e'),
    title: () => tmux('display-message', '-p', '#{pane_title}'),
    commandPid: () => Number(execFileSync('pgrep', ['-P', tmux('display-message', '-p', '#{pane_pid}').trim()])),
    press: (key: string) => tmux('send-keys', key),
    type(line: string) {
      tmux('send-keys', '-l', '--', line);
      tmux('send-keys', 'Enter');
    },
    exitCode: async () => Number((await shows(/\[exit (\d+)\]/))[1]),
  };
}
