import { defineConfig } from 'vitest/config';

// A quick test runs in the test's own process: it needs no build, no agent and no editor.
const QUICK_FOLDERS = 'workflows,settings,skills,plans,documents,prompts,reports,extension,panel,review';

export default defineConfig({
  test: {
    include: [`test/{${QUICK_FOLDERS}}/**/*.test.ts`, 'test/*.test.ts', 'test/**/*.quick.test.ts'],
    exclude: ['**/node_modules/**'],
    testTimeout: 30_000,
    maxWorkers: 2,
  },
});
