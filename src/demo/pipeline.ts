export const PLAN = `# Add CSV export

## Global Constraints
Add no dependencies. Amounts stay whole cents until they are shown.

### T1: Write the CSV encoder
- files: src/csv.js, test/csv.test.js
- accept: encode(rows) quotes commas, quotes and line ends as RFC 4180 says
- verify: sh test.sh test/csv.test.js
- writable: src/csv.js, test/csv.test.js
- depends: -

### T2: Select the expenses of one month
- files: expenses.json
- accept: inMonth(expenses, "YYYY-MM") gives that month's expenses and no others
- verify: sh test.sh test/month.test.js
- writable: src/month.js, test/month.test.js
- depends: -

### T3: Add the export command
- files: src/commands.js, src/csv.js, src/month.js
- accept: "tally export 2025-01" prints a header and January's expenses; with no month it prints all
- verify: sh test.sh test/export.test.js
- writable: src/commands.js, test/export.test.js
- depends: T1, T2
`;

/** This maps paths to contents, with the source file first. */
export type Edits = Record<string, string>;

export interface ScriptedTask {
  reads: string[];
  edits: Edits;
  summary: string;
  /** This is the deliberate mistake in `edits`. If it has no `finding`, a test catches it. */
  flaw?: {
    finding?: { severity: 'important'; problem: string; file: string; line: number; fix: string };
    edits: Edits;
    summary: string;
  };
  review: string;
}

const testFile = (imports: string, tests: string): string => `const assert = require('node:assert');
const { test } = require('node:test');
${imports}

${tests}`;

const encoder = (content: string): string => `function field(value) {
  const text = String(value);
  return /[",\\r\\n]/.test(text) ? '"' + ${content} + '"' : text;
}

/** Rows of values as CSV, as RFC 4180 describes it. */
function encode(rows) {
  return rows.map((row) => row.map(field).join(',') + '\\r\\n').join('');
}

module.exports = { encode };
`;

const monthFilter = (guard: string): string => `/** The expenses of a month such as "2025-01". */
function inMonth(expenses, month) {
${guard}  return expenses.filter(({ date }) => date.startsWith(month));
}

module.exports = { inMonth };
`;

const MONTH_TEST = testFile(
  "const { inMonth } = require('../src/month');",
  `const expenses = [{ date: '2025-01-31' }, { date: '2025-02-01' }, { date: '2025-10-02' }];

test('keeps only the expenses of the month', () => {
  assert.deepEqual(inMonth(expenses, '2025-01'), [{ date: '2025-01-31' }]);
});
`,
);

export const TASKS: Record<string, ScriptedTask> = {
  T1: {
    reads: ['expenses.json'],
    edits: {
      'src/csv.js': encoder('text'),
      'test/csv.test.js': testFile(
        "const { encode } = require('../src/csv');",
        `test('quotes a field with a comma or a line end', () => {
  assert.equal(encode([['a,b', 'c\\nd', 1]]), '"a,b","c\\nd",1\\r\\n');
});

test('doubles a quote inside a field', () => {
  assert.equal(encode([['12" shade']]), '"12"" shade"\\r\\n');
});
`,
      ),
    },
    summary: 'Added encode() with its tests. All tests should pass.',
    flaw: {
      edits: { 'src/csv.js': encoder(`text.replaceAll('"', '""')`) },
      summary: 'The test was right: a quote inside a field was not doubled. It is now.',
    },
    review: 'encode() quotes commas, quotes and line ends, and a test covers each.',
  },
  T2: {
    reads: ['expenses.json'],
    edits: { 'src/month.js': monthFilter(''), 'test/month.test.js': MONTH_TEST },
    summary: 'Added inMonth(), which compares the start of each date.',
    flaw: {
      finding: {
        severity: 'important',
        problem: 'inMonth(expenses, "2025-1") silently gives October to December instead of January.',
        file: 'src/month.js',
        line: 3,
        fix: 'Refuse a month that is not YYYY-MM, and test that.',
      },
      edits: {
        'src/month.js': monthFilter(
          "  if (!/^\\d{4}-(0[1-9]|1[0-2])$/.test(month)) throw new Error('Give the month as YYYY-MM, not ' + month);\n",
        ),
        'test/month.test.js': `${MONTH_TEST}
test('refuses a month that is not YYYY-MM', () => {
  assert.throws(() => inMonth(expenses, '2025-1'), /YYYY-MM/);
});
`,
      },
      summary: 'A month that is not YYYY-MM is now refused, with a test for "2025-1".',
    },
    review: 'inMonth() gives the expenses of a well-formed month.',
  },
  T3: {
    reads: ['src/commands.js', 'src/csv.js', 'src/month.js'],
    edits: {
      'src/commands.js': `const { encode } = require('./csv');
const { totalsByPayer } = require('./ledger');
const { formatCents } = require('./money');
const { inMonth } = require('./month');

function totals(expenses) {
  return Object.entries(totalsByPayer(expenses))
    .map(([payer, cents]) => payer + ' ' + formatCents(cents) + '\\n')
    .join('');
}

function exportCsv(expenses) {
  const rows = expenses.map(({ date, payer, cents, note }) => [date, payer, formatCents(cents), note]);
  return encode([['date', 'payer', 'amount', 'note'], ...rows]);
}

function run([command, month], expenses) {
  if (command === 'totals') return totals(expenses);
  if (command === 'export') return exportCsv(month ? inMonth(expenses, month) : expenses);
  throw new Error('Usage: tally totals | tally export [YYYY-MM]');
}

module.exports = { run };
`,
      'test/export.test.js': testFile(
        "const { run } = require('../src/commands');",
        `const expenses = [
  { date: '2025-01-18', payer: 'B', cents: 1999, note: 'Lamp, brass' },
  { date: '2025-10-02', payer: 'A', cents: 8000, note: 'Electricity' },
];

test('exports one month under a header', () => {
  assert.equal(run(['export', '2025-01'], expenses), 'date,payer,amount,note\\r\\n2025-01-18,B,19.99,"Lamp, brass"\\r\\n');
});

test('exports everything when no month is given', () => {
  assert.match(run(['export'], expenses), /Lamp[^]*Electricity/);
});
`,
      ),
    },
    summary: 'Added "tally export [YYYY-MM]" on top of encode() and inMonth().',
    review: 'The command joins the encoder and the filter, and run() stays pure.',
  },
};
