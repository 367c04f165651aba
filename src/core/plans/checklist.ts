import { type Box, boxesAmong, boxOf, isSpecKit } from './boxes';
import { type Draft, type DraftTask, draftTask, type Report } from './draft';
import { constraintsOf } from './headings';
import { allBlocks, type Block, descendants, labelOf, leadOf, type Markdown, sourceOf } from './markdown';
import { pathsInSentence } from './paths';
import { addOrder, type Entry, fillRanges } from './sequence';

const DEPENDS = /\bdepends? on:?\s((?:[\s,&+`*–-]|and\b|through\b|to\b|t\d+[a-z]?(?:\.\d+)?\b){1,2000})/gi;
const DEPENDS_ON_NUMBERS = /(?<![a-z])depends?(?: on:?|:)\s((?:[\s,&\d.]|and\b|tasks?\b){1,2000})/gi;
/** Such a task names what it runs or looks at, and may have to fix any file. */
const CHECKING = /^(run|verify|validate|measure|ensure|check|review)\b/i;
const DESIGN_DOCUMENT = /^(plan|spec|research|data-model|quickstart|tasks)\.md$/;
/** The boxes below such words say when the work is done, and are no work themselves. */
const CRITERIA =
  /^[\W\d]*((acceptance|success|exit|completion) criteria|definition of done|crit[eéè]r\S+ d\S* ?a[cs]+e|akzeptanzkriterien|验收标准|驗收標準|完了条件|受け入れ基準|критерии при)/i;
const ONLY_CHECKS = /^[\W\d]*(verif|validation|(manual )?test(ing| plan)|open questions)/i;
const MOST_CONTEXT = 4000;

/** A box that is a task, with the text around it. */
interface Found {
  box: Box;
  context: string[];
  /** These blocks belong to the task. */
  below: Block[];
  stage: unknown;
}

/**
 * Reads the checklists of spec-kit, Kiro and OpenSpec, and any other. Where boxes have ids such as T001, only those are
 * tasks. Otherwise each box is, unless it only groups others or is a step of a numbered one.
 */
export function readChecklist(markdown: Markdown, report: Report, maxTasks: number): Draft {
  const hasIds = isSpecKit(markdown);
  const found: Found[] = [];
  let phase = '';
  for (const { heading, blocks } of [{ heading: undefined, blocks: markdown.preamble }, ...markdown.sections]) {
    const notes = blocks.filter(({ text }) => /^(purpose|goal|independent test|note)$/.test(labelOf(text)?.key ?? ''));
    const about = [heading?.text ?? '', ...notes.map(({ text }) => text)].join('\n\n').slice(0, MOST_CONTEXT);
    const isPhase = (heading?.level ?? 0) <= 2 || /^\W*phase\b/i.test(about);
    if (isPhase) phase = about;
    const context = isPhase ? [about] : [phase, about];
    const tasks = hasIds ? tasksById(blocks, context, report) : tasksByPlace(markdown, blocks, context, report);
    for (const task of tasks) found.push(task);
  }
  const skipped = found.filter(({ box }) => box.optional && !box.ticked).map(({ box }) => box);
  if (skipped[0]) {
    const names = skipped.map(({ number, goal }) => number ?? goal).join(', ');
    report(skipped[0].item.line, `Optional tasks are not run: ${names}. To run one, remove its "*".`, 'warning');
  }
  const numbers = new Set(found.flatMap(({ box }) => box.number?.toLowerCase() ?? []));
  const isNumbered = hasIds || numbers.size === found.length;
  const entries = found.map((each, at) => entryOf(markdown, each, `T${isNumbered ? each.box.number : at + 1}`));
  const tasks = entries.map(({ task }) => task);
  if (!hasIds) keepEarlierDependencies(tasks, isNumbered);
  addOrder(entries.filter(({ task }) => !task.done));
  const open = tasks.filter(({ done }) => !done);
  // A larger plan is refused anyway, so no time is spent on its ranges.
  if (open.length <= maxTasks) fillRanges(tasks, open);
  return { constraints: backgroundOf(markdown, hasIds), tasks };
}

/** A design often has a few boxes, for its checks or its open questions. They are not the work. */
export function isChecklist(markdown: Markdown): boolean {
  const boxes = [{ heading: undefined, blocks: markdown.preamble }, ...markdown.sections].flatMap(
    ({ heading, blocks }) =>
      tasksByPlace(markdown, blocks, [heading?.text ?? ''], () => {}).filter(
        ({ box }) => box.number !== undefined || !ONLY_CHECKS.test(heading?.text ?? ''),
      ),
  );
  if (boxes.filter(({ box }) => box.number !== undefined).length > boxes.length / 2) return true;
  const own = boxes.reduce((sum, { box, below }) => sum + box.goal.length + sourceOf(markdown, below).length, 0);
  const other = markdown.lines.reduce((sum, line) => sum + line.trim().length, 0) - own;
  return boxes.length > 0 && other < Math.max(1000, 3 * own);
}

function tasksById(blocks: Block[], context: string[], report: Report): Found[] {
  const boxes = boxesAmong(blocks).filter(({ hasId }) => hasId);
  const strays = blocks.filter((item) => /^(\[ \]|T\d)/.test(leadOf(item)) && !boxOf(item)?.hasId);
  for (const { line } of boxes.length > 0 ? strays : []) {
    report(line, 'This item is not run. A task begins with a box and an id, as in "- [ ] T001".', 'warning');
  }
  return boxes.map((box) => {
    const below = box.item.children.slice(1).filter((child) => !boxOf(child)?.hasId);
    return { box, context, below, stage: blocks };
  });
}

function tasksByPlace(markdown: Markdown, blocks: Block[], headings: string[], report: Report): Found[] {
  const found: Found[] = [];
  const textOf = (own: Block[]): string => own.map((block) => sourceOf(markdown, [block])).join('\n');
  const visit = (siblings: Block[], context: string[], stage: unknown): void => {
    /** This is the text above a list, or the parent that a list numbers its subtasks after. */
    let above: { text: string; number?: string } = { text: '' };
    let [isInList, isReported] = [false, false];
    for (const [at, item] of siblings.entries()) {
      const box = boxOf(item);
      const last = found.at(-1);
      if (!box && isInList && item.kind === 'fence') last?.below.push(item);
      if (!box && item.kind !== 'item' && item.kind !== 'fence' && item.kind !== 'html') {
        above = { text: isInList ? item.text : `${above.text}\n\n${item.text}`.slice(-MOST_CONTEXT) };
        isInList = false;
      }
      if (item.kind !== 'item') continue;
      const inside = item.children.slice(1);
      const outer = above.number && !box?.number?.startsWith(`${above.number}.`) ? context : [...context, above.text];
      if (!box) {
        visit(inside, [...outer, leadOf(item)], item);
        continue;
      }
      isInList = true;
      const label = outer.findLast((text) => text.trim())?.trim() ?? '';
      if (!box.number && [label.split('\n').at(-1) ?? '', headings.at(-1) ?? ''].some((text) => CRITERIA.test(text))) {
        if (!isReported && !box.ticked) report(item.line, 'These boxes are criteria, so they are not run.', 'warning');
        isReported = true;
        continue;
      }
      const subtasks = boxesAmong(inside).filter(({ number }) => !box.number || number);
      const next = siblings[at + 1];
      const headsList = box.number !== undefined && next && boxOf(next)?.number?.startsWith(`${box.number}.`);
      // Kiro does not always tick a parent whose subtasks are done. Any other open box still stands for work.
      const isGroup = subtasks.some(({ ticked }) => !ticked || box.ticked || box.number);
      const text = `${box.goal}\n${textOf(inside.filter((child) => !boxOf(child)))}`.trim().slice(0, MOST_CONTEXT);
      if (isGroup) visit(inside, [...outer, text], item);
      else if (headsList) above = { text, number: box.number };
      else if (box.goal) found.push({ box, context: outer, below: inside, stage: outer === context ? stage : above });
    }
  };
  visit(blocks, headings, blocks);
  return found;
}

function entryOf(markdown: Markdown, { box, context, below, stage }: Found, id: string): Entry {
  const { goal, parallel, hasId } = box;
  const prose = [goal, ...descendants(below).map(({ kind, text }) => (kind === 'paragraph' ? text : ''))].join('\n');
  const files = (pathsInSentence(prose) ?? []).filter((path) => !DESIGN_DOCUMENT.test(path));
  const about = [...new Set(context.map((text) => text.trim()))].filter(Boolean).join('\n\n');
  const task = draftTask({
    id,
    goal,
    line: box.item.line,
    done: box.ticked || box.optional,
    details: about && `This task is part of: ${about}`,
    files,
    accept: [goal, ...below.map((block) => sourceOf(markdown, [block]))].join('\n'),
    // Only spec-kit asks that a task name every file. Elsewhere a scope is worth its refusals only beside other tasks.
    scope: { writable: (hasId || parallel) && !CHECKING.test(goal) ? files : [], forbidden: [] },
    depends: hasId ? idsNamedIn(prose) : numbersNamedIn(prose),
  });
  return { task, parallel, stage };
}

function idsNamedIn(prose: string): string[] {
  return Array.from(prose.matchAll(DEPENDS)).flatMap(([, list = '']) =>
    Array.from(
      list.matchAll(/t(\d+[a-z]?(?:\.\d+)?)(?: ?(?:[–-]|through|to) ?t(\d+[a-z]?))?/gi),
      ([, from, to]) => `T${from}${to ? `..T${to}` : ''}`,
    ),
  );
}

function numbersNamedIn(prose: string): string[] {
  return Array.from(prose.matchAll(DEPENDS_ON_NUMBERS)).flatMap(([, list = '']) =>
    Array.from(list.matchAll(/\d+(\.\d+)*/g), ([number]) => `T${number}`),
  );
}

/** A number after "depends on" may be a version or a requirement, so it counts only if an earlier task has it. */
function keepEarlierDependencies(tasks: DraftTask[], isNumbered: boolean): void {
  const earlier = new Set<string>();
  for (const task of tasks) {
    task.depends = task.depends.filter((id) => earlier.has(id));
    if (isNumbered) earlier.add(task.id);
  }
}

/** Returns what the plan says about its design documents, its paths and its constraints. */
function backgroundOf(markdown: Markdown, hasIds: boolean): string {
  const input = allBlocks(markdown).filter(({ text }) => /^(input|prerequisites)$/.test(labelOf(text)?.key ?? ''));
  const hasTasks = ({ blocks }: { blocks: Block[] }): boolean =>
    boxesAmong(blocks).some(({ hasId }) => hasId === hasIds);
  const general = hasIds ? /^path conventions$/i : /^(overview|notes)$/i;
  const sections = markdown.sections.filter((section) => general.test(section.heading.text) && !hasTasks(section));
  return [
    input[0]?.text,
    ...sections.map(({ blocks }) => sourceOf(markdown, blocks)),
    constraintsOf(markdown, hasTasks),
  ]
    .filter(Boolean)
    .join('\n\n');
}
