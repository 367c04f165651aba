import { once } from 'node:events';
import pLimit from 'p-limit';
import { createGuard } from '../../src/core/agents/guard';
import { attemptOfCall } from '../../src/core/journal/attempts';
import { abilitiesOf } from '../../src/core/prompts/tools';
import { rulesFor } from '../../src/core/runner/call-guard';
import { checkBudget } from '../../src/core/runner/gate';
import { openingOf } from '../../src/core/runner/opening';
import { chooseAgent } from '../../src/core/skills/agent-choice';
import type { AgentCall } from '../../src/core/workflows/run';
import { type Files, withFile } from './repository';
import type { Disk } from './services';

/** A handler gets this. It has the same names as a scripted agent's call, so one handler can serve both. */
export interface MemoryCall extends Pick<AgentCall, 'role' | 'subject' | 'prompt' | 'access' | 'toolBudget'> {
  cwd: string;
  agent: string;
  model?: string;
  attempt?: number;
  resumed: boolean;
  conversation: string;
  /** The handler has returned, and its runner was alive to be told. */
  finished: boolean;
  signal: AbortSignal;
  files(): Files;
  read(path: string): Promise<string>;
  /** Goes through the real guard, and returns false if that refuses. */
  write(path: string, text: string): Promise<boolean>;
  /** Goes past the guard, as a shell command does. With no text, it deletes the file. */
  change(path: string, text?: string): void;
  /** Ends the call with a failure, such as `{ kind: 'timeout' }`. */
  fail(failure: { kind?: string; message?: string }): never;
  /** Ends the call as `muster stop --agent` does. */
  stop(): never;
}

export type MemoryHandler = (call: MemoryCall) => unknown;

/** These outlive a runner. `streams` holds each finished call's outcome by its step, as the raw streams do on disk. */
export interface Agents {
  handler: MemoryHandler;
  calls: MemoryCall[];
  streams: Map<string, object>;
}

const TOKENS = { input: 100, output: 20, cacheRead: 0, cacheWrite: 0 };

/** Serves agent steps with the runner's own choice of model, prompt and guard. Each finished call costs a cent. */
export function agentsOn(disk: Disk, agents: Agents, context) {
  const { state, journal, halt } = context;
  const limit = pLimit(state.settings.limits.maxParallel);

  async function play(key: string, asked: AgentCall) {
    const { role, subject, name, log, member, escalate, access, toolBudget } = asked;
    const { skill, model: modelFlag, target } = state.spec;
    const attempt = attemptOfCall(state, asked);
    const { agent, model } = chooseAgent(state.settings, { role, skill, member, escalate, modelFlag, attempt });
    const cwd = asked.worktree?.dir ?? '/memory/borrowed';
    const worktree = disk.worktrees.get(cwd) ?? { files: disk.repo.files(asked.commit ?? target) };
    const abilities = abilitiesOf(asked, state.settings.permissions, state.settings);
    const { resume, prompt } = openingOf(state, key, asked, { folder: { dir: cwd }, earlier: state.calls, abilities });
    const conversation = resume ?? `conversation-${agents.calls.length + 1}`;
    journal.append({ type: 'agent.started', key, role, subject, attempt, name, log, agent, model, conversation, cwd });

    const denials = [];
    const call: MemoryCall = {
      ...{ role, subject, prompt, access, toolBudget, cwd, agent, model, attempt, conversation },
      resumed: resume !== undefined,
      finished: false,
      signal: halt.stopSignal,
      files: () => worktree.files,
      read: async (path) => worktree.files[path] ?? call.fail({ message: `There is no file ${path}.` }),
      async write(path, text) {
        const verdict = createGuard(rulesFor(context, asked, cwd, []))({ kind: 'write', tool: 'Write', paths: [path] });
        if (verdict.allow) call.change(path, text);
        else denials.push({ tool: 'Write', detail: path, reason: verdict.reason });
        return verdict.allow;
      },
      change(path, text) {
        halt.stopSignal.throwIfAborted();
        worktree.files = withFile(worktree.files, path, text);
      },
      fail({ kind = 'error', message = kind }) {
        throw Object.assign(new Error(message), { kind });
      },
      stop: () => call.fail({ kind: 'stopped', message: 'interrupted by user' }),
    };
    agents.calls.push(call);
    const outcome = { text: '', conversation, denials, outOfTools: false };
    try {
      const reply = await Promise.race([agents.handler(call), once(halt.stopSignal, 'abort')]);
      Object.assign(outcome, typeof reply === 'string' ? { text: reply } : { reply });
    } catch (error) {
      // Anything else, such as a failed assertion in the handler, fails the test.
      if (!error.kind) throw error;
      Object.assign(outcome, { failure: { kind: error.kind, message: error.message } });
    }
    halt.stopSignal.throwIfAborted();
    call.finished = true;
    agents.streams.set(key, outcome);
  }

  return (key: string, asked: AgentCall) =>
    limit(async () => {
      if (!agents.streams.has(key)) {
        halt.check();
        checkBudget(context);
        await play(key, asked);
      }
      const outcome = agents.streams.get(key);
      const { failure, denials } = outcome;
      const call = state.calls.findLastIndex((started) => started.key === key);
      const spent = { costUsd: failure ? 0 : 0.01, tokens: TOKENS, turns: 1 };
      journal.append({ type: 'agent.ended', call, ...spent, resumable: true, failure, denials, outcome });
    });
}
