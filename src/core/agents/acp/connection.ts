import type { AnyMessage, ClientApp, ClientContext, InitializeResponse } from '@agentclientprotocol/sdk';
import type { Json } from '../json';

export interface Connection {
  agent: ClientContext;
  /** Agrees on the protocol. Throws for an agent that speaks another version. */
  initialize(): Promise<InitializeResponse>;
  /** Hands the connection a message that the agent printed. */
  receive(message: Json): void;
  /** Fails every request that is still open. */
  close(): void;
}

/** Makes a client that exchanges parsed messages. The caller runs the process, and reads and records its output. */
export async function connect(
  send: (message: object) => void,
  handle: (client: ClientApp, refusal: (reason: string) => Error) => ClientApp = (client) => client,
): Promise<Connection> {
  // The SDK builds its schemas as it loads. A run that uses only Claude Code should not wait for that.
  const { client, PROTOCOL_VERSION, RequestError } = await import('@agentclientprotocol/sdk');
  let inbox: ReadableStreamDefaultController<AnyMessage> | undefined;
  const refusal = (reason: string): Error => RequestError.invalidParams(undefined, reason);
  const connection = handle(client({ name: 'muster' }), refusal).connect({
    writable: new WritableStream({ write: send }),
    readable: new ReadableStream({
      start(controller) {
        inbox = controller;
      },
    }),
  });
  return {
    agent: connection.agent,
    async initialize() {
      const response = await connection.agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: { fs: { writeTextFile: true } },
      });
      if (response.protocolVersion === PROTOCOL_VERSION) return response;
      throw new Error(`The agent speaks version ${response.protocolVersion} of ACP, and Muster ${PROTOCOL_VERSION}.`);
    },
    receive(message) {
      if (message.jsonrpc === '2.0' && !connection.signal.aborted) inbox?.enqueue(message as AnyMessage);
    },
    close: () => connection.close(),
  };
}

/** Returns the method that continues a conversation. `session/load` also replays it, so it is the second choice. */
export function resumeMethod({ agentCapabilities }: InitializeResponse): 'session/resume' | 'session/load' | undefined {
  if (agentCapabilities?.sessionCapabilities?.resume) return 'session/resume';
  return agentCapabilities?.loadSession ? 'session/load' : undefined;
}
