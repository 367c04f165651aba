import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Block, type MockApi, type Model, type ModelRequest, type Step, startMockApi } from './mock-api';

export const REAL_CLAUDE = fileURLToPath(new URL('../tools/node_modules/.bin/claude', import.meta.url));

/** A whole environment, to be given with nothing inherited, under which the CLI addresses only the mock. */
export function cleanEnv(url: string, home: string): Record<string, string> {
  const temp = join(home, 'tmp');
  mkdirSync(temp, { recursive: true });
  return {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: temp,
    CLAUDE_CODE_TMPDIR: temp,
    CLAUDE_CONFIG_DIR: join(home, '.claude'),
    ANTHROPIC_API_KEY: 'dummy-key-for-the-mock',
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
  };
}

export interface RealClaude extends MockApi {
  command: string;
  env: Record<string, string>;
  home: string;
}

/** The real CLI, with a home of its own and a mock API behind it. */
export async function startRealClaude(model: Model): Promise<RealClaude> {
  const api = await startMockApi(model);
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'muster-claude-')));
  return {
    ...api,
    command: REAL_CLAUDE,
    env: cleanEnv(api.url, home),
    home,
    async close() {
      await api.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Where a conversation stands since the prompt that a route matched. */
export interface Turn {
  prompt: string;
  /** What the tools have answered since. */
  results: string[];
  request: ModelRequest;
}

export interface Route {
  /** Looked for in each prompt, the latest first. */
  when: string | RegExp;
  /** One for each reply of the model since that prompt. The last one repeats. */
  steps: (Step | ((turn: Turn) => Step | Promise<Step>))[];
}

/**
 * A model that plays several roles at once. It keeps no count of its own, so a route serves any number of agents, and a
 * continued conversation starts on the route of its new prompt.
 */
export function routes(...list: Route[]): Model {
  return (request) => {
    for (const [index, message] of [...request.messages.entries()].reverse()) {
      if (message.role !== 'user') continue;
      for (const prompt of promptsIn(message.content).reverse()) {
        const route = list.find(({ when }) => (typeof when === 'string' ? prompt.includes(when) : when.test(prompt)));
        if (!route) continue;
        const since = request.messages.slice(index + 1);
        const replies = since.filter(({ role }) => role === 'assistant').length;
        const step = route.steps[Math.min(replies, route.steps.length - 1)] ?? {};
        const results = since.flatMap(({ content }) => blocksOf(content).filter(({ type }) => type === 'tool_result'));
        return typeof step === 'function' ? step({ prompt, results: results.map(resultText), request }) : step;
      }
    }
    throw new Error(`no route for ${JSON.stringify(request.messages.at(-1)).slice(-300)}`);
  };
}

/** A model with one role. */
export function steps(...list: Route['steps']): Model {
  return (request) => {
    const first = request.messages.find(({ role }) => role === 'user');
    return routes({ when: promptsIn(first?.content ?? '').at(-1) ?? '', steps: list })(request);
  };
}

/** Paths may be relative to the agent's folder. The CLI overwrites a file only after the agent has read it. */
export const read = (path: string): Step => ({ tool: 'Read', input: { file_path: path } });
export const write = (path: string, content: string): Step => ({ tool: 'Write', input: { file_path: path, content } });
export const bash = (command: string): Step => ({ tool: 'Bash', input: { command } });
export const reply = (input: object): Step => ({ tool: 'StructuredOutput', input });

function blocksOf(content: string | Block[]): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Without the context that the CLI adds, which may quote file names and commit subjects. */
function promptsIn(content: string | Block[]) {
  return blocksOf(content).flatMap(({ text }) => (text && !text.startsWith('<system-reminder>') ? [text] : []));
}

function resultText({ content = '' }: Block) {
  return blocksOf(content)
    .map(({ text }) => text ?? '')
    .join('\n');
}
