import { answerQuestion } from '../core/control/steer';
import { awaitedQuestions } from '../core/journal/jobs';
import { isLive, openQuestions, type QuestionState, type RunState } from '../core/journal/state';
import type { Project } from '../core/project';
import { compose, labelled } from '../core/prompts/sections';
import { oneLine, plain } from '../core/wording';
import type { Paint } from './paint';
import { ask } from './prompt';
import { indented, table } from './table';
import type { Terminal } from './terminal';
import { errorText } from './terminal';

export interface OpenQuestion {
  /** Under a scheduler, the question belongs to the task's own run. */
  run: string;
  question: QuestionState;
}

export function questionsIn(runs: RunState[]): OpenQuestion[] {
  return runs.flatMap((run) =>
    (isLive(run) ? awaitedQuestions(run) : openQuestions(run)).map((question) => ({
      run: run.id,
      question: withTasks(run, question),
    })),
  );
}

/** The editor shows a plan beside its question. A terminal has only the question. */
function withTasks({ plan }: RunState, question: QuestionState): QuestionState {
  if (question.kind !== 'plan' || !plan) return question;
  const tasks = plan.plan.tasks.map(({ id, goal, depends, readonly, scope }) => {
    const writes = readonly ? 'read-only' : `writes ${oneLine(scope.writable.join(', '), 100) || 'anywhere'}`;
    return `${id}: ${oneLine(goal, 100)} (${writes}${depends.length > 0 ? `; after ${oneLine(depends.join(', '), 60)}` : ''})`;
  });
  return { ...question, detail: compose(labelled('Tasks', tasks), question.detail) };
}

function detailOf({ detail, file }: QuestionState): string {
  return [detail?.trimEnd(), file && `You may edit it before you answer: ${file}`].filter(Boolean).join('\n\n');
}

export function questionLines({ run, question }: OpenQuestion, paint: Paint): string[] {
  const detail = plain(detailOf(question));
  const commands = question.choices.map(({ id, label, asks }) => [
    paint('cyan', oneLine(`muster answer ${run} ${question.id} ${id}${asks ? ' [TEXT]' : ''}`)),
    oneLine(label),
  ]);
  return [
    `${paint('yellow', question.id)} ${paint('bold', plain(question.text))}`,
    ...(detail ? indented(detail, '    ') : []),
    ...table(commands, '  '),
  ];
}

const keyOf = ({ run, question }: OpenQuestion): string => `${run} ${question.id}`;

/** Puts a followed run's questions to the person, one at a time. */
export class InlineQuestions {
  private readonly put = new Set<string>();
  private current?: { key: string; drop: AbortController; settled: Promise<void> };

  constructor(
    private readonly terminal: Terminal,
    private readonly project: Project,
  ) {}

  /** Nothing else may write to the terminal while this is true. */
  get asking(): boolean {
    return this.current !== undefined;
  }

  /** Takes back the question on screen unless it is among `open`. */
  async dropClosed(open: OpenQuestion[]): Promise<void> {
    const { current } = this;
    if (!current || open.some((candidate) => keyOf(candidate) === current.key)) return;
    current.drop.abort();
    await current.settled;
  }

  nextOf(open: OpenQuestion[]): OpenQuestion | undefined {
    return this.asking ? undefined : open.find((candidate) => !this.put.has(keyOf(candidate)));
  }

  begin(open: OpenQuestion): void {
    this.put.add(keyOf(open));
    const drop = new AbortController();
    const settled = this.askPerson(open, drop.signal).finally(() => {
      this.current = undefined;
    });
    this.current = { key: keyOf(open), drop, settled };
  }

  private async askPerson(open: OpenQuestion, dropped: AbortSignal): Promise<void> {
    const { terminal } = this;
    const { run, question } = open;
    for (;;) {
      const answer = await ask(terminal, { ...question, detail: detailOf(question) }, dropped);
      if (terminal.interrupted.aborted) return;
      if (dropped.aborted) return terminal.notify(`${question.id} was answered elsewhere, or is no longer asked.`);
      if (!answer) return terminal.notify(`${question.id} stays open: muster answer ${run} ${question.id} CHOICE`);
      try {
        return await answerQuestion(this.project, run, question.id, answer);
      } catch (error) {
        terminal.notify(errorText(error));
      }
    }
  }
}
