import * as z from 'zod';
import { flag, group, list, named, pathList, prose, proseList, shapeOf, word } from '../documents/fields';
import type { Role } from '../roles';
import { limitsSchema, MAX_MINUTES } from '../settings/schema';
import { FORMATIONS, type Formation } from './skill';

const MAX_MEMBERS = 50;
const MAX_MODES = 50;

const PIPELINE_ROLES = [
  'planner',
  'plan-reviewer',
  'explorer',
  'implementer',
  'fixer',
  'resolver',
  'reviewer',
  're-reviewer',
  'final-reviewer',
  'verifier',
  'judge',
  'selector',
] as const satisfies Role[];

// Return types are left to inference in this file: they are the definition of `Fields`.

function stepShape() {
  return { step: prose("The step's title."), action: prose('What to do in it.') };
}

function workflow(description: string) {
  return list(description, group('A step.', stepShape(), 'action'));
}

function output(description: string) {
  const shape = { primary: prose('The main result.'), secondary: prose('What to report besides.') };
  return group(description, shape, 'primary');
}

function commonShape() {
  return {
    name: prose("A label. The skill is launched by its file's name."),
    description: prose('One line for the picker.'),
    readonly: flag(
      'With true there is no worktree, the tools only read, and the report is the result. Default: false.',
    ),
    role: group(
      'Who the agent is.',
      { identity: prose('Such as "You are a careful engineer."'), priority: prose('What wins when goals conflict.') },
      'identity',
    ),
    behavior: proseList('Rules of conduct.'),
    collaboration: group('How the work goes.', { workflow: workflow('The steps, in order.') }),
    output: output('What the report should hold.'),
    model: word('The model, unless --model or the settings name one.'),
    limits: limitsSchema(),
    project_instructions: flag("Whether the project's CLAUDE.md is loaded. Default: true."),
  };
}

function memberShape() {
  return {
    id: word("Names the member's report and log. Letters, digits, - and _. Default: made from the name."),
    name: prose('The name that people see. Default: the id.'),
    role: prose('What this member is for.'),
    scope: group(
      'Where the member may write. For a read-only member, where to look.',
      {
        include: pathList('Paths or globs. A folder covers all below it. Default: anywhere.'),
        exclude: pathList('Paths or globs that stay out of reach.'),
      },
      'include',
    ),
  };
}

function unit() {
  return group('A Muster skill for one agent.', commonShape());
}

function solo() {
  const principle = { name: prose("The principle's name."), description: prose('What it asks for.') };
  const perspective = {
    name: prose("The viewpoint's name."),
    lens: prose('What it looks for.'),
    trigger: prose('When to take it.'),
  };
  return group('A Muster skill for one agent that changes viewpoint as it goes.', {
    ...commonShape(),
    analysis_principles: list(
      'Principles that hold in every viewpoint.',
      group('A principle.', principle, 'description'),
    ),
    perspectives: list('The viewpoints.', group('A viewpoint.', perspective, 'lens')),
  });
}

function squad() {
  const member = group('A member.', {
    ...memberShape(),
    mode_behavior: named("The member's stance in each of the skill's modes.", prose()),
    behavior: proseList("Rules of conduct, added to the skill's."),
    workflow: workflow("Steps that replace the skill's."),
    output: output("What the report should hold, in place of the skill's."),
    debate_instructions: prose('What this member does in the debate.'),
    readonly: flag("Whether this member only reads. Default: the skill's value."),
    model: word("This member's model. Default: the skill's."),
    agent: word('An agent such as codex, or one of the "agents" in the settings. Default: that of the role "member".'),
  });
  const mergeStep = {
    ...stepShape(),
    on_partial_failure: prose('What to do in this step when a member gave no report.'),
  };
  return group('A Muster skill for members who work in parallel, then a synthesis.', {
    ...commonShape(),
    principles: group(
      'What binds every member and the synthesizer.',
      {
        focus: prose('What the squad is after.'),
        forbidden: proseList('What no one may do.'),
        required: proseList('What everyone must do.'),
      },
      'focus',
    ),
    modes: named(
      'Modes by name, chosen with --mode. The first is the default.',
      group('A mode.', { description: prose('What the squad does in this mode.') }, 'description'),
      MAX_MODES,
    ),
    shared_context: z
      .union([named('Any keys, with text or nested values.', z.unknown()), z.array(z.unknown()), z.string()])
      .describe('Background that every member gets: any keys, with text or nested values.'),
    members: list('The members. A squad needs at least one.', member, MAX_MEMBERS),
    divide: flag(
      'With true, a read-only divider first splits the task and gives each member its scope. Default: false.',
    ),
    debate: group(
      "A second round, in which each member answers the others' reports.",
      { enabled: flag('Whether there is a debate. Default: false.'), rules: proseList('The rules of the debate.') },
      'enabled',
    ),
    merge: group(
      'How the synthesizer combines the reports.',
      {
        strategy: prose("The approach's name."),
        description: prose('The approach.'),
        steps: list('The steps, in order.', group('A step.', mergeStep, 'action')),
      },
      'description',
    ),
  });
}

function legion() {
  const teammate = group('A teammate.', {
    ...memberShape(),
    agent_type: word("Claude Code's subagent type. Default: general-purpose."),
    responsibilities: proseList('What this teammate answers for.'),
    skills: proseList('What this teammate is good at.'),
  });
  const pattern = {
    name: prose("The pattern's name."),
    who: prose('Who writes to whom.'),
    content: prose('What the message holds.'),
  };
  const phase = {
    description: prose('What happens in this phase.'),
    lead_actions: proseList('What the lead does.'),
    exit_criteria: proseList('What must hold before the next phase.'),
  };
  return group('A Muster skill for a lead and named teammates who message each other.', {
    ...commonShape(),
    team: group(
      'The team.',
      { name: prose("Used in kebab-case. Default: the skill's name."), description: prose('What the team is for.') },
      'name',
    ),
    members: list('The teammates, without the lead. A legion needs at least one.', teammate, MAX_MEMBERS),
    member_prompts: named("Prompts by member id. Each replaces the one made from that member's fields.", prose()),
    communication: group('How teammates talk.', {
      principles: proseList('Rules for every message.'),
      patterns: list('The usual exchanges.', group('An exchange.', pattern, 'content')),
      broadcast_policy: prose('When to write to everyone.'),
    }),
    lifecycle: z
      .union([
        named('Phases by name.', group('A phase.', phase, 'description')),
        list('Phases.', group('A phase.', { phase: prose("The phase's name."), ...phase }, 'phase')),
      ])
      .describe('The phases in order: a map by name, or a list with "phase".'),
  });
}

function legacy() {
  const wait = (most: number, description: string): z.ZodNumber => z.number().min(0).max(most).describe(description);
  return group('A Muster skill for the scheduler, which works through the backlog.', {
    ...commonShape(),
    config: group('What the scheduler runs, and when.', {
      initial_delay_secs: wait(MAX_MINUTES * 60, 'Seconds before the first task. Default: 0.'),
      interval_minutes: wait(MAX_MINUTES, 'Minutes between tasks. Default: 0.'),
      max_tasks: z
        .number()
        .int()
        .min(0)
        .nullable()
        .describe('The most tasks to take. Default: null, which like 0 is no limit.'),
      stop_when_empty: flag('Whether to stop when no task is left to take. Default: true.'),
      formation: z.enum(FORMATIONS).exclude(['legacy']).describe('The formation that runs each task. Default: unit.'),
      skill: word("The skill that runs each task. Default: the formation's first built-in."),
      approve_plans: flag('Whether plans are approved unasked, in the sandbox or under trust. Default: false.'),
    }),
  });
}

function pipeline() {
  const role = { prompt: prose("Added to the role's prompt."), model: word("The role's model.") };
  return group('A Muster skill for the pipeline: plan, implement, review, merge.', {
    ...commonShape(),
    budgets: group('Tool calls for one agent call. Past them it may only reply.', {
      reading: toolCalls('For an explorer, the plan reviewer and the verifier. Default: 80.'),
      writing: toolCalls('For an implementer whose task sets no budget. Default: 200.'),
      fixing: toolCalls('For a fixer or a resolver. Default: 100.'),
      reviewing: toolCalls('For a reviewer or the judge. Default: 60.'),
    }),
    roles: group(
      'Additions by role.',
      shapeOf(PIPELINE_ROLES, (name) => group(`The role "${name}".`, role, 'prompt')),
    ),
  });
}

const SCHEMAS = { unit, solo, squad, legion, legacy, pipeline };

/** A skill file's keys as the file spells them, all optional. */
export type Fields<Of extends Formation> = z.infer<ReturnType<(typeof SCHEMAS)[Of]>>;

const cache = new Map<Formation, z.ZodType>();

export function skillSchema<Of extends Formation>(formation: Of): z.ZodType<Fields<Of>> {
  if (!cache.has(formation)) cache.set(formation, SCHEMAS[formation]());
  return cache.get(formation) as z.ZodType<Fields<Of>>;
}

function toolCalls(description: string): z.ZodNumber {
  return z.number().int().min(1).max(10_000).describe(description);
}
