import { defineConfig } from 'vitest/config';

// Each file starts a real VS Code, which takes the whole of a small machine.
export default defineConfig({
  test: {
    include: ['test/editor/**/*.test.ts'],
    // This one needs Valkey, so `npm run test:workers` runs it.
    exclude: process.env.MUSTER_TEST_WORKERS ? [] : ['test/editor/workers.test.ts'],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});
