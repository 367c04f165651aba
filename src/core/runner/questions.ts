import { setTimeout as sleep } from 'node:timers/promises';
import type { Decision, ToolUse } from '../agents/driver';
import type { Answer, Choice, NewQuestion, Question } from '../journal/events';
import { openQuestions, type QuestionState, type RunState } from '../journal/state';
import { LEFT } from '../journal/words';
import { messageOf } from '../problem';
import { redact } from '../secrets';
import { type Permitted, patternsToSave } from '../shell/command-patterns';
import { oneLine } from '../wording';
import type { RunContext } from './context';
import { whenState } from './state-changes';

type Context = Pick<
  RunContext,
  'session' | 'project' | 'state' | 'journal' | 'halt' | 'secrets' | 'logs' | 'scheduled'
>;

interface Asking {
  subject: string;
  name: string;
}

const BRIEF_WAIT_MS = 5 * 60_000;

const ONCE: Choice = { id: 'once', label: 'Allow Once' };
const FOR_THE_RUN: Choice = { id: 'run', label: 'Allow for This Run' };
const DENY: Choice = { id: 'deny', label: 'Deny', asks: 'Why? The agent will read this.' };

function quoted(commands: string[]): string {
  return commands.map((command) => `"${command}"`).join(', ');
}

/** Says to the agent what would run instead, and to the person who reads the summary what would allow this. */
function refusalAdvice(use: ToolUse, { patterns, exact = [] }: Permitted, missing: string[]): string {
  const known = [...new Set([...exact, ...patterns])];
  return [
    missing.length > 0 && `It would run with ${oneLine(quoted(missing), 200)} under "allow".`,
    use.kind === 'shell' &&
      `What runs unasked: commands that only read in your folder${known.length > 0 ? `, ${oneLine(quoted(known), 2000)}` : ''}, joined with |, && or ; if you like.`,
    'Do without it, or say in your report what you needed it for.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Puts questions in the journal, and waits for the answers that the inbox brings. */
export class Questions {
  /** A person has chosen to always allow these patterns since this runner started. */
  readonly allowed: string[] = [];
  private readonly waiting = new Map<string, () => void>();

  constructor(private readonly context: Context) {
    context.journal.onEvent((event) => event.type === 'question.closed' && this.waiting.get(event.id)?.());
  }

  /** A scheduler goes on to its next task rather than wait all night. */
  get canWait(): boolean {
    const { session, scheduled, state } = this.context;
    const schedules = state.spec.taskSkill !== undefined && session.job === undefined;
    return session.attended && !scheduled && !schedules;
  }

  /** The question outlives the runner: it may be answered while the run is paused. */
  ask(key: string, draft: NewQuestion): Promise<Answer> {
    return this.askUnless(key, draft, () => false) as Promise<Answer>;
  }

  async askUnless(key: string, draft: NewQuestion, isMoot: (state: RunState) => boolean): Promise<Answer | undefined> {
    const { state, halt } = this.context;
    if (isMoot(state)) return undefined;
    const asked = state.questions.findLast((question) => question.key === key && (question.open || question.answer));
    if (!asked) this.withdraw(key);
    const question = asked ?? this.pose({ ...draft, key });
    if (question.open && this.canWait)
      await Promise.race([this.closed(question, halt.signal), whenState(this.context, isMoot)]);
    if (isMoot(state)) return undefined;
    if (question.answer) return question.answer;
    throw halt.pause('question', `${question.text} (question ${question.id})`);
  }

  /** Says whether an agent's question is worth waiting for. */
  get mayDecide(): boolean {
    return this.mayBeAnswered && !this.context.scheduled;
  }

  /** The question's key is not its step's, so neither the end of the step nor that of its job withdraws it. */
  leave(step: string, draft: NewQuestion): void {
    const key = LEFT + step;
    if (!this.context.state.questions.some((question) => question.key === key)) this.pose({ ...draft, key });
  }

  async askForAWhile(key: string, draft: NewQuestion): Promise<void> {
    if (!this.mayDecide) return;
    const question =
      this.context.state.questions.findLast((asked) => asked.key === key) ?? this.pose({ ...draft, key });
    await this.whileAnswerable(question, () => !question.open);
  }

  async awaitWord(seen: number): Promise<boolean> {
    const { state } = this.context;
    const last = openQuestions(state).findLast(({ kind }) => kind === 'decision');
    if (last && this.mayDecide) await this.whileAnswerable(last, ({ words }) => words > seen);
    return state.words > seen;
  }

  /** The time counts from when the question was asked, so a run that no one watches goes on by itself. */
  private async whileAnswerable({ askedAt }: QuestionState, isOver: (state: RunState) => boolean): Promise<void> {
    const { state, halt } = this.context;
    const left = askedAt + state.settings.limits.answerMinutes * 60_000 - Date.now();
    const over = new AbortController();
    const timeUp = sleep(Math.max(0, left), undefined, { signal: AbortSignal.any([over.signal, halt.signal]) });
    await Promise.race([timeUp.catch(() => {}), whenState(this.context, isOver)]);
    over.abort();
    halt.check();
  }

  /** Withdraws the question of a step that ended without it. Step names that differ only after a `#` count as one. */
  withdraw(key: string): void {
    const stem = (name?: string): string | undefined => name?.split('#', 1)[0];
    for (const question of this.context.state.questions) if (stem(question.key) === stem(key)) this.close(question);
  }

  /** Asks on behalf of an agent that is waiting: for five minutes at most, and only if someone could answer. */
  async askBriefly(draft: NewQuestion, withdrawn = this.context.halt.signal): Promise<Answer | undefined> {
    if (!this.mayBeAnswered) return undefined;
    const question = this.pose(draft);
    await this.closed(question, AbortSignal.any([withdrawn, this.context.halt.stopSignal]), BRIEF_WAIT_MS);
    this.close(question);
    return question.answer;
  }

  async permit(who: Asking, use: ToolUse, permitted: Permitted, withdrawn: AbortSignal): Promise<Decision> {
    const { state, secrets } = this.context;
    const what = use.kind === 'shell' ? use.command : `${use.tool} ${use.kind === 'other' ? use.detail : use.paths}`;
    // The question shows only the start of this, and half a secret could no longer be found.
    const detail = redact(what, secrets);
    const lasting = (answer?: Answer): boolean => answer?.choice === 'run' || answer?.choice === 'always';
    if (state.questions.some((earlier) => earlier.detail === what && lasting(earlier.answer))) return { allow: true };

    const patterns = use.kind === 'shell' && detail === what && !use.askedBy ? patternsToSave(what, permitted) : [];
    const always = { id: 'always', label: `Always Allow ${oneLine(quoted(patterns), 80)}` };
    const answer = await this.askBriefly(
      {
        kind: 'permission',
        subject: who.subject,
        text: `${use.teammate ?? who.name} wants to ${use.kind === 'shell' ? 'run' : 'use'}: ${oneLine(detail, 200)}${use.askedBy ? ` (asked because of ${use.askedBy})` : ''}`,
        detail,
        choices: [ONCE, FOR_THE_RUN, ...(patterns.length > 0 ? [always] : []), DENY],
      },
      withdrawn,
    );
    const advice = use.askedBy
      ? `It needs a person's yes because of ${use.askedBy}. Do not reach the same end in another way. Do without it, or say in your reply that you need it.`
      : refusalAdvice(use, permitted, patterns);
    const silence = this.mayBeAnswered ? 'No one answered within five minutes.' : 'No one is here to allow this.';
    if (!answer) return { allow: false, reason: `${silence} ${advice}` };
    if (answer.choice === 'deny') return { allow: false, reason: `The user denied this. ${answer.text || advice}` };
    if (answer.choice === 'always') {
      this.allowed.push(...patterns);
      await this.save((settings, root) => settings.allowAlways(root, ...patterns));
    }
    return { allow: true };
  }

  /** Keeps an answer in the project's settings. Where that fails, it still holds for this run. */
  async save(change: (settings: typeof import('../settings/init'), root: string) => void): Promise<void> {
    try {
      change(await import('../settings/init'), this.context.project.root);
    } catch (error) {
      this.context.logs.note('Settings', `Allowed for this run only: ${messageOf(error)}`);
    }
  }

  private get mayBeAnswered(): boolean {
    const { attended, detached } = this.context.session;
    return attended || detached === true;
  }

  private pose(draft: Omit<Question, 'id'>): QuestionState {
    const { journal, state } = this.context;
    journal.append({ type: 'question.asked', question: { ...draft, id: `Q${state.questions.length + 1}` } });
    return state.questions.at(-1) as QuestionState;
  }

  private close(question: QuestionState): void {
    if (question.open) this.context.journal.append({ type: 'question.closed', id: question.id });
  }

  private closed({ id }: QuestionState, signal: AbortSignal, timeoutMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
        this.waiting.delete(id);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs);
      this.waiting.set(id, end);
      signal.addEventListener('abort', end);
      if (signal.aborted) end();
    });
  }
}
