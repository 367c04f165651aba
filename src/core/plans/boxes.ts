import { allBlocks, type Block, descendants, leadOf, type Markdown, parseMarkdown } from './markdown';

/** A list item that begins with a checkbox. */
export interface Box {
  item: Block;
  ticked: boolean;
  /** Kiro marks a task that may be skipped with a star. */
  optional: boolean;
  /** This is the `12` of spec-kit's `T12`, or the `2.1` of a numbered list. */
  number?: string;
  hasId: boolean;
  parallel: boolean;
  goal: string;
}

const BOX = /^\[([ x✓✔~/-]?)\](\\?\*(?=\s))?\s+/i;
const ID = /^[*`[]{0,2}t(\d+[a-z]?(?:[.-]\d+)?)\b[*`\]]{0,2}[:.]?((?:\s*\[(?:P|US[\d, ]{1,20}|Story ?\d*)\])*)/i;
const NUMBER = /^(\*\*)?(?:(\d{1,4}(?:\.\d{1,4}){1,4}[a-z]?)[.:)]?|(\d{1,4}[a-z]?)[.:)])(\*\*|\*)?\s+([[(]P[\])]\s)?/;

export function boxOf(item: Block): Box | undefined {
  return readBox(leadOf(item), item);
}

function readBox<Item>(lead: string, item: Item): (Omit<Box, 'item'> & { item: Item }) | undefined {
  const [mark, tick = '', star] = BOX.exec(lead) ?? [];
  if (!mark) return undefined;
  const text = lead.slice(mark.length);
  const box = { item, ticked: /[x✓✔]/i.test(tick), optional: star !== undefined };
  const goalAfter = (marks: string): string => text.slice(marks.length).replace(/\s+/g, ' ').trim();
  const [id, idNumber, tags = ''] = ID.exec(text) ?? [];
  if (id) return { ...box, number: idNumber, hasId: true, parallel: /\[p\]/i.test(tags), goal: goalAfter(id) };

  const [marks = '', opened, dotted, plain, closed, parallel] = NUMBER.exec(text) ?? [];
  const words = goalAfter(marks).replace(/^(TODO:|FIXME:|\*\*(TODO|FIXME):?\*\*:?) /, '');
  const goal = opened && closed !== '**' ? words.replace('**', '') : words;
  return {
    ...box,
    ticked: box.ticked || /^~~.*~~/.test(goal),
    optional: box.optional || closed === '*',
    number: dotted ?? plain,
    hasId: false,
    parallel: parallel !== undefined,
    goal,
  };
}

/** Returns the boxes of these lists, at any depth. A quoted list is only quoted. */
export function boxesAmong(blocks: Block[]): Box[] {
  return descendants(blocks.filter(({ kind }) => kind === 'item')).flatMap((item) => boxOf(item) ?? []);
}

export function isSpecKit(markdown: Markdown): boolean {
  return boxesAmong(allBlocks(markdown)).some(({ hasId }) => hasId);
}

export function boxOnLine(line: string): Omit<Box, 'item'> | undefined {
  return readBox(line.replace(/^[-*+] +/, ''), undefined);
}

/** People leave out the bullet before a box, and put lists straight below `<details>`. Markdown sees no list there. */
export function withLooseBoxes({ lines }: Markdown): Markdown {
  const tidied = lines.map((line) =>
    /^\s*<\/?(details|summary|div|br)\b/.test(line) ? '' : line.replace(/^(\s*)(?:[-*+•] ?)?(?=\[[ xX]?\] )/, '$1- '),
  );
  return parseMarkdown(tidied);
}
