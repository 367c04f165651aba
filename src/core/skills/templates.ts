import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formationDir, prepareWrite } from '../documents/folder';
import { InputError } from '../problem';
import { projectSkillFiles, type SkillEntry } from './catalog';
import { folded, nameProblem } from './names';
import type { Formation } from './skill';

const ONE_AGENT = `role:
  identity: You are a careful engineer who knows this codebase.
  priority: A correct, small change over a large one.

behavior:
  - Follow the conventions of the code around your change.

collaboration:
  workflow:
    - step: Read
      action: Read the code that the task touches, and its tests.
    - step: Do
      action: Do the task, and check the result.

output:
  primary: What you did or found, with files and lines.
  secondary: What you could not check.
`;

const BODIES: Record<Formation, string> = {
  unit: `# With true the agent only reads, and its report is the result.
readonly: false

${ONE_AGENT}`,

  solo: `# With false the agent may edit, on a branch of its own.
readonly: true

${ONE_AGENT}
# These hold in every viewpoint.
analysis_principles:
  - name: Evidence
    description: Give a file and a line for every claim.

# The agent takes each viewpoint when its trigger applies.
perspectives:
  - name: User
    lens: What does a person see when this goes wrong?
    trigger: The code takes input or reports errors.
  - name: Maintainer
    lens: What makes the next change hard?
`,

  squad: `# With false each member edits in a worktree of its own, and Muster merges the work.
readonly: true
# With true a divider first splits the task and gives each member its scope.
divide: false

role:
  identity: You are one of several reviewers who work independently.

principles:
  focus: Faults that would reach users.
  required:
    - Give a file and a line for every finding.
  forbidden:
    - Remarks on style.

# Chosen at launch. The first is the default.
modes:
  quick: { description: Report only what must be fixed. }
  thorough: { description: Report all that is worth fixing. }

members:
  - id: logic # names the member's report and log
    name: Logic reviewer
    role: Find inputs for which the code does the wrong thing.
    mode_behavior:
      thorough: Follow every error path too.
    # scope: { include: [src], exclude: [src/generated] }
  - id: tests
    name: Test reviewer
    role: Find behaviour that no test holds.

# A second round, in which each member answers the others.
debate:
  enabled: false
  rules:
    - Check a claim in the code before you agree with it.

merge:
  steps:
    - step: Rank
      action: Merge duplicates and order the findings by harm.
      on_partial_failure: Say what went unreviewed.
`,

  legion: `# The role and the behavior are the lead's.
role:
  identity: You lead a small team, and leave the building to it.

members:
  - id: builder # the name that others send messages to
    name: Builder
    role: Write the code and its tests.
    responsibilities:
      - Keep the project's tests passing.
    # scope: { include: [src, test] }
  - id: critic
    name: Critic
    role: Read the builder's work and report faults to the builder.

communication:
  principles:
    - Name files and lines, and do not paste code.
  patterns:
    - name: Review
      who: builder to critic
      content: The changed files, and what to look at first.

# The phases, in order.
lifecycle:
  build:
    lead_actions:
      - Start both teammates.
    exit_criteria:
      - The critic has no open finding.
`,

  legacy: `config:
  formation: unit # unit, solo, squad, legion or pipeline
  skill: do
  initial_delay_secs: 0
  interval_minutes: 0
  max_tasks: null # no limit
  stop_when_empty: true
`,

  pipeline: `# A prompt is added to the one that Muster gives the role.
roles:
  planner:
    prompt: Prefer few tasks, each with a focused test command.
    # model: opus
  implementer:
    prompt: Write the failing test first.
  reviewer:
    prompt: A change of behaviour with no test is an important finding.
`,
};

/** Starts a project skill from a template, and returns its file. Throws an `InputError` if the name is bad or taken. */
export function createSkill(root: string, formation: Formation, name: string): string {
  const problem = nameProblem(name);
  if (problem) throw new InputError(`The name "${name}" ${problem}.`);
  const text = `# Launch it from the Skills view, or with: muster run --formation ${formation} --skill ${name}
# Add --dry-run to see what would be sent.
name: "${name}"
description: Say in one line what this skill is for.

${BODIES[formation]}
# limits: { agentMinutes: 60, budgetUsd: 5 }
`;
  return addSkill(root, formation, name, text);
}

/** Copies a skill into the project, where it takes the original's place, and returns the copy. */
export function copySkill(
  root: string,
  { formation, name, file }: Pick<SkillEntry, 'formation' | 'name' | 'file'>,
): string {
  return addSkill(root, formation, name, readFileSync(file));
}

function addSkill(root: string, formation: Formation, name: string, content: string | Buffer): string {
  const taken = projectSkillFiles(root, formation).find((each) => folded(each.name) === folded(name));
  if (taken) throw new InputError(`The project already has a ${formation} skill "${taken.name}": ${taken.file}`);
  const file = join(formationDir(root), formation, `${name}.yaml`);
  prepareWrite(root, file);
  writeFileSync(file, content, { flag: 'wx' });
  return file;
}
