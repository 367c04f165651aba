import { realpathSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { onTestFinished, test } from 'vitest';
import { startScriptedAgent } from '../support/scripted-agent';
import { ROOT } from './support/code-server.mjs';
import { runInCodeServer } from './support/extension-host.mjs';
import { temporaryFolders } from './support/repositories';

/** Later releases rename the macOS program, and the @vscode/test-electron that finds it needs Node 22. */
const DESKTOP_VERSION = '1.109.0';

/** Windows cannot start a script, so there it gets a `.cmd` file like the one that npm writes for a real agent. */
function executable(script: string) {
  if (process.platform !== 'win32') return script;
  writeFileSync(`${script}.cmd`, `@node "%~dp0\\${basename(script)}" %*\r\n`);
  return `${script}.cmd`;
}

test('the API suite passes inside the extension host', async () => {
  const folders = temporaryFolders();
  const agent = await startScriptedAgent(() => 'All is well.');
  onTestFinished(async () => {
    await agent.close();
    await folders.remove();
  });
  // On Windows the temp folder may have a short name, such as RUNNER~1, which only the native call expands.
  const workspace = realpathSync.native(folders.repository('api').root);
  const suite = {
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: join(ROOT, 'test', 'editor', 'api', 'suite.cjs'),
    extensionTestsEnv: { MUSTER_AGENT_COMMAND: executable(agent.command), MUSTER_HOME: join(folders.dir, 'home') },
  };
  // Each rejects when a test of the suite fails.
  if (process.env.MUSTER_TEST_DESKTOP)
    await runTests({ ...suite, version: DESKTOP_VERSION, launchArgs: [workspace, '--disable-extensions'] });
  else await runInCodeServer({ ...suite, workspace });
});
