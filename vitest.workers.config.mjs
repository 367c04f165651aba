import { defineConfig } from 'vitest/config';

// These start Valkey and workers, and wait for real locks to run out. `npm run test:workers` gives them their network.
export default defineConfig({
  test: {
    include: ['test/workers/**/*.test.ts'],
    exclude: ['**/*.quick.test.ts'],
    testTimeout: 240_000,
    hookTimeout: 120_000,
    // Most of the time goes by in waiting.
    maxWorkers: 3,
  },
});
