import { bodyOf, type Markdown, type Section, sourceOf, unwrap } from './markdown';

export interface TaskHeading {
  /** `T1: …` is short, and `Task 1: …` is long. Any other word before a colon is a task only if it has fields. */
  style: 'short' | 'long' | 'other';
  id: string;
  goal: string;
  done: boolean;
}

const NUMBERED = /^(?:t(?=\d)|task[ _#-]{0,2}t?)(\d+[a-z]?(?:[._-][a-z]?\d+[a-z]?)*)(?=$|[\s:：.)–—*`\]-])/i;
/** Models write a plan in the language that they are spoken to in. */
const TASK_WORDS = [
  'task|tarea|tarefa|tâche|aufgabe|attività|compito|taak|zadanie|úkol|görev|uppgift|opgave|oppgave|tehtävä|feladat',
  'tugas|nhiệm vụ|задача|задание|завдання|任务|任務|タスク|작업|태스크|משימה|المهمة|कार्य',
].join('|');
const WORDED = new RegExp(
  `^(?:${TASK_WORDS})[ _#№-]{0,2}(?:((?:[a-z]{1,3}[.-]?)?\\d+[a-z]?(?:[._-][a-z]?\\d+[a-z]?)*)(?=$|[\\s:：、.)–—*\`\\]-])|((?<= )[a-z]|[一二三四五六七八九十]{1,3})(?=\\**\\s?[:：、–—]))`,
  'i',
);
const NAMED = /^([^\s:*`]+)[*`]{0,2}:/;

export function taskHeading(text: string): TaskHeading | undefined {
  const [mark = '', tick] = /^\[([ x])\]\s*/i.exec(text) ?? [];
  const rest = unwrap(text.slice(mark.length).replace(/^(\p{Extended_Pictographic}\uFE0F?\s*)+/u, '')).replace(
    /^[*`[]{1,2}/,
    '',
  );
  const numbered = NUMBERED.exec(rest) ?? WORDED.exec(rest);
  const found = numbered ?? NAMED.exec(rest);
  if (!found) return undefined;
  const goal = rest.slice(found[0].length).replace(/^[*`\]]{0,2}\s*[:：、.)–—-]?(\*\*(?=\s))?/, '');
  return {
    style: numbered ? (/^t\d/i.test(rest) ? 'short' : 'long') : 'other',
    id: numbered ? idOf(numbered[1] ?? numbered[2] ?? '') : (found[1] ?? ''),
    goal: goal.replace(/\s+/g, ' ').trim(),
    done: tick?.toLowerCase() === 'x' || text.startsWith('✅'),
  };
}

/** `Task 3` is T3, and `Task A1` is A1. */
function idOf(label: string): string {
  if (/^[a-z]/i.test(label)) return label;
  const digit = (sign: string): number => '一二三四五六七八九'.indexOf(sign || '?') + 1;
  const [tens = '', units] = label.split('十');
  return `T${/^\d/.test(label) ? label : units === undefined ? digit(tens) : (digit(tens) || 1) * 10 + digit(units)}`;
}

export function isNumberedTask({ heading }: Section): boolean {
  return (taskHeading(heading.text)?.style ?? 'other') !== 'other';
}

export function isConstraints({ heading }: Section): boolean {
  return /^(global )?constraints?:?$/i.test(unwrap(heading.text));
}

export function constraintsOf(markdown: Markdown, isTask: (section: Section) => boolean): string {
  const endsAt = (section: Section): boolean => isTask(section) || isConstraints(section);
  let taskLevel = Number.POSITIVE_INFINITY;
  const parts = markdown.sections.flatMap((section, index) => {
    const { level, text } = section.heading;
    if (isTask(section)) taskLevel = level;
    else if (level <= taskLevel) taskLevel = Number.POSITIVE_INFINITY;
    // A plain "Constraints" heading under a task is that task's own.
    const isGlobal = isConstraints(section) && (level <= taskLevel || /global/i.test(text));
    return isGlobal ? [sourceOf(markdown, bodyOf(markdown, index, endsAt))] : [];
  });
  return parts.filter(Boolean).join('\n\n');
}

export function titleOf({ sections, preamble }: Markdown, firstTaskLine: number): string | undefined {
  const above = sections.filter((section) => section.heading.line < firstTaskLine && !isConstraints(section));
  const heading = (above.find((section) => section.heading.level === 1) ?? above[0])?.heading;
  const text = (heading ?? preamble.find((block) => block.kind === 'paragraph'))?.text ?? '';
  return unwrap(text.split('\n', 1)[0] ?? '').replace(/^tasks:\s*/i, '') || undefined;
}
