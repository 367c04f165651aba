import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { type Json, objectOf, parseObject, textOf } from '../core/agents/json';
import { LineSplitter } from '../core/agents/lines';
import { messageOf } from '../core/problem';

/** A scripted agent answers `--version` with this. */
export const SCRIPTED_VERSION = 'scripted agent';

const DEFAULT_USD = 0.01;

interface ScriptedFailure {
  /** This is the CLI's name for the error, such as `rate_limit`, `authentication_failed` or `billing_error`. */
  error?: string;
  status?: number;
  message?: string;
  /** The usage limit ends at this time, in milliseconds since 1970. */
  resetsAt?: number;
}

/** One call of the agent. Once its process is stopped or cut off, `write`, `shell`, `read` and `nextMessage` throw. */
export interface ScriptedCall {
  role: string;
  subject: string;
  run: string;
  cwd: string;
  prompt: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  model: string | undefined;
  resumed: boolean;
  conversation: string;
  /** This is true once the handler's result has been sent. The result of an interruption does not count. */
  finished: boolean;
  /** This fires when the call is interrupted, or its input ends. */
  signal: AbortSignal;
  say(text: string): void;
  read(path: string): Promise<string>;
  /** Returns false if the write was refused. */
  write(path: string, content: string): Promise<boolean>;
  /** For a refused command, `output` is the reason. */
  shell(command: string): Promise<{ allowed: boolean; output: string }>;
  /** Waits for the next message that a person sends. */
  nextMessage(): Promise<string>;
  /** Adds to this call's cost. A call that never uses this costs $0.01, or nothing if it fails. */
  spend(usd: number): void;
  /** Ends the call as the CLI does on an API error. */
  fail(failure: ScriptedFailure): never;
  emit(event: object): void;
}

/** A string is the agent's last words, and an object its structured reply. */
type ScriptedHandler = (call: ScriptedCall) => Promise<string | object> | string | object;

interface ScriptedProcess {
  input: Readable;
  output: Writable;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  /** This holds each conversation's cost so far. Without it, a continued conversation starts from zero. */
  totals?: { get(conversation: string): number | undefined; set(conversation: string, usd: number): unknown };
}

/** Plays the agent's side of Claude Code's stream protocol. It settles when the input and the handler have ended. */
export function runScriptedSession(process: ScriptedProcess, handler: ScriptedHandler): Promise<void> {
  return new Session(process, handler).done;
}

class ApiError extends Error {
  constructor(readonly failure: ScriptedFailure) {
    super(failure.message ?? `API Error: ${failure.status ?? failure.error ?? 'unknown'}`);
  }
}

class Session {
  readonly done: Promise<void>;
  private readonly conversation: string;
  private readonly over = new AbortController();
  /** The key is a request id, or `message` for a handler that waits for a person. */
  private readonly waiting = new Map<string, { resolve(value: Json): void; reject(error: Error): void }>();
  private readonly messages: string[] = [];
  private turn: Promise<void> | undefined;
  private usd: number | undefined;
  private serial = 0;

  constructor(
    private readonly process: ScriptedProcess,
    private readonly handler: ScriptedHandler,
  ) {
    this.conversation = this.flag('--resume') ?? this.flag('--session-id') ?? randomUUID();
    const splitter = new LineSplitter();
    process.input.on('data', (chunk: Buffer) => {
      for (const line of splitter.push(chunk)) this.onMessage(parseObject(line) ?? {});
    });
    process.output.on('error', () => this.cutOff());
    this.done = new Promise((ended) => {
      for (const event of ['end', 'close', 'error']) process.input.on(event, ended);
    }).then(() => {
      this.cutOff();
      return this.turn;
    });
    process.input.resume();
  }

  private flag(name: string): string | undefined {
    const at = this.process.args.indexOf(name);
    return at < 0 ? undefined : this.process.args[at + 1];
  }

  private emit(event: object): void {
    if (this.over.signal.aborted) return;
    this.process.output.write(`${JSON.stringify({ session_id: this.conversation, ...event })}\n`);
  }

  private cutOff(): void {
    this.over.abort();
    for (const { reject } of this.waiting.values()) reject(this.over.signal.reason);
    this.waiting.clear();
  }

  private await(id: string): Promise<Json> {
    return new Promise((resolve, reject) => {
      this.over.signal.throwIfAborted();
      this.waiting.set(id, { resolve, reject });
    });
  }

  private deliver(id: string, value: Json): void {
    this.waiting.get(id)?.resolve(value);
    this.waiting.delete(id);
  }

  private onMessage(message: Json): void {
    if (message.type === 'control_response') {
      const response = objectOf(message.response);
      this.deliver(textOf(response.request_id), objectOf(response.response));
    } else if (message.type === 'control_request') {
      this.emit({
        type: 'control_response',
        response: { subtype: 'success', request_id: message.request_id, response: {} },
      });
      if (objectOf(message.request).subtype !== 'interrupt') return;
      this.end({ subtype: 'error_during_execution', is_error: true, terminal_reason: 'aborted_tools' }, DEFAULT_USD);
    } else if (message.type === 'user') {
      const text = textOf(objectOf(message.message).content);
      if (this.turn) this.messages.push(text);
      this.turn ??= this.play(text);
      this.deliver('message', {});
    }
  }

  private async play(prompt: string): Promise<void> {
    const call = this.callFor(prompt);
    this.emit({ type: 'system', subtype: 'init', cwd: call.cwd, model: call.model ?? 'scripted' });
    try {
      const reply = await this.handler(call);
      if (typeof reply === 'string') call.say(reply);
      const answer =
        typeof reply === 'string' ? { result: reply } : { result: JSON.stringify(reply), structured_output: reply };
      call.finished = this.end({ subtype: 'success', is_error: false, ...answer }, DEFAULT_USD);
    } catch (thrown) {
      const { error = 'unknown', status, resetsAt } = thrown instanceof ApiError ? thrown.failure : {};
      if (resetsAt)
        this.emit({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: resetsAt / 1000 } });
      this.assistant({ type: 'text', text: messageOf(thrown) }, { error });
      call.finished = this.end(
        { subtype: 'success', is_error: true, api_error_status: status, result: messageOf(thrown) },
        0,
      );
    }
  }

  /** Sends the result, unless the call is over already. */
  private end(fields: object, defaultUsd: number): boolean {
    if (this.over.signal.aborted) return false;
    const { totals } = this.process;
    const total = (totals?.get(this.conversation) ?? 0) + (this.usd ?? defaultUsd);
    totals?.set(this.conversation, total);
    const usage = { input_tokens: 100, output_tokens: 20 };
    this.emit({ type: 'result', total_cost_usd: total, num_turns: 1, usage, permission_denials: [], ...fields });
    this.cutOff();
    return true;
  }

  private assistant(block: object, fields: object = {}): void {
    const message = { id: `msg_${++this.serial}`, role: 'assistant', content: [block] };
    this.emit({ type: 'assistant', message, parent_tool_use_id: null, ...fields });
  }

  private request(request: object): Promise<Json> {
    const id = `request_${++this.serial}`;
    this.emit({ type: 'control_request', request_id: id, request });
    return this.await(id);
  }

  private async use(
    name: string,
    input: object,
    act: () => Promise<string> | string,
  ): Promise<{ allowed: boolean; output: string }> {
    const id = `toolu_${++this.serial}`;
    this.assistant({ type: 'tool_use', id, name, input });
    const tool = { tool_name: name, tool_use_id: id };
    const hook = await this.request({
      subtype: 'hook_callback',
      callback_id: 'guard',
      input: { ...tool, tool_input: input },
    });
    const { permissionDecision, permissionDecisionReason } = objectOf(hook.hookSpecificOutput);
    const { behavior, message } =
      permissionDecision || name === 'Read'
        ? { behavior: permissionDecision ?? 'allow', message: permissionDecisionReason }
        : await this.request({ subtype: 'can_use_tool', ...tool, input });
    this.over.signal.throwIfAborted();
    const allowed = behavior === 'allow';
    const output = allowed ? await act() : textOf(message);
    const content = [{ type: 'tool_result', tool_use_id: id, content: output, is_error: !allowed }];
    this.emit({ type: 'user', message: { role: 'user', content }, parent_tool_use_id: null });
    return { allowed, output };
  }

  private callFor(prompt: string): ScriptedCall {
    const { args, env, cwd } = this.process;
    const { signal } = this.over;
    return {
      role: env.MUSTER_ROLE ?? '',
      subject: env.MUSTER_SUBJECT ?? '',
      run: env.MUSTER_RUN ?? '',
      cwd,
      prompt,
      args,
      env,
      model: this.flag('--model'),
      resumed: args.includes('--resume'),
      conversation: this.conversation,
      finished: false,
      signal,
      say: (text) => this.assistant({ type: 'text', text }),
      emit: (event) => this.emit(event),
      read: async (path) => {
        const file = resolve(cwd, path);
        return (await this.use('Read', { file_path: file }, () => readFileSync(file, 'utf8'))).output;
      },
      write: async (path, content) => {
        const file = resolve(cwd, path);
        const { allowed } = await this.use('Write', { file_path: file, content }, () => {
          mkdirSync(dirname(file), { recursive: true });
          writeFileSync(file, content);
          return 'Written.';
        });
        return allowed;
      },
      shell: (command) => this.use('Bash', { command }, () => outputOf(command, { cwd, env, signal })),
      nextMessage: async () => {
        while (this.messages.length === 0) await this.await('message');
        return this.messages.shift() ?? '';
      },
      spend: (usd) => {
        this.usd = (this.usd ?? 0) + usd;
      },
      fail: (failure) => {
        throw new ApiError(failure);
      },
    };
  }
}

function outputOf(
  command: string,
  options: { cwd: string; env: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<string> {
  return new Promise((done, fail) => {
    const child = spawn(command, { ...options, shell: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const chunks: Buffer[] = [];
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => chunks.push(chunk));
    child.on('error', fail).on('close', () => done(Buffer.concat(chunks).toString()));
  });
}
