// A change is a list of `{ path, parts }`. A part is `{ removed, added }`, two lists of lines, which are the same list
// where nothing changed. A part ends at an added blank line, so each new test or paragraph of code is one part.

/** `diff` has the whole file as its context. */
export function partsIn(diff) {
  const lines = diff.split('\n');
  const parts = [];
  for (const line of lines.slice(lines.findIndex((text) => text.startsWith('@@')) + 1)) {
    const [sign, text] = [line[0], line.slice(1)];
    if (!['+', '-', ' '].includes(sign)) continue;
    const last = parts.at(-1);
    if (sign === ' ') {
      const kept = [text];
      parts.push({ removed: kept, added: kept });
    } else {
      if (!last || !isEdit(last) || last.added.at(-1)?.trim() === '') parts.push({ removed: [], added: [] });
      parts.at(-1)[sign === '+' ? 'added' : 'removed'].push(text);
    }
  }
  return parts;
}

export const isEdit = ({ removed, added }) => removed !== added;
export const editsOf = (change) => change.flatMap(({ parts }) => parts.filter(isEdit));

/** `linesFor` gives the lines that stand in place of each edit. */
export function filesOf(change, linesFor = ({ added }) => added) {
  const textOf = (parts) => parts.flatMap((part) => (isEdit(part) ? linesFor(part) : part.added).map((l) => `${l}\n`));
  return Object.fromEntries(change.map(({ path, parts }) => [path, textOf(parts).join('')]));
}

export const filesBefore = (change) => filesOf(change, ({ removed }) => removed);
