import { unwrap, withoutCode } from './markdown';

const WHOLE =
  /^(tbd|tbc|todo|fixme|xxx+|\?+|\.{3}|…|<[^<>]+>|to be (determined|decided|defined)|fill (this )?in( later)?)[.!]?$/i;
const IN_TEXT =
  /(?<![\w/.-])TBD(?![\w/-]|\.\w)|\[NEEDS CLARIFICATION|[[<](?:TODO|FIXME)[\]>]|^(?:[-*+] )?(?:TODO|FIXME)(?=:)/;

export function isPlaceholder(value: string): boolean {
  return WHOLE.test(unwrap(value).replace(/^[[(](.*)[\])]$/, '$1'));
}

/** Finds a placeholder in a line of prose. Words in quotes or backticks do not count, nor does "a TODO list". */
export function placeholderIn(line: string): string | undefined {
  const unquoted = withoutCode(line.trim()).replace(/"[^"]*"|“[^“”]*”|(?<!\w)'[^']*'/g, '_');
  return IN_TEXT.exec(unquoted)?.[0].replace('[NEEDS', 'NEEDS');
}

export function placeholderMessage(placeholder: string, where: string): string {
  return `The placeholder ${placeholder} is left in ${where}. Replace it, or put it in quotes if it is meant as text.`;
}
