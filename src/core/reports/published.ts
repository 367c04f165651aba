import { plain } from '../wording';

/** This shows as nothing, and keeps GitHub from reading the characters on its two sides as one word. */
const JOINER = '\u2060';
const CODE = /^ {0,3}(`{3,})[^`\n]*\n.*?^ {0,3}\1`* *$|(?<![`\\])(`+)(?!`)[^\n]*?(?<!`)\2(?!`)/;
const CLOSING = /\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+\S*(?:#|GH-|\/issues\/)\d)/;
const ACTING = new RegExp(`${CODE.source}|(${CLOSING.source}|(?<!\\w)@(?=\\w)|!(?=\\[)|<(?=\\S))`, 'gims');

/** Keeps an agent's words from acting on GitHub: they notify nobody, close no issue, load no image and hide nothing. */
export function harmless(text: string, length: number): string {
  const whole = plain(text).trim();
  const cut = whole.length > length ? `${whole.slice(0, length)}…` : whole;
  return cut.replace(ACTING, (found, _fence, _ticks, acting) => (acting ? `${found}${JOINER}` : found));
}

/** A heading or an open code block in a quote ends with the quote. */
export function quoted(text: string, length: number): string {
  const lines = harmless(text.replace(/^#{1,6} +(.+)$/gm, '**$1**'), length);
  return lines === '' ? '' : lines.replace(/^/gm, '> ');
}
