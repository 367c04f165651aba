import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Activity, AgentHost, AgentRequest, ToolUse } from '../../src/core/agents/driver';
import { driverFor } from '../../src/core/agents/drivers';
import { createGuard, type GuardRules } from '../../src/core/agents/guard';
import type { ProcessId } from '../../src/core/processes/identity';
import { ANYWHERE } from '../../src/core/scopes/scope';
import type { AgentDefinition } from '../../src/core/settings/settings';
import type { Model } from '../support/mock-api';
import { startRealClaude } from '../support/real-claude';

export function scratch(files: Record<string, string> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

export function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    stdio: 'pipe',
  }).toString();
}

export function repository(files: Record<string, string> = {}) {
  const folder = scratch({ 'README.md': 'A sample.\n', ...files });
  git(folder, 'init', '-q');
  git(folder, 'add', '.');
  git(folder, 'commit', '-qm', 'Start');
  return folder;
}

export type Agent = Partial<AgentDefinition> & { command: string };
export type Options = Partial<AgentRequest> & { host?: Partial<AgentHost>; rules?: Partial<GuardRules> };

/** Starts a call with the real guard, and a host that records all that it is told. */
export function start(agent: Agent, { host, rules, ...overrides }: Options = {}) {
  const request: AgentRequest = {
    program: { protocol: 'claude', args: [], env: {}, version: '', ...agent },
    cwd: overrides.cwd ?? scratch(),
    env: { PATH: process.env.PATH },
    mark: `test-${process.pid}`,
    prompt: 'Do the task.',
    access: 'write',
    projectInstructions: true,
    agentMs: 100_000,
    idleMs: 100_000,
    rawFile: join(scratch(), 'raw.jsonl'),
    ...overrides,
  };
  const { cwd, access, rawFile } = request;
  const seen = { activities: [] as Activity[], asked: [] as ToolUse[], started: [] as [ProcessId, string][] };
  const running = driverFor(request.program.protocol).start(request, {
    started: (...args) => seen.started.push(args),
    activity: (activity) => seen.activities.push(activity),
    guard: createGuard({ root: cwd, access, scopes: [ANYWHERE], trust: false, allow: () => [], exact: [], ...rules }),
    ask: async (use) => {
      seen.asked.push(use);
      return { allow: false, reason: 'Nobody agreed.' };
    },
    redact: (text) => text,
    ...host,
  });
  onTestFinished(async () => {
    running.stop();
    await running.result;
  });
  const shown = <Kind extends Activity['kind']>(kind: Kind) =>
    seen.activities.filter((activity): activity is Activity & { kind: Kind } => activity.kind === kind);
  return { ...seen, result: running.result, tell: running.tell, stop: running.stop, shown, cwd, rawFile };
}

export async function run(agent: Agent, options?: Options) {
  const call = start(agent, options);
  return { ...call, result: await call.result };
}

export async function realClaude(model: Model) {
  const claude = await startRealClaude(model);
  onTestFinished(claude.close);
  return claude;
}

const PRELUDE = `
const fs = require('node:fs');
const { spawn } = require('node:child_process');
const emit = (event) => process.stdout.write(JSON.stringify(event) + '\\n');
const system = (subtype, fields) => emit({ type: 'system', subtype, session_id: 'fake', ...fields });
const assistant = (id, ...content) => emit({ type: 'assistant', message: { id, content } });
const result = (text, fields) => emit({ type: 'result', subtype: 'success', is_error: false, result: text, ...fields });
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const linger = () => setInterval(() => {}, 1000);
const onInput = (take) => require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => take(JSON.parse(line)));
`;

/** A stand-in for the CLI. `source` is the body of an async function, and can use the helpers above. */
export function fakeCli(source: string): Agent {
  const folder = scratch({ 'fake.cjs': `#!${process.execPath}\n${PRELUDE}\n(async () => {\n${source}\n})();\n` });
  return { command: join(folder, 'fake.cjs') };
}

export const until = { timeout: 60_000, interval: 20 };
