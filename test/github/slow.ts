import { test } from 'vitest';

/** Only `npm run test:github` runs these, since each starts gh dozens of times. */
export const slowTest = test.runIf(import.meta.env.MODE === 'github');
