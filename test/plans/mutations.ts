import fc from 'fast-check';

/** One of the samples, with a few stretches cut out, repeated or replaced by marks that mean something to a parser. */
export function mutationsOf(samples: string[], marks: string[]) {
  const edit = fc.record({
    at: fc.noBias(fc.nat(10_000)),
    length: fc.nat(30),
    insert: fc.option(fc.oneof(fc.constantFrom(...marks), fc.string({ unit: 'binary', maxLength: 3 }))),
  });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, { at, length, insert }) => {
      const from = at % (text.length + 1);
      const end = from + (insert === null ? length : length % 4);
      return text.slice(0, from) + (insert ?? text.slice(from, end).repeat(2 * (length % 2))) + text.slice(end);
    }, sample),
  );
}
