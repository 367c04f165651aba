/** Reads the concerns back from an implementer’s report, where they are the last section. */
export function concernsIn(report: string): string[] {
  const [, ...sections] = report.split('\n## Concerns\n\n');
  return (sections.at(-1)?.split(/^- /m) ?? []).filter(Boolean).map((concern) => concern.trim());
}
