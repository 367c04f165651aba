import { defineConfig } from 'vitest/config';

// A quick test runs in the test's own process: it needs no build, no agent and no editor.
const QUICK_FOLDERS = 'workflows,settings,skills,plans,documents,prompts,reports,extension,panel,review';
// These try hundreds of cases or runs each, so they are left to `npm test`.
const EXHAUSTIVE = ['workflows/{attempts,replay,scheduling-property,long-plans}', 'plans/fuzz'];

export default defineConfig({
  test: {
    include: [`test/{${QUICK_FOLDERS}}/**/*.test.ts`, 'test/*.test.ts', 'test/**/*.quick.test.ts'],
    exclude: ['**/node_modules/**', ...EXHAUSTIVE.map((name) => `test/${name}.test.ts`)],
    testTimeout: 30_000,
    maxWorkers: 2,
  },
});
