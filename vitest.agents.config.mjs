import { defineConfig } from 'vitest/config';

// These start the real Codex, Gemini CLI, Copilot, Qwen Code and opencode, and wait for their own retries.
export default defineConfig({
  test: {
    include: ['test/clis/**/*.test.ts'],
    testTimeout: 600_000,
    maxWorkers: 2,
  },
});
