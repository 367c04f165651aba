// The better-known string-width would add about 50 ms to "muster status".
import widthOf from 'fast-string-width';

/** Lines up rows of one-line cells, which may be coloured. A column with only empty cells is left out. */
export function table(rows: string[][], indent = ''): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string =>
    widths[column] ? cell + ' '.repeat(widths[column] - widthOf(cell) + 2) : '';
  return rows.map((row) => (indent + row.map(pad).join('')).trimEnd());
}

export function indented(text: string, indent = '  '): string[] {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => (indent + line).trimEnd());
}
