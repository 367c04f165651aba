import { bodyOf, type Markdown, type Section, sourceOf, unwrap } from './markdown';

export interface TaskHeading {
  /** `T1: …` is short, and `Task 1: …` is long. Any other word before a colon is a task only if it has fields. */
  style: 'short' | 'long' | 'other';
  id: string;
  goal: string;
  done: boolean;
}

const NUMBERED = /^(?:(t)(?=\d)|task[ _#-]{0,2}t?)(\d+[a-z]?(?:[._-][a-z]?\d+[a-z]?)*)(?=$|[\s:：.)–—*`\]-])/i;
const NAMED = /^([^\s:*`]+)[*`]{0,2}:/;

export function taskHeading(text: string): TaskHeading | undefined {
  const [mark = '', tick] = /^\[([ x])\]\s*/i.exec(text) ?? [];
  const rest = unwrap(text.slice(mark.length)).replace(/^[*`[]{1,2}/, '');
  const numbered = NUMBERED.exec(rest);
  const found = numbered ?? NAMED.exec(rest);
  if (!found) return undefined;
  const goal = rest.slice(found[0].length).replace(/^[*`\]]{0,2}\s*[:：.)–—-]?(\*\*(?=\s))?/, '');
  return {
    style: numbered ? (numbered[1] ? 'short' : 'long') : 'other',
    id: numbered ? `T${numbered[2]}` : (found[1] ?? ''),
    goal: goal.replace(/\s+/g, ' ').trim(),
    done: tick?.toLowerCase() === 'x',
  };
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
