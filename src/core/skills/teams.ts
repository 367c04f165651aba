import { isMap } from '../documents/conform';
import { quote } from '../documents/fields';
import { knownName } from '../documents/spelling';
import type { Report } from '../documents/validation';
import type { YamlPath } from '../documents/yaml-outline';
import { folded, kebabCase, nameProblem } from './names';
import type { Fields } from './schema';
import type { CommonSkill, LegionSkill, SquadMember, SquadSkill, WorkflowStep } from './skill';

type Identity = Pick<SquadMember, 'id' | 'name' | 'role' | 'scope'>;
type WrittenMember = NonNullable<Fields<'squad' | 'legion'>['members']>[number];

/** A member's report is `<id>.md` and its rebuttal is `<id>-r2.md`, so these ids would clash with other reports. */
const REPORT_NAMES = /^(synthesis|summary|progress|plan|.*-r2)$/i;

export function stepOf({ step = '', action = '' }: Partial<WorkflowStep>): WorkflowStep {
  return { step, action };
}

export function squadOf(fields: Fields<'squad'>, common: CommonSkill, report: Report): SquadSkill {
  const modes = Object.entries(fields.modes ?? {}).map(([name, mode]) => [name, mode.description ?? ''] as const);
  const modeNames = modes.map(([name]) => name);
  const members = identify(fields.members, report).map(([member, identity], index) => ({
    ...identity,
    modeBehavior: byKnownName(member.mode_behavior, modeNames, 'mode', ['members', index, 'mode_behavior'], report),
    behavior: member.behavior ?? [],
    workflow: member.workflow?.map(stepOf),
    output: member.output,
    debateInstructions: member.debate_instructions,
    readonly: member.readonly ?? common.readonly,
    model: member.model,
    agent: member.agent,
  }));
  const { shared_context: context = {}, merge = {} } = fields;
  return {
    ...common,
    formation: 'squad',
    principles: { forbidden: [], required: [], ...fields.principles },
    modes: Object.fromEntries(modes),
    sharedContext: isMap(context) ? context : { description: context },
    members,
    divide: fields.divide ?? false,
    debate: { enabled: false, rules: [], ...fields.debate },
    merge: {
      ...merge,
      steps: (merge.steps ?? []).map((step) => ({ ...stepOf(step), onPartialFailure: step.on_partial_failure })),
    },
  };
}

export function legionOf(fields: Fields<'legion'>, common: CommonSkill, report: Report): LegionSkill {
  const members = identify(fields.members, report);
  const ids = members.map(([, { id }]) => id);
  const prompts = new Map(
    Object.entries(byKnownName(fields.member_prompts, ids, 'member', ['member_prompts'], report)),
  );
  for (const [index, id] of ids.entries()) {
    const problem = nameProblem(id) ? undefined : teammateProblem(id);
    if (problem) report('error', ['members', index, 'id'], `The id ${quote(id)} ${problem}. Choose another.`);
  }
  const { team = {}, communication = {}, lifecycle = [] } = fields;
  const phases = Array.isArray(lifecycle)
    ? lifecycle
    : Object.entries(lifecycle).map(([phase, rest]) => ({ phase, ...rest }));
  return {
    ...common,
    formation: 'legion',
    team: { ...team, name: kebabCase(team.name ?? fields.name ?? common.name) || 'team' },
    members: members.map(([member, identity]) => ({
      ...identity,
      agentType: member.agent_type,
      responsibilities: member.responsibilities ?? [],
      skills: member.skills ?? [],
      prompt: prompts.get(identity.id) || undefined,
    })),
    communication: {
      principles: communication.principles ?? [],
      patterns: (communication.patterns ?? []).map((pattern) => ({ name: '', ...pattern })),
      broadcastPolicy: communication.broadcast_policy,
    },
    lifecycle: phases.map((phase, index) => ({
      phase: phase.phase ?? `Phase ${index + 1}`,
      description: phase.description,
      leadActions: phase.lead_actions ?? [],
      exitCriteria: phase.exit_criteria ?? [],
    })),
  };
}

function identify<Member extends WrittenMember>(members: Member[] | undefined, report: Report): [Member, Identity][] {
  if (!members?.length) report('error', ['members'], 'This formation needs at least one member under "members".');
  const taken = new Set<string>();
  return (members ?? []).map((member, index) => {
    const id = member.id ?? kebabCase(member.name ?? '');
    const problem = idProblem(id, taken);
    if (problem) report('error', ['members', index, 'id'], problem);
    taken.add(folded(id));
    const scope = { writable: member.scope?.include ?? [], forbidden: member.scope?.exclude ?? [] };
    return [member, { id, name: member.name ?? id, role: member.role ?? '', scope }];
  });
}

function idProblem(id: string, taken: Set<string>): string | undefined {
  if (id === '') return 'This member needs an "id".';
  if (taken.has(folded(id))) return `Two members have the id ${quote(id)}. Letter case does not tell ids apart.`;
  if (REPORT_NAMES.test(id)) return `The id ${quote(id)} would clash with a report of Muster's own. Choose another.`;
  const problem = nameProblem(id);
  return problem && `The id ${quote(id)} ${problem}.`;
}

/** Claude Code would refuse to start such a teammate, and the run would fail after the lead had been paid. */
function teammateProblem(id: string): string | undefined {
  if (!/^[\w-]+$/.test(id))
    return 'has letters outside A to Z, which Claude Code does not take in the name of a teammate';
  return (
    knownName(['main', 'team-lead', 'user', 'system'], id) &&
    'is reserved by Claude Code (the lead is not listed as a member)'
  );
}

/** Spells each key as the name that it refers to. A key that refers to nothing is dropped with a warning. */
function byKnownName(
  texts: Record<string, string> | undefined,
  known: string[],
  kind: string,
  path: YamlPath,
  report: Report,
): Record<string, string> {
  const entries = Object.entries(texts ?? {}).flatMap(([key, text]) => {
    const name = knownName(known, key);
    if (name !== undefined) return [[name, text]];
    report('warning', [...path, key], `The skill has no ${kind} ${quote(key)}, so this is ignored.`);
    return [];
  });
  return Object.fromEntries(entries);
}
