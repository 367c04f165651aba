import { MAX_ATTEMPTS } from '../settings/attempts';
import { commandIn, isProse } from './commands';
import { type Draft, type DraftTask, draftTask, type Report } from './draft';
import { type Field, fieldsIn, KEYS, type Key, keyOf } from './fields';
import { constraintsOf, isConstraints, isNumberedTask, type TaskHeading, taskHeading } from './headings';
import { type Block, bodyOf, descendants, labelOf, leadOf, type Markdown, type Section, unwrap } from './markdown';
import { entriesByLine, pathsAndRules, pathsIn, saysNothing } from './paths';
import { isPlaceholder, placeholderIn, placeholderMessage } from './placeholders';

type Fields = Partial<Record<Key, Field>>;

/** This needs two keys, because ordinary prose also has lines such as "Files: …". */
export function hasTaskFields(markdown: Markdown, blocks: Block[]): boolean {
  return new Set(fieldsIn(markdown, blocks).map(({ key }) => key)).size >= 2;
}

/** Tells whether these are the keys that make a whole task, which prose hardly has together. */
export function isWholeTask(markdown: Markdown, blocks: Block[]): boolean {
  const keys = new Set(fieldsIn(markdown, blocks).map(({ key }) => key));
  return (
    keys.size >= 2 &&
    (keys.has('readonly') || keys.has('agent') || keys.has('writable') || (keys.has('accept') && keys.has('verify')))
  );
}

export function readMusterFormat(markdown: Markdown, report: Report): Draft {
  const taskSections = new Set(
    markdown.sections.filter(
      (section) =>
        isNumberedTask(section) || (taskHeading(section.heading.text) && hasTaskFields(markdown, section.blocks)),
    ),
  );
  const isTask = (section: Section): boolean => taskSections.has(section);
  const endsTask = (section: Section): boolean =>
    isTask(section) || /^\W*global constraints/i.test(section.heading.text);
  const tasks: DraftTask[] = [];
  let readUpTo = 0;
  for (const [index, section] of markdown.sections.entries()) {
    const { line, text } = section.heading;
    const heading = taskHeading(text);
    if (heading && isTask(section)) {
      const body = bodyOf(markdown, index, endsTask);
      tasks.push(readTask(markdown, heading, line, body, heading.done ? () => {} : report));
      readUpTo = body.at(-1)?.end ?? line;
    } else if (line >= readUpTo) {
      if (isConstraints(section)) reportPlaceholders(section.blocks, 'the constraints', report);
      reportStrayFields(markdown, section.blocks, report);
    }
  }
  reportStrayFields(markdown, markdown.preamble, report);
  return { constraints: constraintsOf(markdown, isTask), tasks };
}

/** A task whose heading was mistyped must not drop out of the plan in silence. */
function reportStrayFields(markdown: Markdown, blocks: Block[], report: Report): void {
  const [first] = fieldsIn(markdown, blocks);
  if (!first || !hasTaskFields(markdown, blocks)) return;
  report(first.line, 'These keys belong to no task, as the heading above has no id. Write it as "### T1: What to do".');
}

function readTask(markdown: Markdown, heading: TaskHeading, line: number, body: Block[], report: Report): DraftTask {
  const { id, goal, done } = heading;
  const found = fieldsIn(markdown, body);
  const fields: Fields = {};
  for (const field of found) {
    const first = fields[field.key];
    if (first) report(field.line, `${id} already has "${field.key}" on line ${first.line}. Keep one of the two.`);
    else fields[field.key] = field;
  }
  reportUnknownKeys(body, report);
  reportPlaceholders(body, id, report, new Set(found.filter(({ key }) => key === 'verify').map((each) => each.line)));
  const given = (key: Key): string => {
    const field = fields[key];
    if (!field || saysNothing(field.value)) return '';
    // A folder may well be called todo.
    const isPath = ['files', 'writable', 'forbidden'].includes(key) && unwrap(field.value) === 'todo';
    const isUnwritten = isPlaceholder(field.value) || /^(TODO|TBD|FIXME):/.test(field.value);
    if (isUnwritten && !isPath) report(field.line, placeholderMessage(unwrap(field.value).split(':')[0] ?? '', id));
    return field.value;
  };

  const readonly = isReadonly(fields, report);
  const [files, writable] = [pathsIn(given('files')), pathsIn(given('writable'))];
  const { paths: forbidden, rules } = pathsAndRules(given('forbidden'));
  const [accept, verify] = [given('accept'), commandIn(given('verify'))];
  if (!readonly && !accept) {
    report(fields.accept?.line ?? line, `${id} writes, so it needs "accept": what must be true when it is done.`);
  }
  if (!readonly && !verify) {
    report(fields.verify?.line ?? line, `${id} writes, so it needs "verify": a command that passes when it is done.`);
  }
  const inWords = isProse(fields.verify?.value ?? '') && verify !== '';
  if (!readonly && inWords) {
    const message = `The "verify" of ${id} is not a shell command, so the project's check verifies it instead.`;
    report(fields.verify?.line ?? line, message, 'warning');
  }
  if (readonly && fields.writable && writable.length > 0) {
    report(fields.writable.line, `${id} is read-only, so "writable" has no effect.`, 'warning');
  }
  const budget = budgetOf(fields.budget, report);
  const attempts = attemptsOf(fields.attempts, report);
  if (readonly && fields.attempts && attempts) {
    report(fields.attempts.line, `${id} is read-only, so "attempts" has no effect.`, 'warning');
  }
  return draftTask({
    id,
    goal,
    line,
    done,
    details: detailsOf(markdown, body, found),
    files,
    accept: inWords ? `${accept}\n${verify}`.trim() : accept,
    readonly,
    scope: { writable: writable.length > 0 ? writable : files, forbidden },
    rules,
    depends: idsIn(given('depends')),
    ...(verify && !inWords && { verify }),
    ...(budget && { budget }),
    ...(attempts && { attempts }),
    lines: {
      files: fields.files?.line,
      writable: (writable.length > 0 ? fields.writable : fields.files)?.line,
      forbidden: fields.forbidden?.line,
      depends: fields.depends?.line,
    },
  });
}

function isReadonly({ readonly, agent }: Fields, report: Report): boolean {
  const kind = agent && !saysNothing(agent.value) ? unwrap(agent.value).toLowerCase() : undefined;
  const said = readonly && !saysNothing(readonly.value) ? unwrap(readonly.value) : undefined;
  const result = said === undefined ? kind === 'explore' : /^(true|yes)\b/i.test(said);
  if (readonly && said !== undefined && !result && !/^(false|no)\b/i.test(said)) {
    report(readonly.line, `"readonly" must be true or false, not "${said}".`);
  }
  const expected = result ? 'explore' : 'general';
  if (agent && kind !== undefined && !kind.startsWith(expected)) {
    report(agent.line, `"agent" follows from "readonly", so this task gets ${expected}, not "${kind}".`, 'warning');
  }
  return result;
}

function budgetOf(field: Field | undefined, report: Report): number | undefined {
  if (!field || saysNothing(field.value)) return undefined;
  const calls = /^([1-9]\d{0,5})( (tool )?calls)?$/i.exec(unwrap(field.value))?.[1];
  if (!calls) report(field.line, `"budget" must be a whole number of tool calls above 0, not "${field.value}".`);
  return calls ? Number(calls) : undefined;
}

function attemptsOf(field: Field | undefined, report: Report): number | undefined {
  if (!field || saysNothing(field.value)) return undefined;
  const attempts = Number(/^([1-9]\d?)( attempts?)?\.?$/i.exec(unwrap(field.value))?.[1]);
  if (attempts <= MAX_ATTEMPTS) return attempts;
  report(field.line, `"attempts" must be a whole number from 1 to ${MAX_ATTEMPTS}, not "${field.value}".`);
  return undefined;
}

function idsIn(value: string): string[] {
  return entriesByLine(value.replace(/\([^()]*\)/g, ''))
    .flat()
    .flatMap((entry) =>
      entry
        .replace(/\btask[ _#-]{0,2}t?(?=\d)/gi, 'T')
        .replace(/\btask (?=[a-z]{1,3}\d)/gi, '')
        .split(/\s+/),
    )
    .map((word) => unwrap(word.replace(/\.$/, '')).replace(/^#?(?=\d+$)/, 'T'))
    .filter((word) => !/^(and|&|\+)$/i.test(word) && !saysNothing(word));
}

function detailsOf({ lines }: Markdown, body: Block[], fields: Field[]): string {
  const starts = [body[0]?.line ?? 1, ...fields.map(({ end }) => end)];
  return starts
    .flatMap((start, at) => lines.slice(start - 1, (fields[at]?.line ?? body.at(-1)?.end ?? 1) - 1))
    .join('\n')
    .trim();
}

function reportUnknownKeys(body: Block[], report: Report): void {
  for (const item of body) {
    const key = labelOf(leadOf(item))?.key;
    if (!key || key.includes(' ') || keyOf(leadOf(item))) continue;
    report(item.line, `Unknown key "${key}": the agent gets it as a note. The keys are ${KEYS.join(', ')}.`, 'warning');
  }
}

function reportPlaceholders(blocks: Block[], where: string, report: Report, commands = new Set<number>()): void {
  for (const { kind, text, line } of descendants(blocks)) {
    if (kind !== 'paragraph') continue;
    for (const [at, source] of text.split('\n').entries()) {
      const searchesForIt = commands.has(line + at) && /\b(grep|rg|findstr)\b/.test(source);
      const placeholder = searchesForIt ? undefined : placeholderIn(source);
      if (placeholder) report(line + at, placeholderMessage(placeholder, where));
    }
  }
}
