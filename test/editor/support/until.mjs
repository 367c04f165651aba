import { setTimeout as sleep } from 'node:timers/promises';

/** Polls `probe` until it gives something truthy, and returns that. */
export async function until(probe, what = 'a condition', timeout = 60_000) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Waited ${timeout} ms for ${what}`);
    await sleep(100);
  }
}
