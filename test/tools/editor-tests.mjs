// Runs the tests that need a real VS Code: all of them on code-server, or else the API suite on a downloaded desktop build.
import { spawnSync } from 'node:child_process';
import { installEditorPrograms } from './editor-programs.mjs';

function vitest(files, env) {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'vitest.editor.config.mjs', ...files];
  return spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, ...env } }).status ?? 1;
}

const missing = installEditorPrograms();
if (!missing) {
  process.exitCode = vitest(process.argv.slice(2));
} else {
  console.error(`${missing}\nRunning only the API suite, on desktop VS Code.`);
  const status = vitest(['test/editor/api.test.ts'], { MUSTER_TEST_DESKTOP: '1' });
  console.error(`\nThe editor's UI tests were NOT run${process.env.CI ? ', which fails a CI run' : ''}. ${missing}`);
  process.exitCode = process.env.CI ? 1 : status;
}
