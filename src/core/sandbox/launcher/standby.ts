import { createInterface } from 'node:readline';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import type { Policy, StandbyReply, StandbyRequest } from '../policy';
import { confinedLine, startSandbox } from './confined';

/**
 * Keeps the sandbox's proxy running for a runner, and confines its commands one after another. The runner starts each
 * command itself, from the line that it gets here. This ends with its input, and so with the runner.
 */
export async function standBy(policy: Policy): Promise<number> {
  const say = (reply: StandbyReply): boolean => process.stdout.write(`${JSON.stringify(reply)}\n`);
  const requests = createInterface({ input: process.stdin });
  const lines = requests[Symbol.asyncIterator]();
  await startSandbox(policy, (refused) => say({ refused }));
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.removeAllListeners(signal).on(signal, () => requests.close());
  }
  try {
    for await (const text of lines) {
      const request: StandbyRequest = JSON.parse(text);
      if (request === 'ended') SandboxManager.cleanupAfterCommand();
      say({ line: request === 'ended' ? '' : await confinedLine(request) });
    }
    return 0;
  } finally {
    await SandboxManager.reset();
  }
}
