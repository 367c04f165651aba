import type { AttemptChoice, AttemptEnd } from '../../journal/attempt-facts';
import { type Attempt, type Contest, contestOf } from '../../journal/attempts';
import type { Cause, Fact } from '../../journal/events';
import type { RunState } from '../../journal/state';
import { othersText } from '../../prompts/attempts';
import { redText } from '../../prompts/retries';
import { compose } from '../../prompts/sections';
import type { Role } from '../../roles';
import { chooseAgent } from '../../skills/agent-choice';
import { oneLine } from '../../wording';
import type { Run } from '../run';
import { adoptionFacts, attemptIn, filtered, rangeOfAttempt } from './adoption';
import { crossAttempts } from './crossing';
import { reviewAndFix } from './fix-loop';
import { select } from './selection';
import { verify } from './verify';
import { type Blocked, conversationOf, newWork, releaseWorktree, takeWorktree, type Work } from './work';

/** A formation says with this how its work is written, and what follows for the attempt that is chosen. */
export interface Rules {
  count: number;
  role: Role;
  /** Writes one attempt, and returns its report. `failedBefore` is why it did not finish in an earlier job. */
  write(run: Run, work: Work, failedBefore?: string): Promise<string | Blocked>;
  /** A unit has no reviewer, so only a red attempt goes through the fix loop. */
  reviewsGreen: boolean;
}

/**
 * Has the work written several times side by side, and takes the best attempt through review and fixes. If that ends
 * blocked, the runner-up gets its turn. `work` is left as the attempt that had the last turn.
 */
export async function bestOf(run: Run, work: Work, rules: Rules): Promise<Blocked | undefined> {
  const causes = await writeAll(run, work, rules);
  const choice = await chooseNext(run.nested('best'), work);
  if (!choice) return noneFinished(await contestIn(run, 'failed', work.subject), causes);
  return orRunnerUp(run, work, rules, await takeTurn(run.nested('turn'), work, choice, rules));
}

/** Gives one more attempt its turn, if the chosen one is `blocked`. */
export async function orRunnerUp(run: Run, work: Work, rules: Rules, blocked?: Blocked): Promise<Blocked | undefined> {
  if (!blocked || isForPerson(blocked.cause)) return blocked;
  const choice = await run.read('choice', (state) => contestOf(state, work.subject)?.choice as AttemptChoice);
  noteBlocked(run, 'blocked', work, choice.number, blocked);
  // A person's own choice is not overruled.
  const next = choice.by === 'person' ? undefined : await chooseNext(run.nested('runner-up'), work);
  if (!next) return blocked;

  const second = await takeTurn(run.nested('second-turn'), work, next, rules);
  if (!second || isForPerson(second.cause)) return second;
  noteBlocked(run, 'second-blocked', work, next.number, second);
  const first = `Before that, attempt ${choice.number} was blocked: ${oneLine(blocked.blocked, 500)}`;
  return { ...second, blocked: `${second.blocked}\n${first}` };
}

/** An agent that a person stopped, or that has asked them something, has not lost. */
function isForPerson(cause: Cause | undefined): boolean {
  return cause?.kind === 'stopped' || cause?.kind === 'question';
}

function contestIn(run: Run, name: string, subject: string): Promise<Contest> {
  return run.read(name, (state) => contestOf(state, subject) as Contest);
}

/** Writes and tests each attempt that has not finished yet. Returns why some did not finish now. */
async function writeAll(run: Run, work: Work, rules: Rules): Promise<(Cause | undefined)[]> {
  const { subject } = work;
  const { base, starts } = await run.read('starts', (state) => startsOf(state, work, rules));
  const attempts = starts.map(({ number, agent, model }) => ({ number, agent, model }));
  run.record('started', { kind: 'attempts.started', subject, base, command: work.verify[0], attempts });
  const causes = await Promise.all(
    starts.map(({ number, head = base, reason, conversation }) => {
      // All attempts stay on one base, so none waits for a path or is moved to a newer head. The queue settles that.
      const own = newWork({ ...work, base, head, conversation, attempt: number, waitForPaths: undefined });
      return writeOne(apart(run.nested(`attempt-${number}`), work, number), own, number, rules, reason);
    }),
  );
  await crossAttempts(run.nested('cross'), await contestIn(run, 'written', subject));
  return causes;
}

interface Start extends Pick<Attempt, 'number' | 'agent' | 'model' | 'head' | 'reason'> {
  conversation?: string;
}

function startsOf(state: RunState, { subject, base }: Work, { count, role }: Rules): { base: string; starts: Start[] } {
  const contest = contestOf(state, subject);
  const { skill, model: modelFlag } = state.spec;
  const starts = Array.from({ length: count }, (_, index): Start[] => {
    const number = index + 1;
    const { result = 'failed', head, reason } = contest?.attempts[index] ?? {};
    const served = chooseAgent(state.settings, { role, skill, modelFlag, attempt: number });
    const conversation = conversationOf(state, subject, number);
    return result === 'failed' ? [{ number, ...served, head, reason, conversation }] : [];
  });
  return { base: contest?.base ?? base, starts: starts.flat() };
}

/** An attempt's agent has a name and a log of its own, and its commits and its report are not yet the subject's. */
function apart(run: Run, { subject }: Work, attempt: number): Run {
  const words = [subject, 'attempt', attempt].filter(Boolean);
  return filtered(
    run,
    (call) => ({ ...call, attempt, name: words.join(' '), log: words.join('-') }),
    (facts) =>
      facts
        .filter(({ kind }) => kind !== 'work.committed' && kind !== 'report.written')
        .map(
          (fact): Fact => (fact.kind === 'remark.made' ? { ...fact, text: `attempt ${attempt}: ${fact.text}` } : fact),
        ),
  );
}

async function writeOne(
  run: Run,
  work: Work,
  number: number,
  rules: Rules,
  failedBefore?: string,
): Promise<Cause | undefined> {
  work.head = (await takeWorktree(run, work)).head;
  const written = await rules.write(run, work, failedBefore);
  const { subject, base, head } = work;
  const end = typeof written === 'string' ? { report: written, ...(await tested(run, work)) } : undefined;
  const failure = typeof written === 'string' ? undefined : written;
  await releaseWorktree(run, work);
  run.record('ended', {
    kind: 'attempt.ended',
    subject,
    number,
    head: head === base ? undefined : head,
    rejected: work.uncommitted || undefined,
    ...(end ?? { result: 'failed', reason: failure?.blocked }),
  });
  return failure?.cause;
}

async function tested(run: Run, work: Work): Promise<Pick<AttemptEnd, 'result' | 'reason' | 'ms'>> {
  const { head, verify: commands, worktree, rejection } = work;
  if (rejection !== undefined) return { result: 'red', reason: rejection };
  const check = await run.step('verify', ({ worktrees }) => worktrees.check(head, commands, worktree));
  if (!check) return { result: 'untested' };
  return check.green ? { result: 'green', ms: check.ms } : { result: 'red', reason: redText(check) };
}

function noneFinished({ attempts }: Contest, causes: (Cause | undefined)[]): Blocked {
  const reasons = attempts.map(({ number, reason = '' }) => `Attempt ${number}: ${oneLine(reason, 1000)}`);
  const cause = causes.find(isForPerson) ?? causes.find(Boolean);
  return { blocked: ['no attempt finished.', ...reasons].join('\n'), cause };
}

async function chooseNext(run: Run, work: Work): Promise<AttemptChoice | undefined> {
  const contest = await contestIn(run, 'contest', work.subject);
  const choice = await select(run, work, contest);
  const before = contest.choice;
  return choice && before ? { ...choice, why: `Attempt ${before.number} ended blocked. ${choice.why}` } : choice;
}

/** Makes the attempt the subject's work, which then goes the way of any other. */
async function takeTurn(run: Run, work: Work, choice: AttemptChoice, rules: Rules): Promise<Blocked | undefined> {
  const { subject, label, title, brief, scopes, verify: commands, round, waitForPaths } = work;
  const { number } = choice;
  const contest = await contestIn(run, 'contest', subject);
  const { facts, conversation } = await run.read('adoption', (state) => ({
    facts: adoptionFacts(state, contest, choice),
    conversation: conversationOf(state, subject, number),
  }));
  run.record('chosen', ...facts);

  const { result, report, reason, rejected: uncommitted } = attemptIn(contest, number);
  const kept = { subject, label, title, brief, scopes, verify: commands, round, waitForPaths };
  const own = { ...rangeOfAttempt(contest, number), attempt: number, report, conversation, uncommitted };
  // The scheduler knows a task by this very object, so it is emptied and filled again.
  for (const key of Object.keys(work)) Reflect.deleteProperty(work, key);
  Object.assign(work, newWork({ ...kept, ...own }));
  if (result !== 'red' && !rules.reviewsGreen) return undefined;

  await takeWorktree(run, work);
  const red = await verify(run, work, uncommitted ? reason : undefined);
  const others = contest.attempts.filter((other) => other.number !== number && !other.sameAs);
  const account = red && result === 'red' && othersText(others);
  if (account) work.history.push(account);
  const blocked = await reviewAndFix(run, work, red && compose(red, account));
  await releaseWorktree(run, work);
  return blocked;
}

function noteBlocked(run: Run, name: string, work: Work, number: number, { blocked: reason }: Blocked): void {
  const { subject, base, head } = work;
  run.record(name, { kind: 'attempt.blocked', subject, number, reason, base, head });
}
