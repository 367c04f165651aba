import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type Json, objectOf, objectsOf, textOf } from '../../src/core/agents/json';
import type { MockApi, Model, ModelRequest, Step } from '../support/mock-api';

type Message = ModelRequest['messages'][number];

/** One vendor's API. Its requests are put in the form of the Messages API, so that one `Model` serves them all. */
interface Dialect {
  path: RegExp;
  read(body: Json, path: string): ModelRequest;
  /** Returns the events of a streamed reply. */
  answer(step: Step, id: string): Json[];
}

const said = (role: string, texts: unknown[]): Message => ({
  role,
  content: texts.map((text) => ({ type: 'text', text: textOf(text) })),
});
const toolResult = (result: unknown): Message => ({
  role: 'user',
  content: [{ type: 'tool_result', content: typeof result === 'string' ? result : JSON.stringify(result) }],
});
const textsOf = (content: unknown) =>
  Array.isArray(content) ? objectsOf(content).map(({ text }) => text) : [content ?? ''];
const named = (tools: Json[]) => tools.map(({ name, type }) => ({ name: textOf(name ?? type) }));

const CHAT_COMPLETIONS: Dialect = {
  path: /\/chat\/completions$/,
  read: ({ model, tools, messages }) => ({
    model: textOf(model),
    tools: named(objectsOf(tools).map((tool) => objectOf(tool.function))),
    messages: objectsOf(messages).map(({ role, content }) =>
      role === 'tool' ? toolResult(textsOf(content).join('\n')) : said(textOf(role), textsOf(content)),
    ),
  }),
  answer({ text, tool, input }, id) {
    const chunk = (delta: Json, finish_reason: string | null = null) => ({
      id,
      object: 'chat.completion.chunk',
      choices: [{ index: 0, delta, finish_reason }],
    });
    const call = { index: 0, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } };
    return [
      chunk({ role: 'assistant', content: text ?? '' }),
      ...(tool ? [chunk({ tool_calls: [call] })] : []),
      {
        ...chunk({}, tool ? 'tool_calls' : 'stop'),
        usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
      },
    ];
  },
};

const RESPONSES: Dialect = {
  path: /\/responses$/,
  read: ({ model, tools, input }) => ({
    model: textOf(model),
    tools: named([tools, ...objectsOf(input).map((item) => item.tools)].flatMap(objectsOf)),
    messages: objectsOf(input).flatMap(({ type, role, content, output }) => {
      if (textOf(type).endsWith('_output')) return [toolResult(output)];
      if (textOf(type).endsWith('_call')) return [said('assistant', [])];
      return content ? [said(textOf(role), textsOf(content))] : [];
    }),
  }),
  answer({ text, tool, input }, id) {
    const patch = objectOf(input).patch;
    const item = !tool
      ? { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] }
      : patch
        ? { type: 'custom_tool_call', id, call_id: id, name: tool, input: patch }
        : { type: 'function_call', id, call_id: id, name: tool, arguments: JSON.stringify(input) };
    const streamed = [
      { type: 'response.output_item.added', item: { ...item, content: [] } },
      { type: 'response.output_text.delta', item_id: id, delta: text },
    ];
    return [
      { type: 'response.created', response: { id } },
      ...(tool ? [] : streamed),
      { type: 'response.output_item.done', item },
      {
        type: 'response.completed',
        response: { id, usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } },
      },
    ];
  },
};

const GEMINI: Dialect = {
  path: /:(streamG|g)enerateContent$/,
  read: ({ tools, contents }, path) => ({
    model: /models\/(.*):/.exec(path)?.[1] ?? '',
    tools: named(objectsOf(tools).flatMap((tool) => objectsOf(tool.functionDeclarations))),
    messages: objectsOf(contents).flatMap(({ role, parts }) =>
      role === 'model'
        ? [said('assistant', textsOf(parts))]
        : objectsOf(parts).map(({ text, functionResponse }) =>
            functionResponse ? toolResult(objectOf(functionResponse).response) : said('user', [text]),
          ),
    ),
  }),
  answer: ({ text, tool, input }) => [
    {
      candidates: [
        {
          content: {
            role: 'model',
            parts: [...(text ? [{ text }] : []), ...(tool ? [{ functionCall: { name: tool, args: input } }] : [])],
          },
          finishReason: 'STOP',
        },
      ],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 },
    },
  ],
};

export interface MockVendors extends MockApi {
  /** The mock is also the agent's proxy. It passes nothing on, and lists here each other host that was asked for. */
  strangers: string[];
}

/** OpenAI's two APIs and Gemini's, on loopback. */
export async function startMockVendors(model: Model): Promise<MockVendors> {
  const requests: ModelRequest[] = [];
  const strangers: string[] = [];
  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const body = await buffer(incoming);
    const { pathname, hostname } = new URL(incoming.url ?? '', 'http://127.0.0.1');
    if (hostname !== '127.0.0.1') strangers.push(hostname);
    const dialect = [CHAT_COMPLETIONS, RESPONSES, GEMINI].find(({ path }) => path.test(pathname));
    if (!dialect || incoming.method !== 'POST') return sendError(response, { status: 404, message: 'Not found' });
    const request = dialect.read(JSON.parse(body.toString()), pathname);
    const id = `mock_${requests.push(request)}`;
    const step = await model(request);
    if (step.status) return sendError(response, step);
    const events = dialect.answer(step, id).map((event) => JSON.stringify(event));
    if (pathname.endsWith(':generateContent')) return response.end(events[0]);
    if (dialect === CHAT_COMPLETIONS) events.push('[DONE]');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `data: ${event}\n\n`).join(''));
  }
  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => sendError(response, { status: 400, message: `mock: ${error.message}` })),
  );
  server.on('connect', ({ url = '' }, socket) => {
    strangers.push(url);
    socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  // Codex tries a WebSocket first, and at this answer goes straight on to HTTP.
  server.on('upgrade', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 426 Upgrade Required\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    strangers,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

function sendError(response: ServerResponse, { status = 500, type, message, headers }: Step) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { code: status, type, message } }));
}
