import { type Draft, type DraftTask, draftTask, type Report } from './draft';
import { constraintsOf } from './headings';
import { allBlocks, type Block, descendants, labelOf, leadOf, type Markdown, sourceOf } from './markdown';
import { pathsInSentence } from './paths';

const TASK =
  /^\[([ x~-]?)\]\s+[*`[]{0,2}t(\d+[a-z]?(?:[.-]\d+)?)\b[*`\]]{0,2}[:.]?((?:\s*\[(?:P|US[\d, ]{1,20}|Story ?\d*)\])*)/i;
const DEPENDS = /\bdepends? on:?\s((?:[\s,&+`*–-]|and\b|through\b|to\b|t\d+[a-z]?(?:\.\d+)?\b){1,2000})/gi;
/** Such a task names what it runs or looks at, and may have to fix any file. */
const CHECKING = /^(run|verify|validate|measure|ensure|check|review)\b/i;
const DESIGN_DOCUMENT = /^(plan|spec|research|data-model|quickstart|tasks)\.md$/;

interface Entry {
  task: DraftTask;
  parallel: boolean;
  /** Tasks under one heading have the same number. */
  stage: number;
}

export function isSpecKit(markdown: Markdown): boolean {
  return tasksAmong(allBlocks(markdown)).length > 0;
}

export function isSpecKitLine(line: string): boolean {
  return TASK.test(line.replace(/^[-*+] +/, ''));
}

export function readSpecKit(markdown: Markdown, report: Report, maxTasks: number): Draft {
  const entries: Entry[] = [];
  let phase = '';
  for (const [stage, { heading, blocks }] of [
    { heading: undefined, blocks: markdown.preamble },
    ...markdown.sections,
  ].entries()) {
    const notes = blocks.filter(({ text }) => /^(purpose|goal|independent test|note)$/.test(labelOf(text)?.key ?? ''));
    const about = [heading?.text ?? '', ...notes.map(({ text }) => text)].join('\n\n').slice(0, 4000);
    const isPhase = (heading?.level ?? 0) <= 2 || /^\W*phase\b/i.test(about);
    if (isPhase) phase = about;
    const context = isPhase ? about : `${phase}\n\n${about}`;
    const items = tasksAmong(blocks);
    for (const item of items) entries.push({ ...readTask(markdown, item, context), stage });
    const strays = blocks.filter((item) => /^(\[ \]|T\d)/.test(leadOf(item)) && !TASK.test(leadOf(item)));
    for (const { line } of items.length > 0 ? strays : []) {
      report(line, 'This item is not run. A task begins with a box and an id, as in "- [ ] T001".', 'warning');
    }
  }
  addOrder(entries.filter(({ task }) => !task.done));
  const tasks = entries.map(({ task }) => task);
  const open = tasks.filter(({ done }) => !done);
  // A larger plan is refused anyway, so no time is spent on its ranges.
  if (open.length <= maxTasks) fillRanges(tasks, open);
  return { constraints: backgroundOf(markdown), tasks };
}

function tasksAmong(blocks: Block[]): Block[] {
  return descendants(blocks.filter(({ kind }) => kind === 'item')).filter((block) => TASK.test(leadOf(block)));
}

function readTask(markdown: Markdown, item: Block, context: string): Omit<Entry, 'stage'> {
  const [marks = '', tick = '', number, tags = ''] = TASK.exec(leadOf(item)) ?? [];
  const goal = leadOf(item).slice(marks.length).replace(/\s+/g, ' ').trim();
  const below = item.children.slice(1).filter((child) => !TASK.test(leadOf(child)));
  const prose = [goal, ...descendants(below).map(({ kind, text }) => (kind === 'paragraph' ? text : ''))].join('\n');
  const files = (pathsInSentence(prose) ?? []).filter((path) => !DESIGN_DOCUMENT.test(path));
  const accept = [goal, ...below.map((block) => sourceOf(markdown, [block]))].join('\n');
  const task = draftTask({
    id: `T${number}`,
    goal,
    line: item.line,
    done: tick.toLowerCase() === 'x',
    details: context.trim() && `This task is part of: ${context.trim()}`,
    files,
    accept,
    scope: { writable: CHECKING.test(goal) ? [] : files, forbidden: [] },
    depends: Array.from(prose.matchAll(DEPENDS)).flatMap(([, list = '']) =>
      Array.from(
        list.matchAll(/t(\d+[a-z]?(?:\.\d+)?)(?: ?(?:[–-]|through|to) ?t(\d+[a-z]?))?/gi),
        ([, from, to]) => `T${from}${to ? `..T${to}` : ''}`,
      ),
    ),
  });
  return { task, parallel: /\[p\]/i.test(tags) };
}

/** Each step waits for the one before it. A step is one task, or adjacent `[P]` tasks under one heading. */
function addOrder(entries: Entry[]): void {
  const steps: DraftTask[][] = [];
  for (const [at, { task, parallel, stage }] of entries.entries()) {
    const above = entries[at - 1];
    if (parallel && above?.parallel && above.stage === stage) steps.at(-1)?.push(task);
    else steps.push([task]);
  }
  for (const [at, step] of steps.entries()) {
    const before = (steps[at - 1] ?? []).map(({ id }) => id);
    // Between two wide steps, the first task waits for all and the others wait for it, so the links stay few.
    const gate = before.length * step.length > 4 * (before.length + step.length) ? step[0] : undefined;
    const lastWriter = new Map<string, string>();
    for (const task of step) {
      const sameFile = task.scope.writable.flatMap((path) => lastWriter.get(path) ?? []);
      for (const path of task.scope.writable) lastWriter.set(path, task.id);
      task.depends = [...(gate && gate !== task ? [gate.id] : before), ...sameFile, ...task.depends];
    }
  }
}

/** A range such as T3..T7 stands for the open tasks from the one to the other, in the file's order. */
function fillRanges(tasks: DraftTask[], open: DraftTask[]): void {
  const lineOf = new Map(tasks.map(({ id, line }) => [id, line]));
  for (const task of open) {
    const named = [...new Set(task.depends)].map((each) => each.split('..'));
    const spans = named.filter((ends) => ends.length > 1).map((ends) => ends.map((id) => lineOf.get(id)));
    const inside = ({ line }: DraftTask): boolean =>
      spans.some(([from = line + 1, to = 0]) => line >= from && line <= to);
    task.depends = [...(spans.length > 0 ? open.filter(inside) : []).map(({ id }) => id), ...named.flat()];
  }
}

/** Returns what the plan says about its design documents, its paths and its constraints. */
function backgroundOf(markdown: Markdown): string {
  const input = allBlocks(markdown).filter(({ text }) => /^(input|prerequisites)$/.test(labelOf(text)?.key ?? ''));
  const conventions = markdown.sections.find(({ heading }) => /^path conventions$/i.test(heading.text));
  return [
    input[0]?.text,
    sourceOf(markdown, conventions?.blocks ?? []),
    constraintsOf(markdown, ({ blocks }) => tasksAmong(blocks).length > 0),
  ]
    .filter(Boolean)
    .join('\n\n');
}
