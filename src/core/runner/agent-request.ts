import { join } from 'node:path';
import { withoutApiKey } from '../agents/billing';
import type { AgentProgram, AgentRequest, AgentSandbox } from '../agents/driver';
import type { Abilities } from '../prompts/tools';
import type { AgentCall } from '../workflows/run';
import { withAttached } from './attached';
import type { RunContext } from './context';
import type { Opening } from './opening';

const MINUTE = 60_000;

type Context = Pick<RunContext, 'project' | 'paths' | 'state' | 'env' | 'mark'> & {
  session: Pick<RunContext['session'], 'withoutApiKey'>;
};

interface Start {
  call: AgentCall;
  opening: Opening;
  program: AgentProgram;
  model?: string;
  folder: { dir: string; port?: string };
  abilities: Abilities;
  sandbox?: AgentSandbox;
  stream: string;
  budgetUsd?: number;
}

/** Describes one process of an agent, on the machine that starts it. */
export function requestFor(context: Context, start: Start): AgentRequest {
  const { state, session, env, mark, paths, project } = context;
  const { call, opening, program, model, folder, abilities, sandbox, stream, budgetUsd } = start;
  const { limits } = state.settings;
  return {
    ...withAttached(context, opening),
    program,
    model,
    cwd: folder.dir,
    checkout: project.root,
    env: {
      ...(session.withoutApiKey && program.protocol === 'claude' ? withoutApiKey(env) : env),
      ...(folder.port && { PORT: folder.port }),
      MUSTER_RUN: state.id,
      MUSTER_ROLE: call.role,
      MUSTER_SUBJECT: call.subject,
      MUSTER_ATTEMPT: `${call.attempt ?? ''}`,
    },
    mark: `${mark}/${stream}`,
    access: call.access,
    sandbox,
    web: abilities.web,
    mcp: abilities.mcp,
    schema: call.schema,
    team: call.teammates !== undefined,
    projectInstructions: state.spec.skill.projectInstructions,
    toolBudget: call.toolBudget,
    agentMs: limits.agentMinutes * MINUTE,
    idleMs: limits.idleMinutes * MINUTE,
    budgetUsd,
    rawFile: join(paths.streams, `${stream}.jsonl`),
  };
}
