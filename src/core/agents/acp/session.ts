import { createHash } from 'node:crypto';
import type { InitializeResponse, NewSessionRequest, SessionConfigOption } from '@agentclientprotocol/sdk';
import { oneLine } from '../../wording';
import type { AgentRequest } from '../driver';
import { objectOf, objectsOf, textOf } from '../json';
import { type Connection, resumeMethod } from './connection';

export interface Session {
  id: string;
  /** Names the session outside the driver. It joins the id and a digest of the session's folder. */
  conversation: string;
  /** This is unset if the agent offers no choice of model. */
  models?: Models;
}

interface Models {
  current: string;
  offered: { value: string; name: string }[];
  /** The session's option of this id chooses the model. Without one, `session/set_model` does. */
  option?: string;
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
    const response = await agent.request('session/new', params);
    return { id: response.sessionId, conversation: response.sessionId + folder, models: modelsIn(response) };
  }
  const method = resumeMethod(initialized);
  if (!method) throw new Error('This agent cannot continue a conversation.');
  // opencode accepts another folder, and then goes on in the old one.
  if (!request.resume.endsWith(folder)) throw new Error('This conversation was begun in another folder.');
  const id = request.resume.slice(0, -folder.length);
  const response = await agent.request(method, { ...params, sessionId: id });
  return { id, conversation: request.resume, models: modelsIn(response) };
}

function modelsIn(response: { configOptions?: SessionConfigOption[] | null } | null): Models | undefined {
  const option = response?.configOptions?.find(({ category }) => category === 'model');
  if (option?.type === 'select') {
    const offered = option.options.flatMap((entry) => ('options' in entry ? entry.options : [entry]));
    return { current: option.currentValue, offered, option: option.id };
  }
  // Gemini CLI lists its models as an earlier draft of the protocol did.
  const { currentModelId, availableModels } = objectOf(objectOf(response).models);
  const offered = objectsOf(availableModels).map(({ modelId, name }) => ({
    value: textOf(modelId),
    name: textOf(name),
  }));
  return offered.length > 0 ? { current: textOf(currentModelId), offered } : undefined;
}

/** Selects `wanted` by id, by name or without its provider. Returns the model in use, and why if it is another. */
export async function selectModel(
  { agent }: Connection,
  { id: sessionId, models }: Session,
  wanted: string | undefined,
): Promise<{ model?: string; notice?: string }> {
  if (wanted === undefined) return { model: models?.current };
  const { current, offered = [], option } = models ?? {};
  const { value } =
    offered.find(({ value }) => value === wanted) ??
    offered.find(({ value, name }) => name === wanted || value.endsWith(`/${wanted}`)) ??
    {};
  if (value === undefined) {
    const names = oneLine(offered.map(({ value }) => value).join(', '), 600);
    const notice = `This agent does not offer the model "${wanted}", so it uses its own choice.`;
    return { model: current, notice: names ? `${notice} It offers: ${names}` : notice };
  }
  if (option === undefined) await agent.request('session/set_model', { sessionId, modelId: value });
  else await agent.request('session/set_config_option', { sessionId, configId: option, value });
  return { model: value };
}
