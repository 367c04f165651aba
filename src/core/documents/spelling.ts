/** Tells whether two spellings mean the same name, as `read_only`, `readOnly` and `READ-ONLY` do. */
export function sameName(a: string, b: string): boolean {
  return a === b || bare(a) === bare(b);
}

/** Returns the known name that a person meant. An exact match comes first. */
export function knownName<Name extends string>(known: readonly Name[], written: string): Name | undefined {
  return known.find((name) => name === written) ?? known.find((name) => sameName(name, written));
}

function bare(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');
}
