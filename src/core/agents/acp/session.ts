import { createHash } from 'node:crypto';
import type { InitializeResponse, NewSessionRequest, SessionConfigOption } from '@agentclientprotocol/sdk';
import type { AgentRequest } from '../driver';
import { type Connection, resumeMethod } from './connection';

export interface Session {
  id: string;
  /** Names the session outside the driver. It joins the id and a digest of the session's folder. */
  conversation: string;
  options: SessionConfigOption[];
}

/** Begins a conversation, or continues the one that the request names. */
export async function openSession(
  { agent }: Connection,
  initialized: InitializeResponse,
  request: AgentRequest,
): Promise<Session> {
  const params: NewSessionRequest = { cwd: request.cwd, mcpServers: [] };
  const folder = `@${createHash('sha256').update(request.cwd).digest('hex').slice(0, 8)}`;
  if (request.resume === undefined) {
    const { sessionId, configOptions } = await agent.request('session/new', params);
    return { id: sessionId, conversation: sessionId + folder, options: configOptions ?? [] };
  }
  const method = resumeMethod(initialized);
  if (!method) throw new Error('This agent cannot continue a conversation.');
  // opencode accepts another folder, and then goes on in the old one.
  if (!request.resume.endsWith(folder)) throw new Error('This conversation was begun in another folder.');
  const id = request.resume.slice(0, -folder.length);
  const response = await agent.request(method, { ...params, sessionId: id });
  return { id, conversation: request.resume, options: response?.configOptions ?? [] };
}

/** Selects `wanted` if the agent offers it, by id, by name or without its provider. Returns the model in use. */
export async function selectModel(
  { agent }: Connection,
  session: Session,
  wanted: string | undefined,
): Promise<{ model?: string; offered: boolean }> {
  const option = session.options.find(({ category }) => category === 'model');
  if (option?.type !== 'select') return { offered: wanted === undefined };
  if (wanted === undefined) return { model: option.currentValue, offered: true };
  const models = option.options.flatMap((entry) => ('options' in entry ? entry.options : [entry]));
  const { value } =
    models.find(({ value }) => value === wanted) ??
    models.find(({ value, name }) => name === wanted || value.endsWith(`/${wanted}`)) ??
    {};
  if (value === undefined) return { model: option.currentValue, offered: false };
  await agent.request('session/set_config_option', { sessionId: session.id, configId: option.id, value });
  return { model: value, offered: true };
}
