import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { launch, ROOT } from './code-server.mjs';
import { until } from './until.mjs';

const THEMES = {
  dark: { name: 'Dark Modern', selector: '.vs-dark' },
  light: { name: 'Light Modern', selector: '.vs' },
  'high-contrast': { name: 'Default High Contrast', selector: '.hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', selector: '.hc-light' },
};

const GLANCE_MS = 3000;

const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

/** Editors draw spaces as U+00A0. */
const drawn = (text) => text.replaceAll('\u00a0', ' ').trim();

/**
 * Packages the extension as built, installs it in a fresh profile and opens `workspace`: a folder, a `.code-workspace`
 * file, or nothing for an empty window. Also takes `settings`, `env`, `viewport`, and `trust: true` to leave workspace
 * trust on, so that folders open in Restricted Mode. `companion` is the folder of another extension to load.
 * Always call `stop()`; runs that are still live outlast it.
 */
export async function startVSCode({ workspace, companion, ...options } = {}) {
  const editor = await launch({ ...options, install: true });
  const { page } = editor;
  const quickInput = page.locator('.quick-input-widget');
  const quickBox = quickInput.locator('input[type=text]');
  const quickRow = (label) =>
    quickInput
      .locator('.monaco-list-row .label-name')
      .filter({ visible: true })
      .getByText(label, { exact: true })
      .first();
  const pane = (title) => page.locator('.pane').filter({ has: page.locator(`.pane-header[aria-label^="${title}"]`) });
  const treeRow = (view, label) =>
    pane(view)
      .getByRole('treeitem')
      .filter({ has: page.locator('.label-name').getByText(label, { exact: true }) })
      .first();
  const activityTab = (title) => page.locator('.activitybar').getByRole('tab', { name: title });
  const ready = () => activityTab('Muster').waitFor({ timeout: 180_000 });

  let lastOnRow;

  /**
   * VS Code gives a command no row if the row above it is being redrawn just then, and Muster asks which run is meant.
   * This then backs out and chooses the command again, as a person would.
   */
  async function onRow(choose) {
    lastOnRow = choose;
    await choose();
    const again = async () => {
      await quickInput.getByPlaceholder('Choose a run').waitFor();
      if (lastOnRow !== choose) return;
      await page.keyboard.press('Escape');
      await choose();
    };
    void succeeds(again());
  }

  async function open(path) {
    const url = new URL(editor.origin);
    if (path) url.searchParams.set(path.endsWith('.code-workspace') ? 'workspace' : 'folder', path);
    else url.searchParams.set('ew', 'true');
    if (companion) {
      const payload = [['extensionDevelopmentPath', `vscode-remote://${url.host}${encodeURI(companion)}`]];
      url.searchParams.set('payload', JSON.stringify(payload));
    }
    await page.goto(url.href, { timeout: 180_000 });
    await ready();
  }

  /** Quick Open closes when anything takes the focus, and does not refresh while it is open, so this tries again. */
  async function quickOpen(text, label) {
    lastOnRow = undefined;
    const glance = { timeout: GLANCE_MS };
    await until(async () => {
      await page.locator('.command-center-center').click(); // Unlike F1, this works while a webview has the focus.
      const row = quickRow(label);
      if (await succeeds(quickBox.fill(text, glance).then(() => row.click({ ...glance, trial: true })))) return true;
      await page.keyboard.press('Escape');
      return false;
    }, `"${label}" in Quick Open`);
    await quickRow(label).click();
  }

  /** Runs a command from the palette by its full title, such as "Muster: Run Demo". */
  const runCommand = (title) => quickOpen(`>${title}`, title);

  try {
    await open(workspace);
  } catch (error) {
    await editor.stop();
    throw error;
  }

  return {
    ...editor,
    open,
    runCommand,
    pane,
    quickInput,
    quickRow,
    treeRow,
    pick: (label) => quickRow(label).click(),
    /** Types into the quick pick or input box whose title has `title`, and accepts. */
    async enter(title, text) {
      await quickInput.locator('.quick-input-title').filter({ hasText: title }).waitFor();
      await quickBox.fill(text);
      await quickBox.press('Enter');
    },
    /** A second click would hide the side bar, so this looks first. */
    async openContainer(title = 'Muster') {
      if ((await activityTab(title).getAttribute('aria-selected')) !== 'true') await activityTab(title).click();
    },
    /** The drawn rows of a tree, top to bottom. Children arrive after their parent, so poll. */
    treeRows: (view) =>
      pane(view)
        .getByRole('treeitem')
        .evaluateAll((rows) =>
          rows
            .sort((a, b) => a.dataset.index - b.dataset.index)
            .map((row) => ({
              label: row.querySelector('.label-name')?.textContent ?? '',
              description: row.querySelector('.label-description')?.textContent ?? '',
              level: Number(row.getAttribute('aria-level')),
              expanded: row.getAttribute('aria-expanded') === 'true',
            })),
        ),
    async expand(view, label) {
      const row = treeRow(view, label);
      if ((await row.getAttribute('aria-expanded')) === 'false') await row.locator('.monaco-tl-twistie').click();
    },
    inlineAction: (view, label, action) =>
      onRow(async () => {
        const row = treeRow(view, label);
        // A row shows its buttons under the mouse, and a live tree can move it away from there.
        await until(async () => {
          await row.hover();
          return succeeds(row.getByRole('button', { name: action }).click({ trial: true, timeout: GLANCE_MS }));
        }, `${action} on ${label}`);
        await row.getByRole('button', { name: action }).click();
      }),
    async drag(view, label, onto) {
      await treeRow(view, label).hover();
      await page.mouse.down();
      const { x, y, height } = await treeRow(view, onto).boundingBox();
      // A list takes a drop only after it has seen the drag move over the row.
      for (const dx of [60, 80]) await page.mouse.move(x + dx, y + height / 2, { steps: 5 });
      await page.mouse.up();
    },
    /** Chooses from a row's context menu. More than one item walks into submenus. */
    contextMenu: (view, label, ...items) =>
      onRow(async () => {
        const item = (name) => page.getByRole('menuitem', { name, exact: true });
        // An open menu keeps the items of the moment at which it opened.
        await until(async () => {
          await treeRow(view, label).click({ button: 'right' });
          if (await succeeds(item(items[0]).waitFor({ timeout: GLANCE_MS }))) return true;
          await page.keyboard.press('Escape');
          return false;
        }, `${items[0]} on ${label}`);
        for (const name of items) await item(name).click({ delay: 200 });
      }),
    /** `path` is relative to the workspace. */
    openFile: (path) => quickOpen(path, basename(path)),
    toast: (text) => page.locator('.notification-toast').filter({ hasText: text }),
    dialog: page.locator('.monaco-dialog-box'),
    outputText: async () => drawn(await page.locator('.output-view .view-lines').innerText()),
    /** The drawn text of the active editor. */
    editorText: async () =>
      drawn(await page.locator('.editor-group-container.active .editor-instance .view-lines').first().innerText()),
    /** All that the extension has written to its own log, over every reload, in order of time. */
    extensionLog: () =>
      readdirSync(join(editor.userData, 'logs'), { recursive: true })
        .filter((file) => file.endsWith('Muster.log'))
        .flatMap((file) => readFileSync(join(editor.userData, 'logs', file), 'utf8').split('\n'))
        .sort()
        .join('\n'),
    /** The content of the visible webview, as a FrameLocator. */
    webviewFrame: (index = 0) =>
      page.locator('iframe.webview.ready:visible').nth(index).contentFrame().locator('#active-frame').contentFrame(),
    /** Starts a new extension host. */
    async reload() {
      await Promise.all([page.waitForEvent('load', { timeout: 180_000 }), runCommand('Developer: Reload Window')]);
      await ready();
    },
    /** dark, light, high-contrast or high-contrast-light. */
    async setTheme(theme) {
      editor.configure({ 'workbench.colorTheme': THEMES[theme].name });
      await page.locator(`.monaco-workbench${THEMES[theme].selector}`).waitFor();
    },
    setViewport: (width, height) => page.setViewportSize({ width, height }),
    /** Drags the side bar's edge to `x` pixels from the left. */
    async setSideBarWidth(x) {
      const box = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(box.x + box.width, box.y + 20);
      await page.mouse.down();
      await page.mouse.move(x, box.y + 20, { steps: 4 });
      await page.mouse.up();
      await page.mouse.move(x + 200, box.y + 20);
    },
    /** Saves `test/output/<name>.png`. */
    async screenshot(name) {
      mkdirSync(join(ROOT, 'test', 'output'), { recursive: true });
      await page.screenshot({ path: join(ROOT, 'test', 'output', `${name}.png`) });
    },
  };
}
