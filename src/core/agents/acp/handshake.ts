import type { InitializeResponse } from '@agentclientprotocol/sdk';
import { InputError, messageOf } from '../../problem';
import { BoundedOutput } from '../../processes/bounded-output';
import { startChild, within } from '../../processes/child';
import { installCommand, recipeFollowed, recipeOf } from '../../settings/recipes';
import type { AgentDefinition } from '../../settings/settings';
import type { AgentRequest } from '../driver';
import { parseObject } from '../json';
import { LineSplitter } from '../lines';
import { type Connection, connect } from './connection';
import { failureOf } from './failures';
import { launchFor } from './launch';

/** This leaves time for a command such as `npx` to fetch the agent first. */
const HANDSHAKE_MS = 60_000;

type Place = Pick<AgentRequest, 'cwd' | 'env' | 'sandbox'>;

/** Starts an agent only to learn what it can do. No conversation begins, so this costs nothing. */
export function handshake(agent: AgentDefinition, place: Place): Promise<InitializeResponse> {
  const recipe = recipeFollowed(agent);
  const advice = recipe
    ? `It may be too old: run "${installCommand(recipe)}".`
    : 'Check its command and args under "agents" in .formation/config.yaml: many agents need an argument such as "acp".';
  return briefly(agent, place, advice, (connection) => connection.initialize());
}

/** Opens a session and sends no prompt, which costs nothing. Returns the agent's refusal if it is not signed in. */
export function signInRefusal(agent: AgentDefinition, place: Place): Promise<string | undefined> {
  // Gemini CLI answers a login that has lapsed by waiting for a browser.
  const advice = [
    `It may be waiting for you to sign in: ${recipeOf(agent)?.signIn ?? 'run it by itself to see'}.`,
    ...(place.sandbox ? ['Or it may need sandbox.hosts, sandbox.writable, sandbox.sockets or sandbox.outside.'] : []),
  ].join(' ');
  return briefly(agent, place, advice, async (connection) => {
    const initialized = await connection.initialize();
    const failure = await connection.agent.request('session/new', { cwd: place.cwd, mcpServers: [] }).then(
      () => undefined,
      (error) => failureOf(error, agent, initialized),
    );
    return failure?.kind === 'sign-in' ? failure.message : undefined;
  });
}

/** Runs an agent for one exchange. Throws an `InputError` if it does not answer. */
async function briefly<T>(
  agent: AgentDefinition,
  place: Place,
  advice: string,
  exchange: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await connect((message) => child.process.stdin?.write(`${JSON.stringify(message)}\n`));
  const { through = [], env } = launchFor({ ...place, program: { ...agent, version: '' } });
  const [command = '', ...args] = [...through, agent.command, ...agent.args];
  const child = startChild(
    { command, args, cwd: place.cwd, env: { ...place.env, ...agent.env, ...env }, mark: 'probe' },
    'pipe',
  );
  const splitter = new LineSplitter();
  const said = new BoundedOutput();
  child.process.stdin?.on('error', () => {});
  child.process.stderr?.on('data', (chunk) => said.add(chunk));
  child.process.stdout?.on('data', (chunk) => {
    said.add(chunk);
    for (const line of splitter.push(chunk)) connection.receive(parseObject(line) ?? {});
  });

  const outcome = Promise.race([
    exchange(connection).then((value) => ({ value }), messageOf),
    child.exited.then(({ code, error }) => error ?? `It exited with code ${code}.`),
  ]);
  const answer = (await within(HANDSHAKE_MS, outcome))
    ? await outcome
    : `It was silent for ${HANDSHAKE_MS / 1000} seconds.`;
  connection.close();
  await child.end();
  if (typeof answer !== 'string') return answer.value;
  const line = [agent.command, ...agent.args].join(' ');
  throw new InputError(`"${line}" did not answer as an ACP agent. ${answer} ${advice}\n${said.text()}`.trimEnd());
}
