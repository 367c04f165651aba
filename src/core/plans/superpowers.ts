import { allOf, commandIn, isProse, scriptCommand } from './commands';
import { type Draft, type DraftTask, draftTask, type Report } from './draft';
import { constraintsOf, isNumberedTask, taskHeading } from './headings';
import { allBlocks, type Block, bodyOf, descendants, labelOf, leadOf, type Markdown, sourceOf } from './markdown';
import { looksLikePath, pathsIn } from './paths';

const WRITES = /^(create|modify|tests?|delete|remove|update|edit|add|rename|move|replace|rewrite)\b/;
const STEP = /^(?:\[[ x]\]\s+)?\*{0,2}step \d+[a-z]?[:.]\*{0,2}\s*/i;
const STEP_WRITES = /^(?:create|implement|add|write|modify|update|edit|delete) (`[^`\s]+`)/i;
const TICKED = /✅\W*((done|completed?)\b.*)?$/i;
/** A command cannot be a check if it changes the repository, never ends, or has a blank to fill in. */
const NO_CHECK =
  /\bgit (add|commit|push|checkout|switch|stash|reset|tag|mv|rm)\b|\b(npm|pnpm|yarn|bun) (run )?(dev|start|serve|watch|install|add|publish)(\s|$)|--watch(\s|$)|<[a-z][\w -]*>/;

/** A line of prose, or a whole code fence. */
interface Statement {
  text: string;
  line: number;
  fenced: boolean;
}

export function listsFilesByVerb(markdown: Markdown): boolean {
  return descendants(allBlocks(markdown)).some((item) => /^(create|modify)$/.test(labelOf(leadOf(item))?.key ?? ''));
}

export function readSuperpowers(markdown: Markdown, report: Report): Draft {
  const tasks: DraftTask[] = [];
  let previous: string[] = [];
  for (const [index, section] of markdown.sections.entries()) {
    const heading = taskHeading(section.heading.text);
    if (!heading || heading.style === 'other') continue;
    const body = bodyOf(markdown, index, isNumberedTask);
    const ticks = descendants(body).flatMap((item) => /^\[([ x])\]\s/i.exec(leadOf(item))?.[1] ?? []);
    const done = heading.done || TICKED.test(section.heading.text) || (ticks.length > 0 && !ticks.includes(' '));
    const statements = statementsIn(body);
    const { files, writable, line } = filesOf(body, statements);
    const verify = allOf([...new Set(passingCommands(statements))]);
    const { id } = heading;
    const goal = heading.goal.replace(/^\[P\]:? */, '');
    if (!done && goal.includes('✅')) {
      report(section.heading.line, `${id} will run. If it is done, move the ✅ to the end of its heading.`, 'warning');
    }
    tasks.push(
      draftTask({
        id,
        goal,
        line: section.heading.line,
        done,
        files,
        accept: sourceOf(markdown, body) || goal,
        ...(verify && { verify }),
        scope: { writable, forbidden: [] },
        depends: previous,
        lines: { files: line, writable: line },
      }),
    );
    if (!done) previous = [id];
  }
  const header = allBlocks(markdown).filter(
    ({ text, line }) =>
      line < (tasks[0]?.line ?? 0) && /^(goal|architecture|tech stack)$/.test(labelOf(text)?.key ?? ''),
  );
  const constraints = [...header.map(({ text }) => text), constraintsOf(markdown, isNumberedTask)];
  return { constraints: constraints.filter(Boolean).join('\n\n'), tasks };
}

function statementsIn(body: Block[]): Statement[] {
  return descendants(body).flatMap(({ kind, text, line }): Statement[] => {
    if (kind === 'fence') return [{ text, line, fenced: true }];
    if (kind !== 'paragraph' && kind !== 'heading') return [];
    return text.split('\n').map((each, at) => ({ text: each.trim(), line: line + at, fenced: false }));
  });
}

function filesOf(body: Block[], statements: Statement[]): { files: string[]; writable: string[]; line?: number } {
  const label = statements.find(({ text, fenced }) => !fenced && /^(files?:?$|[*_]*files?[*_]*:)/i.test(text));
  if (!label) return { files: [], writable: [] };
  const rest = body.filter(({ end }) => end > label.line).slice(1);
  const listEnd = rest.findIndex((block) => block.kind !== 'item' || /^\[[ x]\]|^\W*step \d/i.test(leadOf(block)));
  const own = body.find(({ end }) => end > label.line)?.children.slice(1) ?? [];
  const items = descendants([...own, ...rest.slice(0, listEnd < 0 ? undefined : listEnd)]).map(leadOf);
  const entries = [labelOf(label.text)?.value ?? '', ...items].map((text) => {
    const { key = 'modify', value = text } = labelOf(text) ?? {};
    const paths = pathsIn(value).filter((path) => looksLikePath(path) && (value.includes('`') || !path.includes(' ')));
    return { writes: WRITES.test(key), paths };
  });
  const listed = entries.flatMap(({ writes, paths }) => (writes ? paths : []));
  // Plans forget to list a file that one of their steps then writes.
  const inSteps = statements
    .flatMap(({ text, fenced }) => (fenced ? [] : pathsIn(STEP_WRITES.exec(text.replace(STEP, ''))?.[1] ?? '')))
    .filter((path) => /^[\w.][^:]*\/.*\.\w+$/.test(path) && !path.startsWith('..'));
  const writable = listed.length > 0 ? [...new Set([...listed, ...inSteps])] : [];
  return { files: [...new Set([...entries.flatMap(({ paths }) => paths), ...writable])], writable, line: label.line };
}

function passingCommands(statements: Statement[]): string[] {
  const runs: { command: string; step: string; expected?: string }[] = [];
  let step = '';
  let waiting: typeof runs = [];
  for (const [at, { text, fenced }] of statements.entries()) {
    if (fenced) continue;
    if (STEP.test(text)) [step, waiting] = [text, []];
    const { key, value = '' } = labelOf(text) ?? {};
    const next = statements[at + 1];
    if (key === 'run') {
      const [typed = '', expected] = value.split(/\bexpected:/i);
      const command = typed.includes('`')
        ? commandIn(typed.trim())
        : next?.fenced && !typed
          ? scriptCommand(next.text)
          : typed.trim();
      const run = { command: isProse(typed.trim()) ? '' : command, step, expected };
      runs.push(run);
      if (expected === undefined) waiting.push(run);
    } else if (key?.startsWith('expect')) {
      for (const run of waiting) run.expected = value || (next?.fenced ? next.text : '');
      waiting = [];
    }
  }
  return runs.filter(isMeantToPass).map(({ command }) => command);
}

function isMeantToPass({ command, step, expected }: { command: string; step: string; expected?: string }): boolean {
  if (command === '' || NO_CHECK.test(command)) return false;
  const outcome = (expected ?? '').replace(/\b(no|0|zero|without|not)( \w+){0,2} (fail|error)\w*/gi, '');
  if (/^\W*(all )?(\d+ )?(tests? )?pass/i.test(outcome) && !/\bFAIL|\d+ fail/.test(outcome)) return true;
  if (
    /\bfail|error\b|\berrors\b|\bred\b|non-?zero|\bexits?( with)?( code| status)? [1-9]|not (found|defined)/i.test(
      outcome,
    )
  )
    return false;
  if (/\b(fails?|red)\b/i.test(step)) return false;
  // A search that is meant to find nothing exits with 1.
  if (/\b(grep|rg)\b/.test(command) && /\b(no|zero|0|nothing|empty|none)\b/i.test(outcome)) return false;
  return expected !== undefined || /\b(tests?|verif\w+|check|pass(es)?|green)\b/i.test(step);
}
