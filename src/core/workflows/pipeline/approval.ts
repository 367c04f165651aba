import type { Choice, Fact, NewQuestion } from '../../journal/events';
import type { RunState } from '../../journal/state';
import { isUnfinished, wantedTasks } from '../../journal/words';
import { commandsOf } from '../../plans/approved-commands';
import type { Plan } from '../../plans/plan';
import { compose, labelled } from '../../prompts/sections';
import { multipliedText } from '../../reports/attempts';
import { widens } from '../../scopes/scope';
import { attemptCount } from '../../settings/attempts';
import { count, oneLine } from '../../wording';
import type { Run } from '../run';
import type { Blocked } from '../stages/work';
import type { World } from '../world';
import { isCalledOff } from './base-check';
import { type Draft, type PlanningRound, redraftPlan } from './planning';

const CHOICES: Choice[] = [
  { id: 'approve', label: 'Approve' },
  { id: 'send-back', label: 'Send Back', asks: 'What should the planner change?' },
  { id: 'cancel', label: 'Reject' },
];

/** A new plan would supersede a blocked task that a person has just sent on, so it gives way. */
export function isOvertaken(state: RunState): boolean {
  return wantedTasks(state).length > 0;
}

/** A person approves the plan, edits it, or sends it back. An edited plan is checked again. */
export async function approve(run: Run, planning: PlanningRound, first: Draft): Promise<Blocked | undefined> {
  let draft = first;
  /** This holds the person's last edit if it could not run, and why. */
  let refused: { text: string; problems: string[] } | undefined;

  for (let number = 1; ; number++) {
    const nested = run.nested(`approval-${number}`);
    if (!refused) {
      const { text, plan } = draft;
      nested.record(
        'proposed',
        { kind: 'plan.proposed', text, plan, round: planning.round },
        { kind: 'report.written', name: 'plan.md', text },
      );
    }
    const { answer, text } = await nested.step('answer', async (world) => {
      const edited = (): string => world.report('plan.md').text ?? draft.text;
      const isMoot = (state: RunState): boolean => isOvertaken(state) || isCalledOff(state, world.key);
      const agreed =
        !world.answer() &&
        (world.yes || run.spec.yes || isCovered(world.state, draft.plan)) &&
        edited() !== refused?.text;
      const answer = agreed
        ? { choice: 'approve' }
        : await world.askUnless(questionFor(world, draft, refused?.problems), isMoot);
      return { answer: isMoot(world.state) ? undefined : answer, text: edited() };
    });
    if (!answer) return { blocked: 'a blocked task was sent on meanwhile' };
    if (answer.choice === 'cancel') return { blocked: 'the plan was rejected' };
    refused = undefined;

    if (answer.choice === 'send-back') {
      const redraft = await redraftPlan(nested, planning, text, [
        answer.text || 'A person rejected this plan. Take another approach.',
      ]);
      if ('blocked' in redraft) return redraft;
      draft = redraft;
      continue;
    }
    const { plan, problems } =
      text === draft.text ? { ...draft, problems: [] } : await readEdit(nested, planning, text);
    if (problems.length > 0) {
      refused = { text, problems };
      continue;
    }
    const doubts = text === draft.text ? draft.doubts : [];
    nested.record(
      'approved',
      ...(await nested.read('leftovers', supersededFindings)),
      { kind: 'plan.approved', text, plan, round: planning.round },
      { kind: 'report.written', name: 'plan.md', text },
      ...doubts.map(
        (doubt): Fact => ({ kind: 'remark.made', subject: '', text: `plan approved despite: ${oneLine(doubt, 500)}` }),
      ),
    );
    return undefined;
  }
}

async function readEdit(run: Run, planning: PlanningRound, text: string): Promise<{ plan: Plan; problems: string[] }> {
  const { plan, problems } = await run.step('read', (world) => world.readPlan(text, planning.done));
  const reused = plan.tasks.filter(({ id }) => planning.superseded.includes(id));
  return {
    plan,
    problems: [...problems, ...reused.map(({ id, line }) => `Line ${line}: an earlier plan has the id ${id}.`)],
  };
}

/** A replan needs no approval if it has no command, scope or number of attempts beyond what the person has approved. */
function isCovered({ tasks, settings }: RunState, plan: Plan): boolean {
  const approved = tasks.map(({ planned }) => planned).filter(({ readonly }) => !readonly);
  const scopes = approved.map(({ scope }) => scope);
  const most = Math.max(attemptCount(settings), ...approved.map((task) => attemptCount(settings, task)));
  return (
    tasks.length > 0 &&
    plan.tasks.every((task) => attemptCount(settings, task) <= most) &&
    plan.tasks.every(
      ({ readonly, verify, scope }) =>
        readonly || ((!verify || approved.some((task) => task.verify === verify)) && !widens(scope, scopes)),
    )
  );
}

function questionFor(world: World, { plan, doubts }: Draft, problems?: string[]): NewQuestion {
  const { settings, tasks } = world.state;
  const writers = plan.tasks.filter(({ readonly }) => !readonly);
  const commands = commandsOf(plan, settings);
  const untested = settings.check ? [] : writers.filter(({ verify }) => !verify).map(({ id }) => id);
  return {
    kind: 'plan',
    subject: '',
    text: problems
      ? 'The edited plan cannot run. Correct it, then approve it.'
      : `Approve the plan "${oneLine(plan.title, 80)}" (${count(plan.tasks.length, 'task')})?`,
    detail: compose(
      labelled('Problems', problems),
      labelled(
        'It replaces these tasks, whose work is not merged',
        tasks
          .filter(isUnfinished)
          .map(({ id, planned, reason }) =>
            oneLine(`${id}: ${planned.goal} (${reason ? `blocked: ${reason}` : 'not started'})`, 400),
          ),
      ),
      labelled('It will run these commands', commands),
      multipliedText(plan, settings),
      labelled('These tasks have no command, and will run on review alone', untested.join(', ')),
      labelled('The plan reviewer still objects', doubts),
      !problems && labelled('Estimated cost', world.estimate(plan)),
    ),
    choices: CHOICES,
    file: world.report('plan.md').file,
  };
}

/** Findings on work that a new plan replaces are parked. A person's comment stays open, for the new tasks to settle. */
function supersededFindings({ findings, tasks }: RunState): Fact[] {
  const replaced = tasks.filter(({ status }) => status !== 'done').map(({ id }) => id);
  return findings
    .filter(({ subject, state, by }) => state === 'open' && by !== 'person' && replaced.includes(subject))
    .flatMap(({ subject, id }): Fact[] => [
      {
        kind: 'ruling.made',
        ruling: { subject, finding: id, what: 'park', why: 'its task was superseded, and is not merged', by: 'muster' },
      },
      { kind: 'finding.settled', subject, id, state: 'parked' },
    ]);
}
