import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Model } from '../support/mock-api';
import { makeProject, type ProjectOptions } from '../support/project';
import { startMockVendors } from './mock-vendors';
import { type AgentName, install } from './real-agents';

/** This answers Gemini CLI's choice of a model, and does for a conversation's title. */
const ASIDE = { text: '{"complexity_reasoning":"A mock","complexity_score":10}' };

/** A project on a machine that has this real agent, set up for a mock, and no Claude Code. */
export async function projectWith(
  name: AgentName,
  model: Model,
  options: ProjectOptions & { signedIn?: boolean } = {},
) {
  const api = await startMockVendors((request) => {
    const titling = JSON.stringify(request.messages).includes('generate a very short title');
    return request.tools?.length && !titling ? model(request) : ASIDE;
  });
  onTestFinished(api.close);
  const p = await makeProject(options);
  Object.assign(p.env, install(name, p.env.HOME, api.url, options.signedIn));
  /** Some of the agents take only a whole path. This is for a run with one agent at work. */
  const inWorktree = (path: string) => join(p.state().calls.at(-1)?.cwd ?? '', path);
  return { ...p, api, inWorktree };
}

/** ACP has no structured replies, so the model gives one as its message. */
export const reply = (value: object) => ({ text: JSON.stringify(value) });
