import { InputError } from '../problem';
import type { Role } from '../roles';
import { entrantOf } from '../settings/attempts';
import { agentMeant, agentNames, definitionFrom, recipeNamed } from '../settings/recipes';
import { type AgentDefinition, DEFAULT_AGENT, type Entrant, type Settings } from '../settings/settings';
import type { Skill, SquadMember } from './skill';

/** A role that has no agent or model of its own takes those of its fallback. */
const FALLBACK_ROLES: Partial<Record<Role, Role>> = {
  fixer: 'implementer',
  resolver: 'implementer',
  're-reviewer': 'reviewer',
  'final-reviewer': 'reviewer',
  'plan-reviewer': 'reviewer',
  selector: 'reviewer',
  debater: 'member',
};

export interface AgentChoice {
  role: Role;
  skill: Skill;
  member?: Pick<SquadMember, 'agent' | 'model'>;
  /** This is true for a retry or a late fix round. */
  escalate?: boolean;
  modelFlag?: string;
  /** The call writes or fixes this one of several attempts. */
  attempt?: number;
}

/** Chooses a call's agent and model. A model that was named for one vendor's agent is never passed to another's. */
export function chooseAgent(settings: Settings, choice: AgentChoice): { agent: string; model?: string } {
  const { role, skill, member, escalate, modelFlag } = choice;
  const { models } = settings.agent;
  const entrant = entrantFor(settings, choice);
  const named = entrant.agent ?? member?.agent;
  const agent = named ? agentNamed(settings, named) : agentOf(settings, role);
  const roles = withFallback(role);
  const candidates: [model: string | undefined, meantFor: string][] = [
    [modelFlag, role === 'lead' ? DEFAULT_AGENT : settings.agent.default],
    [entrant.model, agent],
    [escalate ? models.escalation : undefined, agentOf(settings, 'implementer')],
    ...roles.map((each): [string | undefined, string] => [models[each], agentOf(settings, each)]),
    [member?.model, member?.agent ? agent : DEFAULT_AGENT],
    [
      skill.formation === 'pipeline' ? roles.map((each) => skill.roles[each]?.model).find(Boolean) : undefined,
      DEFAULT_AGENT,
    ],
    [skill.model, DEFAULT_AGENT],
  ];
  const fits = (meantFor: string): boolean =>
    meantFor === agent || (isClaude(settings, meantFor) && isClaude(settings, agent));
  const model = candidates.find(([candidate, meantFor]) => candidate && fits(meantFor))?.[0];
  return model ? { agent, model } : { agent };
}

/** An attempt is fixed by its own writer, until the late rounds or unless the settings name a fixer. */
function entrantFor({ attempts, agent }: Settings, { role, escalate, attempt }: AgentChoice): Entrant {
  const isAnothers = role === 'fixer' && (escalate || agent.roles.fixer);
  return attempt === undefined || isAnothers ? {} : entrantOf(attempts, attempt);
}

const FIXING: Role[] = ['fixer', 'resolver', 'reviewer', 're-reviewer', 'verifier', 'judge'];

/** Returns the agent of each role that a skill calls. */
export function agentsOf(skill: Skill, settings: Settings): string[] {
  const agentFor = (role: Role, member?: { agent?: string }): string =>
    chooseAgent(settings, { role, skill, member }).agent;
  const { attempts } = settings;
  const entrants = (role: Role): string[] =>
    attempts === 1 || skill.readonly
      ? []
      : [...(Array.isArray(attempts) ? attempts : []).map((entrant) => agentFor(role, entrant)), agentFor('selector')];
  switch (skill.formation) {
    case 'squad':
      return [
        ...skill.members.flatMap((member) => [agentFor('member', member), agentFor('debater', member)]),
        agentFor('synthesizer'),
        ...(skill.divide ? [agentFor('divider')] : []),
      ];
    case 'pipeline':
      return (['planner', 'plan-reviewer', 'explorer', 'implementer', 'final-reviewer', ...FIXING] as const)
        .map((role) => agentFor(role))
        .concat(entrants('implementer'));
    case 'unit':
      return [agentFor('agent'), ...entrants('agent')];
    default:
      return [agentFor(skill.formation === 'legion' ? 'lead' : 'agent')];
  }
}

/** Throws an `InputError` for a name that the settings lack. */
export function definitionOf(settings: Settings, name: string): AgentDefinition {
  const known = agentNamed(settings, name);
  const definition = settings.agents[known];
  if (definition && known !== DEFAULT_AGENT) return definition;
  const recipe = recipeNamed(known);
  if (recipe) return definitionFrom(recipe);
  return { protocol: 'claude', args: [], env: {}, ...definition, command: settings.agent.command };
}

function agentNamed(settings: Settings, name: string): string {
  const known = agentMeant(settings.agents, name);
  if (known !== undefined) return known;
  throw new InputError(
    `There is no agent "${name}" under "agents" in .formation/config.yaml. Known: ${agentNames(settings.agents).join(', ')}.`,
  );
}

function agentOf(settings: Settings, role: Role): string {
  const agent =
    withFallback(role)
      .map((each) => settings.agent.roles[each])
      .find(Boolean) ?? settings.agent.default;
  return role === 'lead' && !isClaude(settings, agent) ? DEFAULT_AGENT : agent;
}

/** Tells whether a setting's list names this role or its fallback. */
export function isAmongRoles(roles: Role[], role: Role): boolean {
  return withFallback(role).some((each) => roles.includes(each));
}

function withFallback(role: Role): Role[] {
  const other = FALLBACK_ROLES[role];
  return other ? [role, other] : [role];
}

function isClaude(settings: Settings, agent: string): boolean {
  return definitionOf(settings, agent).protocol === 'claude';
}
