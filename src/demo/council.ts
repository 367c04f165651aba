interface Opinion {
  reads: string[];
  report: string;
  rebuttal: string;
}

export const OPINIONS: Record<string, Opinion> = {
  correctness: {
    reads: ['expenses.json', 'src/money.js'],
    report: `## Notes will break a naive export
\`expenses.json:3\` already holds a note with a comma and a quote. Joining fields with commas would shift its columns.
Quote as RFC 4180 says, and test with that very note.

## Keep amounts exact
\`src/money.js:2\` is the one place where cents become decimals. The export should call it, and never divide by itself.`,
    rebuttal: `I disagree with escaping formulas by default: a note such as "-5% coupon" would no longer read back as it was
written. I agree with the design reviewer that the encoder should know nothing of expenses.`,
  },
  security: {
    reads: ['src/ledger.js', 'expenses.json'],
    report: `## A spreadsheet runs a note that starts with "="
Notes are free text, and an export is made to be opened in a spreadsheet. Prefix such fields with an apostrophe.

## A payer can be called "constructor"
\`src/ledger.js:2\` adds up in a plain object, so that name gives a wrong total. Use a Map. This is minor.`,
    rebuttal: `I withdraw formula escaping as a default: the household writes its own notes, and changed data is the worse harm.
It becomes necessary once notes are imported from a bank.`,
  },
  performance: {
    reads: ['bin/tally.js', 'src/ledger.js'],
    report: `## Stream the rows
\`bin/tally.js:3\` reads all expenses and builds the output as one string. An export could write a row at a time.

I have no evidence that this matters yet: the file has three entries.`,
    rebuttal: `I withdraw streaming. The input is read whole anyway, so streaming the output would save nothing, and would cost
the simple tests that the design reviewer points to.`,
  },
  design: {
    reads: ['src/commands.js', 'test/totals.test.js'],
    report: `## Keep commands pure
\`run\` at \`src/commands.js:10\` takes data and returns text, which is why \`test/totals.test.js\` needs no files.

## Three small parts
An encoder that knows only rows, a month filter that knows only dates, and a command that joins them.`,
    rebuttal: `Streaming would end the purity of \`run\` for a file of three entries, so I am against it. The correctness
reviewer's quoting test belongs with the encoder.`,
  },
};

export const SYNTHESIS = `## Recommendation
Build the export as three small parts: a CSV encoder, a month filter, and a command that joins them.

| Must get right | Why | Raised by |
|---|---|---|
| Quote commas, quotes and line ends | \`expenses.json:3\` would break a naive export today | correctness |
| Format amounts with \`formatCents\` | It is the one place where cents become decimals | correctness |
| Keep \`run\` pure | Its tests need no files | design |

## Settled in the debate
- **No formula escaping for now.** It changes data, and the household writes its own notes. Revisit if notes are imported.
- **No streaming.** The input is read whole anyway.

## For later
- \`src/ledger.js:2\` should add up in a Map.`;
