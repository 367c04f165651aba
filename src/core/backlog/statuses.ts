import type { Problem } from '../problem';
import { keyIn, oneLine, plainWord, type TaskSource, textIn, valueIn } from './fields';
import { type BacklogTask, TASK_STATUSES, type TaskStatus } from './task';

const WORDS: Record<TaskStatus, RegExp> = {
  backlog: /^(pending|todo|backlog|ready|open|new|)$/,
  active: /^(inprogress|active|doing|review|inreview)$/,
  done: /^(done|completed?|closed)$/,
  blocked: /^(blocked|deferred|cancell?ed|onhold|waiting|wontdo|wontfix|draft)$/,
};

/** Translates another tool's name for a status. */
export function statusOfWord(word: string): TaskStatus | undefined {
  const plain = plainWord(word);
  return TASK_STATUSES.find((status) => WORDS[status].test(plain));
}

/** Reads the status and reason of another tool's task. An unknown status counts as blocked, so it is not taken. */
export function statusFields(
  { file, values, lineOf }: TaskSource,
  understood: TaskStatus | undefined,
  problems: Problem[],
): Pick<BacklogTask, 'status' | 'reason'> {
  const value = valueIn(values, 'status') ?? '';
  const word = oneLine(typeof value === 'string' ? value : JSON.stringify(value), 80);
  const status = typeof value === 'string' ? understood : undefined;
  if (status && status !== 'blocked') return { status };
  if (!status) {
    const message = `The status "${word}" is not known, so this task counts as blocked.`;
    problems.push({ file, line: lineOf(keyIn(values, 'status') ?? 'status'), message, severity: 'warning' });
  }
  const reason = textIn(values, 'blocked_reason') || (plainWord(word) !== 'blocked' && `Its status is "${word}".`);
  return { status: 'blocked', ...(reason && { reason }) };
}
