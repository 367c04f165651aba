/** Lines count from 1. A side with no lines starts at the line before the gap, as git prints it. */
export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
}

export function hunksIn(patch: string): Hunk[] {
  return [...patch.matchAll(/(?:^|\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map((header) => ({
    oldStart: Number(header[1]),
    oldLines: Number(header[2] ?? 1),
    newStart: Number(header[3]),
    newLines: Number(header[4] ?? 1),
  }));
}

/** Follows a line through hunks that have no context. A rewritten or removed line maps to the nearest one. */
export function mapLine(hunks: Hunk[], line: number): { line: number; changed: boolean } {
  let shift = 0;
  for (const { oldStart, oldLines, newStart, newLines } of hunks) {
    if (oldLines === 0 ? line <= oldStart : line < oldStart) break;
    if (line < oldStart + oldLines) {
      const offset = Math.max(0, Math.min(line - oldStart, newLines - 1));
      return { line: Math.max(1, newStart + offset), changed: true };
    }
    shift += newLines - oldLines;
  }
  return { line: line + shift, changed: false };
}
