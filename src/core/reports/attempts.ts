import type { AttemptChoice, AttemptFact, AttemptResult, Comparison, Crossing } from '../journal/attempt-facts';
import { type Attempt, type Contest, contestOf } from '../journal/attempts';
import { factsOf, isLive, type RunState } from '../journal/state';
import type { Plan } from '../plans/plan';
import { labelled } from '../prompts/sections';
import { attemptCount } from '../settings/attempts';
import type { Settings } from '../settings/settings';
import { count, oneLine, short } from '../wording';
import { shortCost } from './spend';

// This file works out how the attempts at a task stand, for every surface.

export interface AttemptView {
  number: number;
  agent: string;
  model?: string;
  /** This is how its first version fared, unless it had its turn and ended `blocked`. */
  status: AttemptResult | 'running' | 'interrupted' | 'blocked';
  chosen: boolean;
  /** This counts its writers, and the fixers of a chosen one. It is undefined if none reported a cost. */
  costUsd?: number;
  /** The contest's `base..commit` is its first version. An attempt that committed nothing has none. */
  commit?: string;
  /** Its files are those of this earlier attempt, which stands for both in the grid. */
  sameAs?: number;
  /** This is what is red, or why it failed or was blocked. */
  reason?: string;
  report?: string;
  /** This names its agent's log, once that has started. */
  log?: string;
}

export interface AttemptsView {
  subject: string;
  base: string;
  command?: string;
  attempts: AttemptView[];
  /** Row `code` has a cell for each of `tests`, in that order. It is missing until two different attempts are green. */
  grid?: { tests: number[]; rows: { code: number; cells: GridCell[] }[] };
  comparisons: Comparison[];
  /** `why` is whole sentences. */
  choice?: AttemptChoice;
}

export interface GridCell extends Omit<Crossing, 'result'> {
  result: Crossing['result'] | 'pending';
}

/** `subject` is a task's id, or empty for a unit. Returns undefined where there was only the usual one attempt. */
export function attemptsOf(run: RunState, subject: string): AttemptsView | undefined {
  const contest = contestOf(run, subject);
  if (!contest) return undefined;
  const { base, command, comparisons, choice } = contest;
  const attempts = contest.attempts.map((attempt) => viewOf(run, contest, attempt));
  return { subject, base, command, attempts, grid: gridOf(contest), comparisons, choice };
}

export function allAttempts(run: RunState): AttemptsView[] {
  const subjects = new Set(factsOf(run, 'attempts.started').map(({ subject }) => subject));
  return [...subjects].flatMap((subject) => attemptsOf(run, subject) ?? []);
}

function viewOf(run: RunState, { subject, choice }: Contest, attempt: Attempt): AttemptView {
  const { number, agent, model, result, head, sameAs, blocked, reason, report } = attempt;
  const calls = run.calls.filter((call) => call.subject === subject && call.attempt === number);
  const costs = calls.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    number,
    agent,
    model,
    status: blocked === undefined ? (result ?? (isLive(run) ? 'running' : 'interrupted')) : 'blocked',
    chosen: choice?.number === number,
    costUsd: costs.length > 0 ? Math.round(costs.reduce((sum, cost) => sum + cost) * 1e6) / 1e6 : undefined,
    commit: head,
    sameAs,
    reason: blocked ?? reason,
    report,
    log: calls[0]?.log,
  };
}

function gridOf({ attempts, crossings }: Contest): AttemptsView['grid'] {
  const green = attempts.filter(({ result, sameAs }) => result === 'green' && !sameAs).map(({ number }) => number);
  if (green.length < 2) return undefined;
  const cell = (code: number, tests: number): GridCell =>
    crossings.find((crossing) => crossing.code === code && crossing.tests === tests) ?? {
      code,
      tests,
      result: code === tests ? 'pass' : 'pending',
    };
  return { tests: green, rows: green.map((code) => ({ code, cells: green.map((tests) => cell(code, tests)) })) };
}

/** Returns undefined if the person can choose this attempt once the run has no runner. */
export function whyNotChoose(run: RunState, subject: string, number: number): string | undefined {
  const whose = subject || `Run ${run.id}`;
  const contest = contestOf(run, subject);
  if (!contest) return `${whose} had only one attempt.`;
  const attempt = contest.attempts.find((each) => each.number === number);
  if (!attempt) return `${whose} has no attempt ${number}. It has attempts 1 to ${contest.attempts.length}.`;
  if (contest.choice?.number === number) return `Attempt ${number} is the chosen one already.`;
  if (run.jobs.some(({ job, outcome }) => !outcome && (job.kind === 'work' || job.kind === 'changes')))
    return `Run ${run.id} has unfinished work. Resume it first.`;
  if (!attempt.head || attempt.rejected) return `Attempt ${number} has no commit to choose.`;
  const task = run.tasks.find(({ id }) => id === subject);
  const gone = task?.reverted ? 'has been reverted' : task?.status === 'superseded' && 'was replaced by a new plan';
  const closed = gone
    ? `${whose} ${gone}`
    : run.spec.parent
      ? `The work of run ${run.id} is on the branch of its scheduler`
      : task?.status !== 'blocked' && (run.landed || run.own.parts.length > 0) && `Run ${run.id} has begun to land`;
  if (!closed) return undefined;
  return `${closed}. To take attempt ${number} by hand, apply "git diff ${short(contest.base)} ${short(attempt.head)}".`;
}

/** `muster status --json` has this for a task or a unit with several attempts. */
export function attemptsJson(run: RunState, subject: string): Record<string, unknown> {
  const view = attemptsOf(run, subject);
  if (!view) return {};
  const attempts = view.attempts.map(({ number, agent, model, status, chosen, costUsd, commit, sameAs }) => ({
    ...{ number, agent, model: model ?? null, status, chosen, costUsd: costUsd ?? null },
    commit: commit ?? null,
    sameAs: sameAs ?? null,
    passes: view.grid?.rows.find(({ code }) => code === (sameAs ?? number))?.cells.flatMap(passed) ?? null,
  }));
  return { attempts, choice: view.choice ?? null };
}

function passed({ tests, result }: GridCell): number[] {
  return result === 'pass' ? [tests] : [];
}

export function agentText({ agent, model }: Pick<AttemptView, 'agent' | 'model'>): string {
  return oneLine(model ? `${agent} (${model})` : agent, 80);
}

/** Words an attempt as the cells of a row: its number, its agent, its status, its cost, and how it compares. */
export function attemptCells(run: RunState, view: AttemptsView, attempt: AttemptView): string[] {
  const { number, status, costUsd, chosen, sameAs, reason } = attempt;
  const cells = view.grid?.rows.find(({ code }) => code === number)?.cells.filter(({ tests }) => tests !== number);
  const having = (result: GridCell['result'], verb: string): string | undefined => {
    const numbers = cells?.filter((cell) => cell.result === result).map(({ tests }) => tests);
    return numbers?.length ? `${verb} the tests of ${numbers.join(', ')}` : undefined;
  };
  const notes = [
    chosen && 'chosen',
    sameAs && `the same as ${sameAs}`,
    having('pass', 'passes'),
    having('fail', 'fails'),
    having('unclear', 'unclear with'),
    (status === 'failed' || status === 'blocked') && oneLine(reason ?? ''),
  ];
  const cost = costUsd === undefined ? '-' : shortCost(run, costUsd);
  return [`${number}`, agentText(attempt), status, cost, notes.filter(Boolean).join('; ')];
}

export function choiceText({ number, by, why }: AttemptChoice): string {
  return `Attempt ${number} was chosen${by === 'selector' ? ' by the selector' : ''}. ${oneLine(why, 1000)}`;
}

/** Lists the attempts for `summary.md`, with an item for each subject. */
export function attemptItems(run: RunState): string[] {
  return allAttempts(run).map((view) => {
    const rows = view.attempts.map((attempt) => {
      const [number, agent, ...rest] = attemptCells(run, view, attempt);
      const commit = attempt.commit && `commit ${short(attempt.commit)}`;
      return `- Attempt ${number}, ${agent}: ${[commit, ...rest].filter((cell) => cell && cell !== '-').join(', ')}`;
    });
    const heading = view.choice ? choiceText(view.choice) : 'None has been chosen.';
    return [`${view.subject && `${view.subject}: `}${heading}`, ...rows].join('\n');
  });
}

/** Tells a person who approves a plan what its attempts multiply. Returns an empty text if each task has one. */
export function multipliedText({ tasks }: Plan, settings: Settings): string {
  const amounts = [...new Set(tasks.map((task) => attemptCount(settings, task)))].filter((amount) => amount > 1);
  const lines = amounts.map((amount) => {
    const ids = tasks.filter((task) => attemptCount(settings, task) === amount).map(({ id }) => id);
    const choosing = `${amount * (amount - 1)} runs against each other's tests and ${count(amount - 1, 'selector call')}`;
    return `${ids.join(', ')}: ${amount} implementers in place of one, and to choose among them up to ${choosing}`;
  });
  return labelled('These tasks get several attempts, of which only the best is reviewed', lines);
}

/** Words a fact as a line of the ledger or the log. */
export function attemptFactText(fact: AttemptFact): string {
  switch (fact.kind) {
    case 'attempts.started':
      return `${count(fact.attempts.length, 'attempt')}: ${fact.attempts.map(agentText).join(', ')}`;
    case 'attempt.ended': {
      const at = fact.head ? ` at ${short(fact.head)}` : '';
      return `attempt ${fact.number} ${fact.result}${at}${fact.reason ? ` — ${oneLine(fact.reason, 200)}` : ''}`;
    }
    case 'attempt.repeated':
      return `attempt ${fact.number} is the same change as attempt ${fact.sameAs}`;
    case 'attempts.crossed': {
      const verb = { pass: 'passes', fail: 'fails', unclear: 'has no clear result with' }[fact.result];
      return `attempt ${fact.code} ${verb} the tests of attempt ${fact.tests}`;
    }
    case 'attempts.compared':
      return `attempt ${fact.winner} beats attempt ${fact.between.find((number) => number !== fact.winner)}`;
    case 'attempt.chosen':
      return `attempt ${fact.number} chosen — ${oneLine(fact.why, 600)}`;
    case 'attempt.blocked':
      return `attempt ${fact.number} blocked — ${oneLine(fact.reason, 300)}`;
  }
}
