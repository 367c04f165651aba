import { boxOnLine } from './boxes';
import type { DraftTask, Report } from './draft';
import { taskHeading } from './headings';
import { allBlocks, type Block, descendants, type Markdown } from './markdown';

/**
 * A task inside a code fence or a comment is an example, or is switched off. This reports a task that is there only
 * through a mistake in the markup, since it would otherwise be skipped silently.
 */
export function reportHiddenTasks(markdown: Markdown, tasks: DraftTask[], anyBox: boolean, report: Report): void {
  const found = new Set(tasks.map(({ id }) => id));
  for (const block of descendants(allBlocks(markdown))) {
    if (block.kind !== 'fence' && block.kind !== 'html') continue;
    const isMistake = isUnclosed(markdown, block) || (block.kind === 'html' && !/^\s*<(!--|pre)/.test(block.text));
    if (block.kind === 'html' && !isMistake) continue;
    const at = markdown.lines.slice(block.line, block.end - 1).findIndex((line) => {
      const heading = /^#{1,6} /.test(line) ? taskHeading(line.replace(/^#+ +/, '')) : undefined;
      if (!heading || heading.style === 'other')
        return isMistake && (anyBox ? boxOnLine(line) : boxOnLine(line)?.hasId);
      const next = heading.id.replace(/\d+$/, (number) => `${Number(number) + 1}`);
      const fillsAGap = !found.has(heading.id) && found.has(next);
      const wrapsPlan = tasks.length === 0 && block.end - block.line > markdown.lines.length / 2;
      return isMistake || fillsAGap || wrapsPlan;
    });
    if (at < 0) continue;
    const advice = block.kind === 'fence' ? 'code fence. Close it' : 'HTML. Close it, and leave a blank line';
    report(block.line, `The task on line ${block.line + at + 1} is hidden by this ${advice} above the task.`);
  }
}

function isUnclosed({ lines }: Markdown, { kind, text, line, end }: Block): boolean {
  if (kind === 'html') return text.trimStart().startsWith('<!--') && !text.includes('-->');
  const opening = /`{3,}|~{3,}/.exec(lines[line - 1] ?? '')?.[0] ?? '';
  return end - line < 2 || !lines[end - 2]?.trim().startsWith(opening);
}
