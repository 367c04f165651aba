import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'test/editor/**', 'test/clis/**', 'test/workers/!(*.quick).test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The slow tests spend part of their time waiting, so two cores serve three of them.
    maxWorkers: 3,
  },
});
