import type { Role } from '../roles';
import type { Scope } from '../scopes/scope';
import type { Limits } from '../settings/settings';

export const FORMATIONS = ['unit', 'solo', 'squad', 'legion', 'legacy', 'pipeline'] as const;
export type Formation = (typeof FORMATIONS)[number];

/** A run stores its validated skill in the journal as JSON, so a change here changes the journal's format. */
export type Skill = UnitSkill | SoloSkill | SquadSkill | LegionSkill | SchedulerSkill | PipelineSkill;

export interface WorkflowStep {
  step: string;
  action: string;
}

export interface Output {
  primary?: string;
  secondary?: string;
}

export interface CommonSkill {
  /** This is the file's name without its ending, which `--skill` takes. */
  name: string;
  description: string;
  readonly: boolean;
  role: { identity?: string; priority?: string };
  behavior: string[];
  workflow: WorkflowStep[];
  output: Output;
  model?: string;
  limits: Partial<Limits>;
  projectInstructions: boolean;
}

export interface UnitSkill extends CommonSkill {
  formation: 'unit';
}

export interface SoloSkill extends CommonSkill {
  formation: 'solo';
  analysisPrinciples: { name: string; description: string }[];
  perspectives: { name: string; lens: string; trigger?: string }[];
}

export interface SquadMember {
  /** The id is safe as a file name and in a git ref, and is unique in any letter case. */
  id: string;
  name: string;
  role: string;
  modeBehavior: Record<string, string>;
  scope: Scope;
  behavior: string[];
  workflow?: WorkflowStep[];
  output?: Output;
  debateInstructions?: string;
  /** This is the member's own value, or else the skill's. */
  readonly: boolean;
  model?: string;
  /** This names one of the `agents` in the settings. */
  agent?: string;
}

export interface SquadSkill extends CommonSkill {
  formation: 'squad';
  principles: { focus?: string; forbidden: string[]; required: string[] };
  /** This maps each mode to its description, in the file's order. The first mode is the default. */
  modes: Record<string, string>;
  sharedContext: Record<string, unknown>;
  members: SquadMember[];
  divide: boolean;
  debate: { enabled: boolean; rules: string[] };
  merge: { strategy?: string; description?: string; steps: (WorkflowStep & { onPartialFailure?: string })[] };
}

export interface Teammate {
  /** The lead must start the teammate under this name. It is safe as a file name. */
  id: string;
  name: string;
  role: string;
  agentType?: string;
  responsibilities: string[];
  skills: string[];
  scope: Scope;
  /** This comes from `member_prompts`, and replaces the prompt that is made from the fields above. */
  prompt?: string;
}

export interface LegionSkill extends CommonSkill {
  formation: 'legion';
  /** `name` is in kebab-case. */
  team: { name: string; description?: string };
  members: Teammate[];
  communication: {
    principles: string[];
    patterns: { name: string; who?: string; content?: string }[];
    broadcastPolicy?: string;
  };
  lifecycle: { phase: string; description?: string; leadActions: string[]; exitCriteria: string[] }[];
}

export interface SchedulerSkill extends CommonSkill {
  formation: 'legacy';
  config: {
    initialDelaySecs: number;
    intervalMinutes: number;
    maxTasks: number | null;
    stopWhenEmpty: boolean;
    formation: Exclude<Formation, 'legacy'>;
    /** If this is unset, the formation's default skill runs. */
    skill?: string;
    /** Plans are approved without asking, where their commands can do no more than an agent's can. */
    approvePlans?: boolean;
  };
}

export interface PipelineSkill extends CommonSkill {
  formation: 'pipeline';
  roles: Partial<Record<Role, { prompt?: string; model?: string }>>;
  budgets?: Partial<ToolBudgets>;
}

/** A budget limits the tool calls of one agent call. */
type ToolBudgets = Record<'reading' | 'writing' | 'fixing' | 'reviewing', number>;

/** These only stop an agent that goes round in circles, so they lie well above what a real task takes. */
const DEFAULT_BUDGETS: ToolBudgets = { reading: 80, writing: 200, fixing: 100, reviewing: 60 };

export function budgetsOf(skill: Skill): ToolBudgets {
  return { ...DEFAULT_BUDGETS, ...(skill.formation === 'pipeline' && skill.budgets) };
}

/** Tells whether a run of this skill can change files, and so needs a branch. */
export function writes(skill: Skill): boolean {
  return skill.formation === 'squad' ? skill.members.some((member) => !member.readonly) : !skill.readonly;
}
