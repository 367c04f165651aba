import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeProblem, InputError, type Problem } from '../problem';
import type { Project } from '../project';
import { compose, labelled } from '../prompts/sections';
import type { SandboxSupport } from '../sandbox/tools';
import { proposeSettings, saveProposal } from '../settings/init';
import { dollars } from '../wording';
import { choose, type Host } from './host';
import type { Resolved, RunRequest } from './request';

/** Before a project's first writing run, offers what `muster init` would save. Returns whether settings changed. */
export async function offerInit(project: Project, { file }: Resolved, host: Host): Promise<boolean> {
  const { person, cwd } = host;
  const declined = join(project.gitDir, 'muster', 'init-declined');
  if (!person || file.check !== undefined || existsSync(declined)) return false;
  const problems: Problem[] = [];
  const proposal = proposeSettings(project.root, cwd, problems);
  for (const problem of problems) host.notify(describeProblem(problem));
  if (!proposal.check && !proposal.setup) return false;
  const choice = await choose(person, {
    text: 'This project has no check yet, so results would be untested. Save these settings?',
    detail: compose(
      labelled('Set up each worktree with', proposal.setup),
      labelled('Check each result with', proposal.check),
      labelled('Let agents run without asking', proposal.allow),
    ),
    choices: [
      { id: 'save', label: 'Save and Go On' },
      { id: 'skip', label: 'Go On Without' },
    ],
  });
  if (choice === 'save') saveProposal(project.root, proposal);
  mkdirSync(dirname(declined), { recursive: true });
  writeFileSync(declined, '');
  return choice === 'save';
}

const BUDGETS_USD = [5, 20, 100];

/** A scheduler works while nobody watches, so its questions are asked before it starts. */
export async function askSchedulerQuestions(
  { spec: { skill, taskSkill }, settings }: Resolved,
  request: RunRequest,
  { person }: Host,
  sandbox: SandboxSupport | undefined,
  metered: boolean,
): Promise<Pick<Resolved, 'settings'> & { yes?: boolean }> {
  if (!taskSkill || request.yes) return { settings, yes: request.yes };
  let { permissions, limits } = settings;
  const makesPlans = taskSkill.formation === 'pipeline';
  const approves = makesPlans && skill.formation === 'legacy' && skill.config.approvePlans;
  // A plan's commands run unasked, so a skill may approve them only where an agent's commands do too.
  const agentsAsk = permissions === 'ask' || (permissions === 'sandbox' && !!sandbox && 'missing' in sandbox);
  if (!person && approves && agentsAsk) {
    throw new InputError(
      `The skill ${skill.name} approves plans by itself only in a sandbox, since a plan names commands to run. Pass --yes to approve them without one, or run "muster doctor" to set it up.`,
    );
  }
  if (!person) return { settings, yes: approves || request.yes };
  if (agentsAsk) {
    const choice = await choose(person, {
      text: 'May agents run shell commands without asking?',
      detail: 'A request that nobody answers is denied after five minutes. Commands are not sandboxed.',
      choices: [
        { id: 'ask', label: 'Only Those in "allow"' },
        { id: 'trust', label: 'Any Command' },
      ],
    });
    permissions = choice === 'trust' ? 'trust' : permissions;
  }
  const approved = approves && (!agentsAsk || permissions === 'trust');
  const plans =
    makesPlans &&
    !approved &&
    (await choose(person, {
      text: 'Approve each task’s plan without asking?',
      detail: 'A plan names the commands that test its tasks. A task whose plan waits for approval is blocked.',
      choices: [
        { id: 'approve', label: 'Approve Them' },
        { id: 'block', label: 'Leave Them for Me' },
      ],
    }));
  if (limits.budgetUsd === null && metered) {
    const choices = [
      ...BUDGETS_USD.map((usd) => ({ id: String(usd), label: dollars(usd) })),
      { id: 'none', label: 'No Limit' },
    ];
    const choice = await choose(person, { text: 'How much may the scheduler spend in all?', choices });
    limits = { ...limits, budgetUsd: choice === 'none' ? null : Number(choice) };
  }
  return { settings: { ...settings, permissions, limits }, yes: approved || plans === 'approve' };
}
