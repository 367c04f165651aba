import { basename, extname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { readTextFile, tooLarge } from '../documents/text-file';
import type { Problem } from '../problem';
import { oneLine } from '../wording';
import { isSpecKit, withLooseBoxes } from './boxes';
import { isChecklist, readChecklist } from './checklist';
import { checkTasks } from './checks';
import type { Draft, Report } from './draft';
import { fieldsIn } from './fields';
import { isNumberedTask, taskHeading, titleOf } from './headings';
import { reportHiddenTasks } from './hidden-tasks';
import { PLAN_LIMITS } from './limits';
import { allBlocks, type Markdown, parseMarkdown } from './markdown';
import { hasTaskFields, isWholeTask, readMusterFormat } from './muster-format';
import type { Plan } from './plan';
import { listsFilesByVerb, readSuperpowers } from './superpowers';

interface PlanOptions {
  maxTasks?: number;
  /** A replan passes the ids of finished tasks here. `depends` may name them, and no new task may take one. */
  done?: string[];
  /** A person may bring a design in prose. A planner's plan, or one that is being approved, needs tasks. */
  prose?: boolean;
}

/** Only Muster's format has these keys. */
const OWN_KEYS = ['verify', 'readonly', 'writable', 'forbidden', 'agent'];

const READERS = {
  muster: readMusterFormat,
  'spec-kit': readChecklist,
  checklist: readChecklist,
  superpowers: readSuperpowers,
  prose: (): Draft => ({ constraints: '', tasks: [] }),
};

/** Reads a plan in any supported format. It may run only if no problem is an error. Problems come in line order. */
export function readPlan(text: string, file: string, options: PlanOptions = {}): { plan: Plan; problems: Problem[] } {
  const problems = new Map<string, Problem>();
  const plan = readChecked(text, emptyPlan(file), options, (line, full, severity = 'error') => {
    const message = full.length > 600 ? `${full.slice(0, 300)}…${full.slice(-200)}` : full;
    problems.set(`${line}:${message}`, { file, line, message, severity });
  });
  const errorsFirst = [...problems.values()].sort((a, b) => a.severity.localeCompare(b.severity) || a.line - b.line);
  return { plan, problems: errorsFirst.slice(0, PLAN_LIMITS.problems).sort((a, b) => a.line - b.line) };
}

export function loadPlan(file: string): { text: string; plan: Plan; problems: Problem[] } {
  const read = readTextFile(file, PLAN_LIMITS.bytes);
  if ('problem' in read) return { text: '', plan: emptyPlan(file), problems: [read.problem] };
  return { text: read.text, ...readPlan(read.text, file, { prose: true }) };
}

function emptyPlan(file: string): Plan {
  return { title: basename(file, extname(file)), constraints: '', format: 'muster', tasks: [] };
}

function readChecked(text: string, empty: Plan, options: PlanOptions, report: Report): Plan {
  const { maxTasks = PLAN_LIMITS.tasks, done = [] } = options;
  const refuse = (line: number, message: string): Plan => {
    report(line, message);
    return empty;
  };
  const bytes = Buffer.byteLength(text);
  if (bytes > PLAN_LIMITS.bytes) return refuse(1, tooLarge(bytes, PLAN_LIMITS.bytes));
  const lines = text
    .replace(/^\uFEFF/, '')
    .split(/\r\n?|\n/)
    .map(cleanPastedLine);
  if (lines.length > PLAN_LIMITS.lines) {
    return refuse(1, `This plan has more than ${PLAN_LIMITS.lines} lines, which is the limit.`);
  }
  const binary = lines.findIndex((line) => line.includes('\0'));
  if (binary >= 0) return refuse(binary + 1, 'This file is not UTF-8 text. Save it as UTF-8.');

  const { markdown, format } = recognise(parseMarkdown(lines), options);
  const { constraints, tasks } = READERS[format](markdown, report, maxTasks);
  const open = tasks.filter((task) => !task.done);
  const excess = open[maxTasks];
  if (excess)
    return refuse(excess.line, `This plan has ${open.length} tasks to do, and the limit is ${maxTasks}. Split it.`);
  reportHiddenTasks(markdown, tasks, format === 'checklist', report);
  if (format === 'prose') {
    if (bytes > PLAN_LIMITS.proseBytes)
      return refuse(
        1,
        `${tooLarge(bytes, PLAN_LIMITS.proseBytes)} It is prose, which the planner must read whole. Split it.`,
      );
    // Prose with no heading begins with a sentence, which is no title.
    const heading = titleOf({ ...markdown, preamble: [] }, markdown.sections[1]?.heading.line ?? lines.length + 1);
    return { ...empty, format, title: oneLine(heading ?? empty.title, 200) };
  }
  if (tasks.length === 0) {
    return refuse(1, 'This file has no tasks. A task begins with "### T1: What to do", "### Task 1: …" or "- [ ] …".');
  }
  if (open.length === 0) report(1, 'Every task in this plan is marked as done, so there is nothing to run.');
  const title = titleOf(markdown, tasks[0]?.line ?? 0) ?? empty.title;
  return { title, constraints, format, tasks: checkTasks(tasks, done, report) };
}

/** Pasted text brings colour codes, and no-break spaces that would break a heading or a bullet. */
function cleanPastedLine(line: string): string {
  return (line.includes('\x1b') ? stripVTControlCharacters(line) : line).replace(/^(#.*|[\s*+-]+(\[.\]\s)?)/, (marks) =>
    marks.replaceAll('\u00a0', ' '),
  );
}

function recognise(markdown: Markdown, { prose }: PlanOptions): { markdown: Markdown; format: Plan['format'] } {
  const format = formatByIds(markdown);
  if (format) return { markdown, format };
  const loose = withLooseBoxes(markdown);
  if (isSpecKit(loose)) return { markdown: loose, format: 'spec-kit' };
  if (isChecklist(loose)) return { markdown: loose, format: 'checklist' };
  const hasText = allBlocks(markdown).some(({ kind }) => kind !== 'heading');
  return { markdown, format: prose && hasText ? 'prose' : 'muster' };
}

function formatByIds(markdown: Markdown): Plan['format'] | undefined {
  const headed = markdown.sections.filter(({ heading }) => taskHeading(heading.text));
  const numbered = headed.filter(isNumberedTask);
  const headings = numbered.flatMap(({ heading }) => taskHeading(heading.text) ?? []);
  const isLong = headings.length > 0 && headings.every(({ style }) => style === 'long');
  if (isLong && listsFilesByVerb(markdown)) return 'superpowers';
  // A model that follows spec-kit loosely gives each task a heading. Such a plan names no commands.
  const hasLongIds = headings.length > 0 && headings.every(({ id }) => /^T\d{3}/.test(id));
  const isOwn = numbered.some(({ blocks }) => fieldsIn(markdown, blocks).some(({ key }) => OWN_KEYS.includes(key)));
  const isForeign = isLong || (hasLongIds && !isOwn);
  if (headed.some(({ blocks }) => isWholeTask(markdown, blocks))) return 'muster';
  if (numbered.some(({ blocks }) => hasTaskFields(markdown, blocks)) && (isOwn || !isForeign)) return 'muster';
  if (isSpecKit(markdown)) return 'spec-kit';
  return isForeign ? 'superpowers' : headings.length > 0 ? 'muster' : undefined;
}
