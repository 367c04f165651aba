import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { ROOT } from './code-server.mjs';
import { type Folders, temporaryFolders } from './repositories';
import { startVSCode } from './workbench.mjs';

export type Workbench = Awaited<ReturnType<typeof startVSCode>>;

/**
 * One window for all of a file's tests, since starting one takes long. `prepare` gives the options of `startVSCode`.
 * A test that fails leaves a screenshot, the extension's log and the page's errors in test/output. It also prints the
 * log's warnings and errors, since CI keeps only what is printed.
 */
export function sharedWindow(prepare: (folders: Folders) => Promise<object> | object, opened: (vs: Workbench) => void) {
  let folders: Folders;
  let vs: Workbench | undefined;
  const errors: string[] = [];

  beforeAll(async () => {
    folders = temporaryFolders();
    vs = await startVSCode({ viewport: { width: 1400, height: 1000 }, ...(await prepare(folders)) });
    vs.page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    vs.page.on('pageerror', (error) => errors.push(`${error.stack}`));
    await vs.openContainer();
    await vs.setSideBarWidth(520);
    opened(vs);
  });

  afterEach(async ({ task }) => {
    if (vs && task.result?.state === 'fail') {
      const name = `failed-${task.name.slice(0, 40).replace(/\W+/g, '-')}`;
      await vs.screenshot(name);
      writeFileSync(join(ROOT, 'test', 'output', `${name}.log`), [vs.extensionLog(), ...errors].join('\n'));
      console.error(vs.extensionLog().match(/^.*\[(warning|error)\].*$/gm) ?? 'The extension logged no warning.');
    }
    errors.length = 0;
    await vs?.page.keyboard.press('Escape');
    await folders.stopRuns();
    await vs?.runCommand('Notifications: Clear All Notifications');
  });

  afterAll(async () => {
    await vs?.stop();
    await folders.remove();
  });
}

/** A tree's drawn rows as `label (description)`, indented by level, a row a line. */
export async function treeText(vs: Workbench, view: string) {
  const rows = await vs.treeRows(view);
  return rows
    .map(({ label, description, level }) => `${'  '.repeat(level - 1)}${label}${description && ` (${description})`}`)
    .join('\n');
}

/** Something that an agent can wait for until the test lets it go on. */
export function gate() {
  let open = () => {};
  const passed = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, passed };
}
