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
import type { Role } from '../roles';
import type { Session } from '../runner/context';
import type { SandboxSupport } from '../sandbox/tools';
import type { Settings } from '../settings/settings';
import { chooseAgent, definitionOf } from '../skills/agent-choice';
import type { Skill } from '../skills/skill';
import { choose, type Host } from './host';
import { requireSignIn } from './sign-in';

const FIXING: Role[] = ['fixer', 'resolver', 'reviewer', 're-reviewer', 'verifier', 'judge'];

function agentsOf(skill: Skill, settings: Settings): string[] {
  const agentFor = (role: Role, member?: { agent?: string }): string =>
    chooseAgent(settings, { role, skill, member }).agent;
  switch (skill.formation) {
    case 'squad':
      return [
        ...skill.members.flatMap((member) => [agentFor('member', member), agentFor('debater', member)]),
        agentFor('synthesizer'),
        ...(skill.divide ? [agentFor('divider')] : []),
      ];
    case 'pipeline':
      return (['planner', 'plan-reviewer', 'explorer', 'implementer', 'final-reviewer', ...FIXING] as const).map(
        (role) => agentFor(role),
      );
    default:
      return [agentFor(skill.formation === 'legion' ? 'lead' : 'agent')];
  }
}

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
    if (working.formation === 'legion' && definition.protocol !== 'claude') {
      throw new InputError(`A legion runs only on Claude Code, and the settings give the role "lead" to ${name}.`);
    }
    const program = await findProgram(definition, { cwd: root, env });
    await requireSignIn(name, program, { root, env, settings, sandbox: await sandbox });
    return [name, program] as const;
  });
  return Object.fromEntries(await Promise.all(found));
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
