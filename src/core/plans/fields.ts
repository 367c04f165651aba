import { type Block, labelOf, leadOf, type Markdown } from './markdown';

export const KEYS = [
  'files',
  'accept',
  'verify',
  'agent',
  'readonly',
  'writable',
  'forbidden',
  'depends',
  'budget',
  'attempts',
] as const;
export type Key = (typeof KEYS)[number];

const SPELLINGS = new Map<string, Key>([
  ...KEYS.map((key): [string, Key] => [key, key]),
  ['file', 'files'],
  ['acceptance', 'accept'],
  ['acceptancecriteria', 'accept'],
  ['writeable', 'writable'],
  ['depend', 'depends'],
  ['dependson', 'depends'],
  ['dependencies', 'depends'],
]);

/** One `- key: value` of a task. `end` is the first line after it. */
export interface Field {
  key: Key;
  value: string;
  line: number;
  end: number;
}

const BULLET = /^\s*(?:(?:[-*+•]|\d+[.)])\s*?(?:\s|(?=[a-z])))?\s*/i;

export function keyOf(text: string): Key | undefined {
  return SPELLINGS.get(labelOf(text)?.key.replace(/[ _-]/g, '') ?? '');
}

/** Finds a task's fields. They are list items or, in a task that has no such item, lines of a paragraph. */
export function fieldsIn({ lines }: Markdown, blocks: Block[]): Field[] {
  const source = (line: number): string => lines[line - 1] ?? '';
  const isField = (block: Block): boolean => keyOf(leadOf(block)) !== undefined;
  const listed = blocks.some(isField);
  return blocks.flatMap((block, index) => {
    if (listed ? !isField(block) : block.kind !== 'paragraph') return [];
    const starts = startsIn(block).filter((line) => keyOf(source(line).replace(BULLET, '')));
    return starts.flatMap((line, at): Field[] => {
      const text = source(line).replace(BULLET, '');
      const [key, first = ''] = [keyOf(text), labelOf(text)?.value];
      if (!key) return [];
      let end = starts[at + 1] ?? block.end;
      const isBare = first === '' && lines.slice(line, end - 1).every((each) => each.trim() === '');
      if (isBare && end === block.end) end = endOfValueBelow(blocks, index, listed);
      else if (key !== 'accept') end = endOfIndented(lines, line, end);
      const below = dedent(lines.slice(line, end - 1));
      return [{ key, value: (/^[|>]-?$/.test(first) ? below : `${first}\n${below}`).trim(), line, end }];
    });
  });
}

/** Returns the lines on which a field could begin. A key that was indented by mistake is still a key. */
function startsIn(block: Block): number[] {
  if (block.kind === 'paragraph') return Array.from({ length: block.end - block.line }, (_, at) => block.line + at);
  if (block.kind !== 'item') return [];
  const holdsAList = labelOf(leadOf(block))?.value === '';
  const inside = block.children.filter((child, at) => at === 0 || (child.kind === 'item' && !holdsAList));
  return [...new Set([block.line, ...inside.flatMap(startsIn)])];
}

/** A key with nothing after it takes the code fence that follows, or, outside a list, the list that follows. */
function endOfValueBelow(blocks: Block[], index: number, listed: boolean): number {
  let last = index;
  if (blocks[last + 1]?.kind === 'fence') last++;
  else while (!listed && blocks[last + 1]?.kind === 'item') last++;
  return blocks[last]?.end ?? 0;
}

/** Markdown joins an unindented line to the item above it, but a note must not become a command or a path. */
function endOfIndented(lines: string[], line: number, end: number): number {
  for (let next = line + 1; next < end; next++) {
    const above = (lines[next - 2] ?? '').trimEnd();
    if (/^\S/.test(lines[next - 1] ?? '') && !/[\\,|&:]$/.test(above)) return next;
  }
  return end;
}

function dedent(lines: string[]): string {
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const least = indents.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  return lines.map((line) => line.slice(least)).join('\n');
}
