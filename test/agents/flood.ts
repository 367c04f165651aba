// A program of its own, so that its memory and its limits are the driver's alone: flood COMMAND FOLDER AGENTS
import { join } from 'node:path';
import { driverFor } from '../../src/core/agents/drivers';

const [command, cwd, agents] = process.argv.slice(2);
let activities = 0;
const calls = Array.from({ length: Number(agents) }, (_, index) =>
  driverFor('claude').start(
    {
      program: { protocol: 'claude', command, args: [], env: {}, version: '' },
      cwd,
      env: { MUSTER_SUBJECT: String(index) },
      mark: `flood-${process.pid}`,
      prompt: '',
      access: 'read',
      projectInstructions: true,
      agentMs: 100_000,
      idleMs: 100_000,
      rawFile: join(cwd, `${index}.jsonl`),
    },
    {
      started: () => {},
      activity: () => activities++,
      guard: () => 'ask',
      ask: async () => ({ allow: true }),
      redact: (text) => text.replaceAll('secret', '[hidden]'),
    },
  ),
);
Promise.all(calls.map(({ result }) => result)).then((results) =>
  console.log(JSON.stringify({ results, activities, peakMb: process.resourceUsage().maxRSS / 1024 })),
);
