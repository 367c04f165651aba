import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { onTestFinished, test } from 'vitest';
import { startScriptedAgent } from '../support/scripted-agent';
import { ROOT } from './support/code-server.mjs';
import { runInCodeServer } from './support/extension-host.mjs';
import { temporaryFolders } from './support/repositories';

test('the API suite passes inside the extension host', async () => {
  const folders = temporaryFolders();
  const agent = await startScriptedAgent(() => 'All is well.');
  onTestFinished(async () => {
    await agent.close();
    await folders.remove();
  });
  const workspace = folders.repository('api').root;
  const suite = {
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: join(ROOT, 'test', 'editor', 'api', 'suite.cjs'),
    extensionTestsEnv: { MUSTER_AGENT_COMMAND: agent.command, MUSTER_HOME: join(folders.dir, 'home') },
  };
  // Each rejects when a test of the suite fails.
  if (process.env.MUSTER_TEST_DESKTOP) await runTests({ ...suite, launchArgs: [workspace, '--disable-extensions'] });
  else await runInCodeServer({ ...suite, workspace });
});
