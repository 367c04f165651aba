import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Block {
  type: string;
  text?: string;
  content?: string | Block[];
  is_error?: boolean;
  cache_control?: object;
}

/** The body of a request to the Messages API. */
export interface ModelRequest {
  model: string;
  stream?: boolean;
  system?: Block[];
  tools?: { name: string }[];
  messages: { role: string; content: string | Block[] }[];
}

/** A reply of the model, or with `status` an error of the API. */
export interface Step {
  text?: string;
  tool?: string;
  input?: object;
  /** Parallel tool calls. */
  tools?: { tool: string; input: object }[];
  usage?: Record<string, number>;
  /** Ends the reply for another reason, such as `max_tokens`. */
  stop?: string;
  status?: number;
  type?: string;
  message?: string;
  headers?: Record<string, string>;
  /** Cuts the connection in the middle of the reply. */
  drop?: boolean;
  /** Sends the text a letter at a time, over this long. */
  streamMs?: number;
}

export type Model = (request: ModelRequest) => Step | Promise<Step>;

export interface MockApi {
  url: string;
  requests: ModelRequest[];
  close(): Promise<void>;
}

/** The Anthropic Messages API on loopback, for driving real agent programs with no account. */
export async function startMockApi(model: Model): Promise<MockApi> {
  const requests: ModelRequest[] = [];
  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const body = await buffer(incoming);
    const path = incoming.url?.split('?')[0];
    if (path === '/v1/messages/count_tokens') return sendJson(response, 200, { input_tokens: body.length >> 2 });
    if (path !== '/v1/messages') return sendError(response, { status: 404, type: 'not_found_error' });
    const request: ModelRequest = JSON.parse(body.toString());
    requests.push(request);
    const step = await model(request);
    if (step.status) return sendError(response, step);
    const message = messageOf(step, request.model);
    if (request.stream) return sendStream(response, message, step);
    return step.drop ? response.destroy() : sendJson(response, 200, message);
  }
  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) =>
      sendError(response, { status: 400, type: 'invalid_request_error', message: `mock: ${error.message}` }),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

let serial = 0;

function messageOf(step: Step, model: string) {
  const calls = step.tools ?? (step.tool ? [{ tool: step.tool, input: step.input ?? {} }] : []);
  return {
    id: `msg_${++serial}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(step.text ? [{ type: 'text', text: step.text }] : []),
      ...calls.map(({ tool, input }) => ({ type: 'tool_use', id: `toolu_${++serial}`, name: tool, input })),
    ],
    stop_reason: step.stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: {
      input_tokens: 100,
      output_tokens: 20,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      ...step.usage,
    },
  };
}

async function sendStream(response: ServerResponse, message: ReturnType<typeof messageOf>, step: Step) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { ...message.usage, output_tokens: 1 };
  emit('message_start', { message: { ...message, content: [], stop_reason: null, usage } });
  for (const [index, block] of message.content.entries()) {
    const [empty, delta] =
      'text' in block
        ? [{ text: '' }, { type: 'text_delta', text: block.text }]
        : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    emit('content_block_start', { index, content_block: { ...block, ...empty } });
    const letters = step.streamMs && delta.text ? [...delta.text] : [];
    for (const text of letters) {
      emit('content_block_delta', { index, delta: { ...delta, text } });
      await sleep((step.streamMs ?? 0) / letters.length);
    }
    if (letters.length === 0) emit('content_block_delta', { index, delta });
    if (step.drop) return void response.write('\n', () => response.destroy());
    emit('content_block_stop', { index });
  }
  const delta = { stop_reason: message.stop_reason, stop_sequence: null };
  emit('message_delta', { delta, usage: { output_tokens: message.usage.output_tokens } });
  emit('message_stop');
  response.end();
}

function sendError(response: ServerResponse, { status = 500, type = 'api_error', message = type, headers }: Step) {
  sendJson(response, status, { type: 'error', error: { type, message } }, headers);
}

function sendJson(response: ServerResponse, status: number, value: object, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}
