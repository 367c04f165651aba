import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'node:util';
import { launch } from './code-server.mjs';
import { until } from './until.mjs';

const NOISE =
  /^(Resolv\w+ connection token|Creating a socket|\[reconnection-grace-time]|\[Service Worker]|(Ignoring fetching|Updating) additional builtin)/;

/**
 * What `runTests` of @vscode/test-electron does, on code-server: loads the unpacked extension, and calls the `run()` that
 * `extensionTestsPath` exports inside the extension host. Rejects when that does.
 */
export async function runInCodeServer({ extensionDevelopmentPath, extensionTestsPath, extensionTestsEnv, workspace }) {
  const { page, origin, userData, stop } = await launch({ env: extensionTestsEnv });
  try {
    // VS Code also reports 0 when the extension host dies, so a pass needs proof that `run()` resolved.
    const passed = join(userData, 'passed');
    const entry = join(userData, 'entry.cjs');
    writeFileSync(
      entry,
      `exports.run = async () => {
        await require(${JSON.stringify(extensionTestsPath)}).run();
        require('node:fs').writeFileSync(${JSON.stringify(passed)}, '');
      };`,
    );
    const output = [];
    let ended = false;
    await page.exposeFunction('codeAutomationExit', () => {
      ended = true;
    });
    await page.exposeFunction('codeAutomationLog', (_level, args) => {
      if (!NOISE.test(String(args[0]))) output.push(format(...args));
    });
    const url = new URL(origin);
    const remote = (file) => `vscode-remote://${url.host}${encodeURI(file)}`;
    const payload = [
      ['extensionDevelopmentPath', remote(extensionDevelopmentPath)],
      ['extensionTestsPath', remote(entry)],
    ];
    url.searchParams.set('folder', workspace);
    url.searchParams.set('payload', JSON.stringify(payload));
    await page.goto(url.href, { timeout: 180_000 });
    await until(() => ended, 'the extension tests to end', 300_000);
    if (!existsSync(passed)) throw new Error(`The extension tests failed:\n${output.join('\n')}`);
  } finally {
    await stop();
  }
}
