import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { billingRoute, withoutApiKey } from '../agents/billing';
import type { AgentProgram } from '../agents/driver';
import { findProgram } from '../agents/program';
import { runEnvironment } from '../agents/program-search';
import { dataDir } from '../data-dir';
import { textOf } from '../files';
import type { RunSpec } from '../journal/events';
import { InputError } from '../problem';
import type { Session } from '../runner/context';
import type { SandboxSupport } from '../sandbox/tools';
import { recipeOf } from '../settings/recipes';
import type { Settings } from '../settings/settings';
import { agentsOf, definitionOf } from '../skills/agent-choice';
import { choose, type Host } from './host';
import { requireSignIn } from './sign-in';

const LEGION =
  'A legion needs Claude Code, since no other agent has teammates. Any agent can do the same work as a squad ' +
  '(the skill blitz) or a pipeline (the skill ship).';

/** Finds each agent that the run needs, so that one which is missing or signed out is reported before anything starts. */
export async function findAgents(
  root: string,
  { skill, taskSkill }: Pick<RunSpec, 'skill' | 'taskSkill'>,
  settings: Settings,
  host: Host,
  sandbox: Promise<SandboxSupport | undefined>,
): Promise<Record<string, AgentProgram>> {
  const env = runEnvironment(host.env, settings);
  const working = taskSkill ?? skill;
  const found = [...new Set(agentsOf(working, settings))].map(async (name) => {
    const definition = definitionOf(settings, name);
    const program = await findProgram(definition, { cwd: root, env }).catch((error) => {
      throw working.formation === 'legion' && error instanceof InputError
        ? new InputError(`${LEGION}\n${error.message}`)
        : error;
    });
    await requireSignIn(name, program, { root, env, settings, sandbox: await sandbox });
    return [name, program] as const;
  });
  return Object.fromEntries(await Promise.all(found));
}

/** Names the agents that are known to report no cost, so that no budget can count their work. */
export function unmetered(programs: Record<string, AgentProgram>): string[] {
  return Object.entries(programs).flatMap(([name, program]) => (recipeOf(program)?.reportsCost === false ? name : []));
}

function choiceFile(env: NodeJS.ProcessEnv): string {
  return join(dataDir(env), 'billing');
}

function prefersSubscription(env: NodeJS.ProcessEnv): boolean {
  return textOf(choiceFile(env))?.trim() === 'subscription';
}

export function sessionFor({ person, detached, env }: Host): Pick<Session, 'attended' | 'detached' | 'withoutApiKey'> {
  return { attended: !!person, detached, withoutApiKey: prefersSubscription(env) };
}

/** Returns who pays, given the environment and the person's saved choice. */
export function billingOf(env: NodeJS.ProcessEnv): ReturnType<typeof billingRoute> {
  return billingRoute(prefersSubscription(env) ? withoutApiKey(env) : env);
}

/** Claude Code silently uses a key in the environment instead of a subscription, so Muster asks once which to use. */
export async function askWhoPays({ env, person, notify }: Host): Promise<void> {
  const { route, description } = billingRoute(env);
  if (route !== 'api-key' || textOf(choiceFile(env)) !== undefined) return;
  if (!person) return notify(description);
  const choice = await choose(person, {
    text: 'An API key is set. Who should pay for Claude Code?',
    detail: `${description} Your answer is kept in ${choiceFile(env)}; remove that file to be asked again.`,
    choices: [
      { id: 'api-key', label: 'Use the API Key' },
      { id: 'subscription', label: 'Use My Subscription' },
    ],
  });
  mkdirSync(dataDir(env), { recursive: true });
  writeFileSync(choiceFile(env), `${choice}\n`);
}
