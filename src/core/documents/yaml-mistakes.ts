export const NO_BREAK_SPACE = 'a no-break space, as text copied from a web page does. Type a plain space';

/** This much of a line is enough to find its mistake, and short enough that no pattern below can take long. */
const LONGEST_LINE = 1000;

/**
 * The parser says what it expected, and where it gave up. This says what the person most likely did, and where.
 * Lines count from 0.
 */
export function diagnose(text: string, stoppedAt: number, reason: string): [line: number, message: string] {
  const lines = text.split(/\r\n?|\n/, stoppedAt + 1).map((each) => each.slice(0, LONGEST_LINE));
  const conflict = lines.findIndex((each) => each.startsWith('<<<<<<< '));
  if (conflict >= 0) return [conflict, 'This is a merge conflict marker. Resolve the conflict.'];
  const fence = lines.findIndex((each) => /^\uFEFF?```/.test(each));
  if (fence >= 0) return [fence, 'This is a Markdown code fence, which is no part of YAML. Remove both fence lines.'];

  const line = Math.max(lines.findLastIndex(hasContent), 0);
  const source = lines[line] ?? '';
  const { key, value } = partsOf(source);
  if (reason.includes('duplicated mapping key')) {
    const name = key && !/^[[{]/.test(value) && !key.startsWith('{') ? ` "${key}"` : '';
    return [line, `Duplicate key${name}: it is already set above. Keep one of the two.`];
  }
  if (/^ *\t/.test(source)) return [line, 'This line is indented with a tab. YAML takes only spaces.'];
  if (reason.includes('escape sequence')) {
    return [line, 'A backslash between double quotes starts an escape. Use single quotes, or forward slashes.'];
  }

  const above = lines.slice(0, line).findLastIndex(hasContent);
  const pasted = [above, line].find((each) => /^[ -]*\u00A0|^[^:#]*:\u00A0/.test(lines[each] ?? ''));
  if (pasted !== undefined) return [pasted, `This line holds ${NO_BREAK_SPACE}.`];
  if (reason.includes('deficient indentation') && /^\s*[\]}]/.test(source)) {
    return [line, 'A closing bracket must be indented further than its key. Put a space before it.'];
  }
  if (/deficient indentation|unexpected end/.test(reason)) {
    const open = [above, line].find((each) => isUnclosed(partsOf(lines[each] ?? '').value));
    if (open !== undefined) return [open, 'A quote or a bracket on this line is never closed.'];
  }
  if (/^[*@`%!]/.test(value)) return [line, `A value that begins with ${value[0]} must be in quotes (${reason}).`];
  if (/^(\[.*\]|\{.*\}|".*"|'.*')\s*[^\s#\]}"']/.test(value)) {
    return [
      line,
      `Text follows the closing ${/^["']/.test(value) ? 'quote' : 'bracket'}. Put the whole value in quotes.`,
    ];
  }
  if (key && /^[^"'[{].*:(\s|$)/.test(value.replace(/\s#.*/, ''))) {
    return [line, `The value of "${key}" has an unquoted colon. Put the whole value in quotes.`];
  }
  const stray = [above, line].find((each) => /^\uFEFF?[^\s\-%[\]{}"'][^:]*$/.test(lines[each] ?? ''));
  if (stray !== undefined)
    return [stray, 'This line is not "key: value". If it is a title or a note, begin it with #.'];
  return [line, `This is not valid YAML: ${reason}.`];
}

function hasContent(line: string): boolean {
  return /^\s*[^\s#]/.test(line);
}

function partsOf(line: string): { key?: string; value: string } {
  const [, key, value = ''] = /^[\s-]*(?:([^\s:"'[][^:]*):(?:\s+|$))?(.*)/.exec(line) ?? [];
  return { key, value: value.trim() };
}

function isUnclosed(value: string): boolean {
  return /^("[^"]*|'[^']*|\[[^\]]*|\{[^}]*)$/.test(value);
}
