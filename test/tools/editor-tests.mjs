// Runs the tests that need a real VS Code: all of them on code-server, or else the API suite on a downloaded desktop build.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { installEditorPrograms } from './editor-programs.mjs';

const RESULTS = 'test/output/editor-results.json';

function vitest(files, env) {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'vitest.editor.config.mjs', ...files];
  return spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, ...env } }).status ?? 1;
}

/** A click can miss in a window that is busy redrawing. A file's tests build on each other, so the whole file runs again. */
function twiceAtMost(files) {
  mkdirSync('test/output', { recursive: true });
  rmSync(RESULTS, { force: true });
  const status = vitest([...files, '--reporter=default', '--reporter=json', `--outputFile.json=${RESULTS}`]);
  if (status === 0) return status;
  const failed = JSON.parse(readFileSync(RESULTS, 'utf8'))
    .testResults.filter((file) => file.status === 'failed')
    .map(({ name }) => name);
  if (failed.length === 0) return status;
  const again = vitest(failed);
  if (again === 0) console.error(`\nFLAKY: passed only at the second try, in a fresh window: ${failed.join(', ')}`);
  return again;
}

const missing = installEditorPrograms();
if (!missing) {
  process.exitCode = twiceAtMost(process.argv.slice(2));
} else {
  console.error(`${missing}\nRunning only the API suite, on desktop VS Code.`);
  const status = vitest(['test/editor/api.test.ts'], { MUSTER_TEST_DESKTOP: '1' });
  console.error(`\nThe editor's UI tests were NOT run${process.env.CI ? ', which fails a CI run' : ''}. ${missing}`);
  process.exitCode = process.env.CI ? 1 : status;
}
