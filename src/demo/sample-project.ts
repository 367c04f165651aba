/** These are the demo project's files. `test.sh` and the settings depend on the machine, so start.ts writes them. */
export const SAMPLE_FILES: Record<string, string> = {
  'README.md': `# tally

Adds up a household's shared expenses. This is the sample project of Muster's demo: change it as you like.

    node bin/tally.js totals    # who has paid how much
    sh test.sh                  # run the tests
`,
  'package.json': `{
  "name": "tally",
  "version": "1.0.0",
  "private": true,
  "bin": { "tally": "bin/tally.js" },
  "scripts": { "test": "sh test.sh" }
}
`,
  '.gitattributes': '* text=auto eol=lf\n',
  'expenses.json': `[
  { "date": "2025-01-04", "payer": "A", "cents": 4250, "note": "Groceries" },
  { "date": "2025-01-18", "payer": "B", "cents": 1999, "note": "Lamp, 12\\" shade" },
  { "date": "2025-10-02", "payer": "A", "cents": 8000, "note": "Electricity" }
]
`,
  'bin/tally.js': `const { run } = require('../src/commands');

process.stdout.write(run(process.argv.slice(2), require('../expenses.json')));
`,
  'src/money.js': `/** Amounts are whole cents everywhere, and become decimals only to be shown. */
function formatCents(cents) {
  return (cents / 100).toFixed(2);
}

module.exports = { formatCents };
`,
  'src/ledger.js': `function totalsByPayer(expenses) {
  const totals = {};
  for (const { payer, cents } of expenses) totals[payer] = (totals[payer] ?? 0) + cents;
  return totals;
}

module.exports = { totalsByPayer };
`,
  'src/commands.js': `const { totalsByPayer } = require('./ledger');
const { formatCents } = require('./money');

function totals(expenses) {
  return Object.entries(totalsByPayer(expenses))
    .map(([payer, cents]) => payer + ' ' + formatCents(cents) + '\\n')
    .join('');
}

function run([command], expenses) {
  if (command === 'totals') return totals(expenses);
  throw new Error('Usage: tally totals');
}

module.exports = { run };
`,
  'test/totals.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { run } = require('../src/commands');

test('adds up what each payer has paid', () => {
  const expenses = [
    { payer: 'A', cents: 150 },
    { payer: 'B', cents: 5 },
    { payer: 'A', cents: 50 },
  ];
  assert.equal(run(['totals'], expenses), 'A 2.00\\nB 0.05\\n');
});
`,
};

export const COUNCIL_TASK =
  'We are about to add CSV export to tally. Review the project as it stands: what must the export get right?';

export const PIPELINE_TASK =
  'Add "tally export [YYYY-MM]", which prints the expenses as CSV: all of them, or those of one month.';
