import type { RunSpec } from '../journal/events';
import type { Finding, Task } from '../journal/state';
import type { Plan, PlanTask } from '../plans/plan';
import { describeScope, describeScopes, type Scope } from '../scopes/scope';
import type { Skill } from '../skills/skill';
import { feedbackText, howToFixFeedback } from './feedback';
import { NO_CHANGE_STATUS } from './no-change';
import { rolePrompt } from './pipeline-roles';
import { bullets, compose, fenced, labelled, section } from './sections';

const replyWith = (...statuses: string[]): string => `Reply with a \`status\`:
- DONE: it is complete.
- DONE_WITH_CONCERNS: it is complete, and \`concerns\` lists what you doubt. The reviewer reads them.
${statuses.map((status) => `- ${status}\n`).join('')}- BLOCKED: something that you cannot change is in the way. Say exactly what. If it is a decision that only the person who owns this work can make, and a wrong guess would waste the work, put it in \`question\`, with the options that you see. Muster asks them, and you go on with their answer.
- ESCALATE: it is beyond you. Say where you got stuck.

In \`summary\`, say what you changed and name any interface that you made, since later tasks are built on your words. Give \`commitSubject\` only if this project has rules for commit messages.

If the work needs a file outside your scope, do what you can first, then reply with \`needs\`, whatever your status: each \`path\` and \`why\`. That is routine. Muster grants what is not forbidden, and you go on in this conversation. A manifest is granted for its dependencies, and its lockfile comes with it. Unless your scope already has them, only a person can grant the scripts that the checks run, or the configuration of tests, linters and CI.`;

const RULES = `Muster refuses writes outside your scope, commits for you, and then runs the verify command itself. What you say about tests counts for nothing, so run the command before you finish. Never delete, skip or weaken a test or a check to get it green: the reviewer is shown each such change.`;

const IMPLEMENTER = `You carry out one task of a larger plan, in a worktree of your own. Other agents have the other tasks. Do all that the task asks and nothing that it does not.

${RULES}

${replyWith(NO_CHANGE_STATUS)}`;

const FIXER = `You correct work that failed its tests or its review, or add what its owner has asked for. Deal with every point below at its cause, and change nothing else. If you are sure that a finding is wrong, leave the code and give the evidence in your summary.

${RULES}

${replyWith()}`;

const RESOLVER = `You settle a merge conflict. Both sides are finished work that someone wants, so the result must do all that each side did. Read both, combine them, and remove every conflict marker. Never take one side whole to make the conflict go away, and add nothing that neither side had. Do not merge a lockfile by hand: settle its manifest, then have the package manager write it again.

${RULES}

${replyWith()}`;

const MAX_GOAL_LENGTH = 8000;

/** Returns the run's goal. A user's own plan is reduced to its headings, since it holds every other task in full. */
export function goalOf({ assignment, plan: own }: RunSpec, plan?: Plan): string {
  const isPlan = own !== undefined && assignment.text.includes(own.text);
  const tasks = (plan ?? own?.plan)?.tasks.map(({ id, goal }) => `${id}: ${goal}`) ?? [];
  const goal = isPlan ? compose(assignment.title, bullets(tasks)) : assignment.text.trim() || assignment.title;
  return goal.length > MAX_GOAL_LENGTH ? `${goal.slice(0, MAX_GOAL_LENGTH)}\n[…cut]` : goal;
}

/** This says where an agent may write, and which commands Muster runs on its work. */
export interface Terms {
  scopes: Scope[];
  verify: string[];
}

function judgedBy(verify: string[]): string {
  if (verify.length === 0) return 'No command tests this work, so test it yourself.';
  return `Muster will judge your work by running ${verify.map((command) => `\`${command}\``).join(' and ')}`;
}

/** These hold for every task of a run. `check` verifies a task that has no command of its own. */
interface RunBrief {
  goal: string;
  constraints: string[];
  check?: string;
  /** This is the path of the person's checkout. */
  checkout?: string;
}

/** The brief is all that an implementer knows of the plan. */
export function briefText(
  task: PlanTask,
  { goal, constraints, check, checkout }: RunBrief,
  dependencies: Task[],
): string {
  const command = task.verify ?? check;
  return compose(
    `# ${task.id}: ${task.goal}`,
    task.details,
    section('Acceptance', task.accept !== task.details && task.accept),
    section('Bounds', [
      labelled('Read first', task.files.join(', ')),
      !task.readonly && `You may write ${describeScope(task.scope)}`,
      ...task.rules.map((rule) => `Forbidden: ${rule}`),
      !task.readonly && (command ? `Verify command: \`${command}\`` : judgedBy([])),
      checkout &&
        [command, task.accept, task.details].some((text) => text?.includes(checkout)) &&
        `${checkout} is the person's own copy. Use your working folder in its place, as Muster does when it tests.`,
    ]),
    section('Global Constraints', compose(...constraints)),
    section('The Goal of the Whole Run', compose('Whatever this task leaves of it is for other tasks.', fenced(goal))),
    ...dependencies.map(({ id, planned, report }) =>
      section(
        `Builds on ${id}: ${planned.goal}`,
        compose(
          !planned.readonly && labelled('It is merged, and was accepted on', planned.accept.slice(0, 2000)),
          report && `Its report:\n\n${fenced(report)}`,
        ) || 'It is merged.',
      ),
    ),
  );
}

export function findingsText(findings: Finding[]): string {
  return bullets(
    findings.map((finding) =>
      [
        problemText(finding),
        labelled('Suggested fix', finding.fix),
        labelled('An earlier try left it open', finding.reply),
        finding.state === 'open' && labelled('The last review found it not addressed', finding.evidence),
      ]
        .filter(Boolean)
        .join('\n'),
    ),
  );
}

function problemText({ id, severity, file, line, problem, by, planMandated, request, from }: Finding): string {
  const where = file ? ` at ${file}${line ? `:${line}` : ''}` : '';
  if (from) return feedbackText(`${id} (from the pull request)${where}`, from, problem);
  const demanded = planMandated ? ', demanded by the plan' : '';
  const whose = by === 'person' ? ', from the person who owns this work' : '';
  return `${id} (${request ? 'a request for more work' : severity}${whose}${demanded})${where}: ${problem}`;
}

export function implementerPrompt(skill: Skill, brief: string, failedBefore?: string): string {
  const earlier =
    failedBefore && `An earlier attempt was blocked, and its edits are in place:\n\n${fenced(failedBefore)}`;
  return rolePrompt(skill, 'implementer', IMPLEMENTER, brief, section('Earlier Attempt', earlier));
}

/** This continues the conversation of a writer that asked. The answer follows it. */
export const GO_ON_PROMPT =
  'Go on with your task. Your edits are in place. If no answer to your question follows, no one has answered: take the most reasonable choice and say which. Then give your whole reply again.';

/** This starts a new conversation after an attempt that gave up. */
export function secondAttemptPrompt(first: string, what: string): string {
  const advice =
    'Its edits, if any, are in place. Check its claim, read more widely than it did, and look for another way. ' +
    'Ask in `needs` for any path that it takes. If the task needs no edit, reply DONE_WITHOUT_CHANGE with the evidence. ' +
    'If there really is no way, reply BLOCKED and say what would have to change.';
  return compose(first, section('Second Attempt', compose('The first attempt ended like this:', fenced(what), advice)));
}

/** Tells a new fixer its role and the task. The implementer's own conversation already holds the task. */
export function fixerRecap(skill: Skill, brief: string, history: string[]): string {
  return rolePrompt(skill, 'fixer', FIXER, brief, section('What Has Been Tried', history));
}

function unmergedText(commit: string): string {
  const diff = `git diff --binary HEAD...${commit}`;
  return `Its edits were not merged, and are no longer in your working folder, whatever was said of them before. \`${diff}\` shows them. Keep what serves the open findings: \`${diff} | git apply\` brings all of it back.`;
}

export function fixPrompt(
  skill: Skill,
  findings: Finding[],
  red: string | undefined,
  { scopes, verify, unmerged }: Terms & { unmerged?: string },
  last: boolean,
  mayEscalate = false,
): string {
  return compose(
    section('The Tests Are Red, or the Commit Failed', red && fenced(red)),
    section('Open Findings', findingsText(findings)),
    section('The Earlier Try', unmerged && unmergedText(unmerged)),
    section('Now', [
      last
        ? 'This is the last fix. Make the smallest change that settles each point.'
        : 'Fix each point, and nothing else.',
      findings.some(({ request }) => request) &&
        'A request for more work is a task of its own: do all that it asks, with a test where behaviour changes.',
      ...howToFixFeedback(findings),
      mayEscalate &&
        'If a request is more than about twenty minutes of work, or is several pieces that each need a review, change nothing and reply ESCALATE. A planner will split it into tasks.',
      `You may write ${describeScopes(scopes)}`,
      judgedBy(verify),
      skill.formation === 'pipeline' && skill.roles.fixer?.prompt,
      'Reply with `status` and a `summary` that says, point by point, what you did.',
      // Only a pipeline's writers have had these explained.
      skill.formation !== 'pipeline' &&
        'For a decision that only the person can make, reply BLOCKED with a `question`. Ask for a path outside your scope in `needs`.',
    ]),
  );
}

export function resolverPrompt(
  skill: Skill,
  brief: string,
  conflicts: string[],
  others: string[],
  { scopes, verify }: Terms,
): string {
  return rolePrompt(
    skill,
    'resolver',
    RESOLVER,
    section('Conflicted Files', conflicts),
    section('“Ours” (HEAD): Merged Meanwhile', others),
    section('“Theirs”: The Work Being Merged', fenced(brief, 'markdown')),
    section('Scope', `For this merge you may write ${describeScopes(scopes)}`),
    section('The Test', judgedBy(verify)),
  );
}
