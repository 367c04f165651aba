import { join } from 'node:path';
import { afterAll } from 'vitest';
import type { RunRequest } from '../../src/core/control/request';
import { startRun } from '../../src/core/control/start';
import { readRun } from '../../src/core/journal/runs';
import { isLive } from '../../src/core/journal/state';
import { requireProject } from '../../src/core/project';
import { ROOT } from '../editor/support/code-server.mjs';
import type { Repository } from '../editor/support/repositories';
import { sharedWindow, type Workbench } from '../editor/support/shared-window';
import { until } from '../editor/support/until.mjs';
import { type AgentHandler, type ScriptedAgent, startScriptedAgent } from '../support/scripted-agent';
import { buildExport, FILES } from './csv-export';

const THEMES = {
  light: ['Light Modern', '.vs'],
  'high-contrast': ['Dark High Contrast', '.hc-black'],
  dark: ['Dark Modern', '.vs-dark'],
} as const;

/** A real VS Code on the sample project, for all of a file's tests. Its fields are set once the tests begin. */
export function editorOnLedger(files: Record<string, string> = {}, ownSettings: object = {}) {
  let env: NodeJS.ProcessEnv;
  const editor = {
    vs: undefined as unknown as Workbench,
    repository: undefined as unknown as Repository,
    agent: undefined as unknown as ScriptedAgent,
    play: buildExport as AgentHandler,

    /** Starts a real run beside the editor, as a terminal would. */
    async start(request: RunRequest, more: NodeJS.ProcessEnv = {}) {
      const project = requireProject(editor.repository.root);
      const person = { choose: async ({ choices }) => choices[0].id };
      const id = await startRun(project, request, {
        installation: ROOT,
        env: { ...env, ...more },
        person,
        notify() {},
      });
      const state = () => readRun(project, id);
      const ended = () => until(() => !isLive(state()), 'the run to end', 180_000);
      return { id, state, ended };
    },

    /** Opens a run's panel from its row, in place of whatever was open. */
    async openPanel(title: string) {
      await editor.vs.runCommand('View: Close All Editors');
      await editor.vs.contextMenu('Runs', title, 'Open Run Panel');
      const panel = editor.vs.webviewFrame();
      await panel.getByRole('heading', { level: 1, name: title }).waitFor();
      return panel;
    },

    /** The + shows only if the mouse comes after the editor has learnt which lines of `file` take comments. */
    async startComment(file: Workbench['dialog'], line: string) {
      const row = file.locator('.editor.modified .lines-content > .view-lines > .view-line', { hasText: line });
      const plus = file.locator('.editor.modified .comment-range-glyph.line-hover');
      await until(async () => {
        await editor.vs.page.mouse.move(20, 600);
        await row.click({ position: { x: 30, y: 8 } });
        return plus.isVisible();
      }, 'the + beside a line');
      await plus.click();
    },

    /** Through the picker, as a person would. */
    async setTheme(theme: keyof typeof THEMES) {
      const [name, selector] = THEMES[theme];
      await editor.vs.runCommand('Preferences: Color Theme');
      await editor.vs.quickRow('Dark Modern').waitFor();
      await editor.vs.quickInput.locator('input[type=text]').fill(name);
      await editor.vs.pick(name);
      await editor.vs.page.locator(`.monaco-workbench${selector}`).waitFor();
    },

    async inBothThemes(name: string) {
      for (const theme of ['light', 'dark']) {
        await editor.vs.setTheme(theme);
        await editor.vs.screenshot(`${name}-${theme}`);
      }
    },

    /** Without the notifications and hovers that happen to be there. */
    async screenshot(name: string) {
      await editor.vs.runCommand('Notifications: Clear All Notifications');
      await editor.vs.page.mouse.move(20, 600);
      await editor.vs.page.waitForTimeout(600);
      await editor.vs.screenshot(name);
    },
  };

  sharedWindow(
    async (folders) => {
      editor.agent = await startScriptedAgent((call) => editor.play(call));
      const config = { '.formation/config.yaml': 'check: node --check src/cli.js\n' };
      editor.repository = folders.repository('ledger', { ...FILES, ...config, ...files });
      const muster = { MUSTER_AGENT_COMMAND: editor.agent.command, MUSTER_HOME: join(folders.dir, 'data') };
      env = { PATH: process.env.PATH, HOME: folders.dir, ...muster };
      const settings = { 'comments.openView': 'never', 'workbench.editor.empty.hint': 'hidden', ...ownSettings };
      return { workspace: editor.repository.root, env: muster, settings, viewport: { width: 1400, height: 900 } };
    },
    (vs) => {
      editor.vs = vs;
    },
  );
  afterAll(() => editor.agent?.close());
  return editor;
}
