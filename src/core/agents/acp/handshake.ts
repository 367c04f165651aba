import type { InitializeResponse } from '@agentclientprotocol/sdk';
import { InputError, messageOf } from '../../problem';
import { BoundedOutput } from '../../processes/bounded-output';
import { startChild, within } from '../../processes/child';
import type { AgentDefinition } from '../../settings/settings';
import { parseObject } from '../json';
import { LineSplitter } from '../lines';
import { connect } from './connection';

/** This leaves time for a command such as `npx` to fetch the agent first. */
const HANDSHAKE_MS = 60_000;

/** Starts an agent only to learn what it can do. No conversation begins, so this costs nothing. */
export async function handshake(
  { command, args, env: own }: AgentDefinition,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<InitializeResponse> {
  const connection = await connect((message) => child.process.stdin?.write(`${JSON.stringify(message)}\n`));
  const child = startChild({ command, args, cwd, env: { ...env, ...own }, mark: 'probe' }, 'pipe');
  const splitter = new LineSplitter();
  const said = new BoundedOutput();
  child.process.stdin?.on('error', () => {});
  child.process.stderr?.on('data', (chunk) => said.add(chunk));
  child.process.stdout?.on('data', (chunk) => {
    said.add(chunk);
    for (const line of splitter.push(chunk)) connection.receive(parseObject(line) ?? {});
  });

  const outcome = Promise.race([
    connection.initialize().catch(messageOf),
    child.exited.then(({ code, error }) => error ?? `It exited with code ${code}.`),
  ]);
  const answer = (await within(HANDSHAKE_MS, outcome))
    ? await outcome
    : `It was silent for ${HANDSHAKE_MS / 1000} seconds.`;
  connection.close();
  await child.end();
  if (typeof answer !== 'string') return answer;
  throw new InputError(
    `"${[command, ...args].join(' ')}" did not answer as an ACP agent. ${answer} Check its command and args under ` +
      `"agents" in .formation/config.yaml: many agents need an argument such as "acp".\n${said.text()}`.trimEnd(),
  );
}
