import { fenced } from '../../core/prompts/sections';
import { plain } from '../../core/wording';

/**
 * Returns Markdown that shows a text as it was written, with only its code formatted. The editor renders images and
 * links even in an untrusted comment, so everything else is escaped.
 */
export function literalMarkdown(text: string): string {
  return plain(text)
    .split(/^```([\w-]*)\n([\s\S]*?)\n```$/m)
    .map((part, at, parts) => (at % 3 === 0 ? prose(part) : at % 3 === 2 ? codeBlock(part, parts[at - 1] ?? '') : ''))
    .filter(Boolean)
    .join('\n\n');
}

export function labelled(label: string, text: string): string {
  const markdown = literalMarkdown(text);
  return `\n\n**${label}:**${markdown.startsWith('```') ? '\n\n' : ' '}${markdown}`;
}

export function codeBlock(code: string, language: string): string {
  return fenced(plain(code).trimEnd(), language);
}

function prose(text: string): string {
  return text
    .trim()
    .split(/(?<!`)(`[^`\n]+`)(?!`)/)
    .map((part, at) => (at % 2 === 1 ? part : part.replace(/[!-/:-@[-`{-~]/g, '\\$&')))
    .join('')
    .replace(/^[ \t]+/gm, (indent) => '\u00a0'.repeat(indent.length))
    .replace(/(?<!\n)\n(?!\n)/g, '  \n');
}
