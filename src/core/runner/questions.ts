import type { Decision, ToolUse } from '../agents/driver';
import type { Answer, Choice, Question } from '../journal/events';
import type { QuestionState } from '../journal/state';
import { messageOf } from '../problem';
import { oneLine } from '../reports/wording';
import { redact } from '../secrets';
import type { RunContext } from './context';

export type NewQuestion = Omit<Question, 'id' | 'key'>;

const PERMISSION_WAIT_MS = 5 * 60_000;

const PERMISSION_CHOICES: Choice[] = [
  { id: 'once', label: 'Allow Once' },
  { id: 'run', label: 'Allow for This Run' },
  { id: 'always', label: 'Always Allow in This Project' },
  { id: 'deny', label: 'Deny', asks: 'Why? The agent will read this.' },
];

/** Puts questions in the journal, and waits for the answers that the inbox brings. */
export class Questions {
  private readonly context: RunContext;
  private readonly waiting = new Map<string, () => void>();

  constructor(context: RunContext) {
    this.context = context;
    context.journal.onEvent((event) => event.type === 'question.closed' && this.waiting.get(event.id)?.());
  }

  /** A scheduler goes on to its next task rather than wait all night. */
  get canWait(): boolean {
    const { session, scheduled, state } = this.context;
    const schedules = state.spec.taskSkill !== undefined && session.job === undefined;
    return session.attended && !scheduled && !schedules;
  }

  /** The question outlives the runner: it may be answered while the run is paused. */
  async ask(key: string, draft: NewQuestion): Promise<Answer> {
    const { state, halt } = this.context;
    const asked = state.questions.findLast((question) => question.key === key && (question.open || question.answer));
    if (!asked) this.withdraw(key);
    const question = asked ?? this.pose({ ...draft, key });
    if (question.open && this.canWait) await this.closed(question, halt.signal);
    if (question.answer) return question.answer;
    throw halt.pause('question', `${question.text} (question ${question.id})`);
  }

  /** For a step that has ended without needing the answer. Steps whose names differ only after a `#` are one. */
  withdraw(key: string): void {
    const stem = (name?: string): string | undefined => name?.split('#', 1)[0];
    for (const question of this.context.state.questions) if (stem(question.key) === stem(key)) this.close(question);
  }

  async permit(who: { subject: string; name: string }, use: ToolUse, withdrawn: AbortSignal): Promise<Decision> {
    const { state, session, secrets, halt } = this.context;
    const what = use.kind === 'shell' ? use.command : `${use.tool} ${use.kind === 'other' ? use.detail : use.paths}`;
    const detail = redact(what, secrets);
    const lasting = (answer?: Answer): boolean => answer?.choice === 'run' || answer?.choice === 'always';
    if (state.questions.some((earlier) => earlier.detail === what && lasting(earlier.answer))) return { allow: true };
    const advice = 'Do without it, or say in your report what you needed it for.';
    if (!session.attended) return { allow: false, reason: `No one is here to allow this. ${advice}` };

    const question = this.pose({
      kind: 'permission',
      subject: who.subject,
      text: `${use.teammate ?? who.name} wants to ${use.kind === 'shell' ? 'run' : 'use'}: ${oneLine(detail, 200)}`,
      detail,
      choices: PERMISSION_CHOICES.filter(({ id }) => id !== 'always' || (use.kind === 'shell' && detail === what)),
    });
    await this.closed(question, AbortSignal.any([withdrawn, halt.stopSignal]), PERMISSION_WAIT_MS);
    this.close(question);
    const { answer } = question;
    if (!answer) return { allow: false, reason: `No one answered within five minutes. ${advice}` };
    if (answer.choice === 'deny') return { allow: false, reason: `The user denied this. ${answer.text || advice}` };
    if (answer.choice === 'always') await this.allowAlways(what);
    return { allow: true };
  }

  private async allowAlways(command: string): Promise<void> {
    try {
      const { allowAlways } = await import('../settings/init');
      allowAlways(this.context.project.root, command);
    } catch (error) {
      this.context.logs.note('Settings', `Allowed for this run only: ${messageOf(error)}`);
    }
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
