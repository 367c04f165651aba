import { describeScope } from '../scopes/scope';
import type { LegionSkill, Teammate, WorkflowStep } from '../skills/skill';
import { noChangeSection } from './no-change';
import {
  type Brief,
  changesSection,
  compose,
  fenced,
  labelled,
  numberedSteps,
  outputText,
  READ_ONLY,
  roleText,
  section,
  taskSections,
  titled,
  UNATTENDED,
} from './sections';

/** A teammate never sees the lead's prompt, so the lead is told to hand these on. */
const TEAM_RULES = [
  'No person is watching. Ask no questions of one; if you are blocked, tell the lead what blocks you, and stop.',
  'Write to a teammate with the SendMessage tool, by name, and to the lead as "main". If the tool is not listed, load it with ToolSearch.',
  'When you have nothing to do, end your turn with a short report. A message starts you again, so do not sleep or poll.',
  'The whole team works in one folder. Leave git to Muster: do not commit, stash, reset, switch branches or push.',
];

export function leadPrompt(skill: LegionSkill, brief: Brief): string {
  const { team, members } = skill;
  const names = members.map(({ id }) => `"${id}"`).join(', ');
  return compose(
    UNATTENDED,
    section(
      'Role',
      compose(roleText(skill.role), `You lead the team "${team.name}".`, team.description, skill.readonly && READ_ONLY),
    ),
    section('Behavior', skill.behavior),
    section('Running the Team', [
      `Start every teammate (${names}) with the Agent tool, one call each, with "name" set to exactly that id, "subagent_type" as given below, and "run_in_background" true. Set no "isolation": the team shares one folder. There is no team to create first.`,
      'Muster checks who was started. If a teammate is missing or has another name, the run fails, however good the work. So start each one even for a small task, and do not do their work yourself.',
      "A teammate knows only what you send it. Its prompt is its own text from below, then the team's rules, then the task and any constraints, all word for word, and then what you want from it first.",
      'Write to a teammate with SendMessage, with "to" set to its id. If the tool is not listed, load it with ToolSearch. A message starts a finished teammate again, so never start one twice.',
      'To wait, end your turn. You are woken when a teammate writes or finishes. Do not sleep or poll.',
      'The run ends when everyone is idle, and your last message is its result. Each time you wake, either give someone work, or wait for one who is still working, or give the whole final report.',
    ]),
    ...members.map((member) => teammateSection(skill, member)),
    section("The Team's Rules", fenced(teamRules(skill))),
    taskSections(brief),
    skill.readonly && changesSection(brief),
    section('Phases', numberedSteps(skill.lifecycle.map(phaseStep))),
    section('Workflow', numberedSteps(skill.workflow)),
    section('Expected Output', outputText(skill.output)),
    noChangeSection(brief, !skill.readonly),
  );
}

function teammateSection(skill: LegionSkill, member: Teammate): string {
  const fromFields = compose(
    `You are ${member.name}, "${member.id}" in the team "${skill.team.name}".`,
    member.role,
    labelled('You answer for', member.responsibilities),
    labelled('Your skills', member.skills),
  );
  const scope = skill.readonly
    ? `${READ_ONLY} Where to look: ${describeScope(member.scope)}.`
    : `You may write ${describeScope(member.scope)}. A write outside that is refused.`;
  return section(
    `Teammate "${member.id}"`,
    compose(
      `subagent_type: ${member.agentType ?? 'general-purpose'}`,
      fenced(compose(member.prompt ?? fromFields, scope)),
    ),
  );
}

function teamRules({ members, communication: { principles, patterns, broadcastPolicy } }: LegionSkill): string {
  const exchanges = patterns.map(({ name, who, content }) =>
    titled([name, who && `(${who})`].filter(Boolean).join(' '), content),
  );
  return compose(
    labelled(
      'The team',
      members.map(({ id, name }) => `"${id}" is ${name}`),
    ),
    labelled('Rules', [
      ...TEAM_RULES,
      ...principles,
      labelled('On writing to everyone, which takes a message each', broadcastPolicy),
    ]),
    labelled('The usual exchanges', exchanges),
  );
}

function phaseStep({ phase, description, leadActions, exitCriteria }: LegionSkill['lifecycle'][number]): WorkflowStep {
  const lines = [description, labelled('What you do', leadActions), labelled('Move on when', exitCriteria)];
  return { step: phase, action: lines.filter(Boolean).join('\n') };
}
