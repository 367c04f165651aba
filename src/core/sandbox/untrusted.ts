import type { Settings } from '../settings/settings';

// A stranger's code runs only in the sandbox. The runner refuses to go on without one, and copies no private file in.

export const NO_SANDBOX = 'This code is a stranger’s, so it runs only in a sandbox.';

/** Takes away each way past the sandbox that the person has opened for their own code. */
export function confined(settings: Settings): Settings {
  const sandbox = { ...settings.sandbox, outside: [], writable: [], sockets: false };
  return { ...settings, permissions: 'sandbox', sandbox };
}
