import MarkdownIt from 'markdown-it';

/** Lines count from 1, and `end` is the first line after the block. */
export interface Block {
  kind: 'heading' | 'paragraph' | 'item' | 'quote' | 'fence' | 'html';
  line: number;
  end: number;
  /** This is the source without the block's markers. Inline markup stays, so no glob is taken for emphasis. */
  text: string;
  /** This is a heading's level, and 0 for other blocks. */
  level: number;
  children: Block[];
}

/** A heading and the blocks up to the next one. */
export interface Section {
  heading: Block;
  blocks: Block[];
}

export interface Markdown {
  lines: string[];
  /** The blocks above the first heading. */
  preamble: Block[];
  sections: Section[];
}

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  list_item_open: 'item',
  blockquote_open: 'quote',
  fence: 'fence',
  html_block: 'html',
};

const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.*?[^`])\1(?!`)/gs;

let parser: InstanceType<typeof MarkdownIt> | undefined;

export function parseMarkdown(lines: string[]): Markdown {
  const markdown: Markdown = { lines, preamble: [], sections: [] };
  for (const block of blocksOf(withWholeFences(withoutFrontMatter(lines)).join('\n'))) {
    const isIndentedCode = /^( {4}|\t)/.test(lines[block.line - 1] ?? '');
    if (block.kind === 'heading' && !isIndentedCode) markdown.sections.push({ heading: block, blocks: [] });
    else (markdown.sections.at(-1)?.blocks ?? markdown.preamble).push(block);
  }
  return markdown;
}

export function blocksOf(text: string): Block[] {
  // Without indented code, a list that was indented too far is still a list.
  parser ??= new MarkdownIt('commonmark').disable(['inline', 'code', 'reference']);
  const top: Block[] = [];
  const open: Block[] = [];
  for (const token of parser.parse(text, {})) {
    const parent = open.at(-1);
    const kind = KINDS[token.type.replace(/_close$/, '_open')];
    if (token.type === 'inline' && parent) parent.text = token.content;
    else if (kind && token.nesting < 0) open.pop();
    else if (kind && token.map) {
      const [line, end] = [token.map[0] + 1, token.map[1] + 1];
      const level = kind === 'heading' ? Number(token.tag.slice(1)) : 0;
      const block = { kind, line, end, text: token.content, level, children: [] };
      (parent?.children ?? top).push(block);
      if (token.nesting > 0) open.push(block);
    }
  }
  return top;
}

function withoutFrontMatter(lines: string[]): string[] {
  const hasOne = lines[0]?.trimEnd() === '---' && /^[\w-]+:/.test(lines[1] ?? '');
  const end = hasOne ? lines.findIndex((line, at) => at > 0 && line.trimEnd() === '---') : -1;
  return lines.map((line, at) => (at <= end ? '' : line));
}

/**
 * In a list item, a fence with an unindented line ends at that line, and its closing mark then hides all that follows.
 * This indents such lines, if the fence is closed where it was opened and holds no heading or box at the margin.
 */
function withWholeFences(lines: string[]): string[] {
  const result = [...lines];
  let open: { at: number; indent: string; mark: string } | undefined;
  for (const [at, line] of lines.entries()) {
    const [, indent = '', mark, info] = /^( *)(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    if (mark && !open) open = { at, indent, mark };
    else if (open?.indent && /^(#{2,6} |[-*] \[.\] )/.test(line)) open = undefined;
    else if (open && mark?.startsWith(open.mark) && !info?.trim() && indent.length < open.indent.length + 4) {
      for (let inside = open.at; indent === open.indent && inside < at; inside++) {
        if (/\S/.test(lines[inside]?.slice(0, indent.length) ?? '')) result[inside] = indent + lines[inside];
      }
      open = undefined;
    }
  }
  return result;
}

/** Returns the blocks and every block inside them, in the file's order. */
export function descendants(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => [block, ...descendants(block.children)]);
}

export function allBlocks({ preamble, sections }: Markdown): Block[] {
  return [...preamble, ...sections.flatMap(({ heading, blocks }) => [heading, ...blocks])];
}

/** Returns the paragraph that a list item begins with. */
export function leadOf(item: Block): string {
  const [first] = item.children;
  return item.kind === 'item' && (first?.kind === 'paragraph' || first?.kind === 'heading') ? first.text : '';
}

export function sourceOf({ lines }: Markdown, blocks: Block[]): string {
  const [first, last] = [blocks[0], blocks.at(-1)];
  if (!first || !last) return '';
  return lines
    .slice(first.line - 1, last.end - 1)
    .join('\n')
    .trim();
}

/** Returns the blocks under a section's heading, and its subsections up to the first for which `endsAt` holds. */
export function bodyOf({ sections }: Markdown, index: number, endsAt: (section: Section) => boolean): Block[] {
  const own = sections[index];
  if (!own) return [];
  const parts = [own.blocks];
  for (let at = index + 1; ; at++) {
    const next = sections[at];
    if (!next || next.heading.level <= own.heading.level || endsAt(next)) return parts.flat();
    parts.push([next.heading], next.blocks);
  }
}

interface CodeSpan {
  code: string;
  start: number;
  end: number;
}

export function codeSpans(text: string): CodeSpan[] {
  return Array.from(text.matchAll(CODE_SPAN), (span) => ({
    code: (span[2] ?? '').replace(/(?<!\\)\n[ \t]*/g, ' ').trim(),
    start: span.index,
    end: span.index + span[0].length,
  }));
}

/** Blanks out inline code, and keeps every offset. */
export function withoutCode(text: string): string {
  return text.replace(CODE_SPAN, (span) => span.replace(/[^\n]/g, '_'));
}

/** Removes the backticks, quotes or bold marks that enclose the whole text. */
export function unwrap(text: string): string {
  const trimmed = text.trim();
  const [span] = codeSpans(trimmed);
  if (span?.start === 0 && span.end === trimmed.length) return span.code;
  const inner = /^(?:"([^"]*)"|'([^']*)'|“([^”]*)”|\*\*([^*/](?:[^*]*[^*/])?)\*\*)$/.exec(trimmed);
  return inner ? unwrap(inner.slice(1).join('')) : trimmed;
}

/** Reads `key: value`, however the key is marked up. The key comes back in lower case. */
export function labelOf(text: string): { key: string; value: string } | undefined {
  const found = /^(\*{1,2}|_{1,2}|`|)([a-z](?:[a-z _-]{0,28}[a-z])?)(?:\1[ \t]?[:：]|[ \t]?[:：]\1)/i.exec(text);
  return found?.[2] ? { key: found[2].toLowerCase(), value: text.slice(found[0].length).trim() } : undefined;
}
