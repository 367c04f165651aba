import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentCall } from '../support/scripted-agent';

// A small project, and what scripted agents say and write when they add CSV export to it.

export const FILES = {
  'package.json': '{ "type": "module" }\n',
  'README.md': '# Ledger\n\nPrints tables of payments.\n',
  'docs/dump.md': '# Exporting\n\nA table can be written to a file.\nEach row becomes one line.\n',
  'src/cli.js': "import { Table } from './table.js';\n\nconsole.log(new Table().toString());\n",
  'src/dump.js': "export const dump = (rows) => rows.join('\\n');\n",
  'src/table.js': 'export class Table {\n  rows = [];\n}\n',
};

const TASKS = [
  ['Write the CSV encoder', 'encode() quotes commas, quotes and line ends as RFC 4180 says', 'src/csv.js', '-'],
  ['Format dates and amounts', 'dates are ISO 8601 and amounts have two decimals', 'src/format.js', '-'],
  ['Add toCsv() to tables', 'toCsv() gives a header and a line for each row', 'src/table.js', 'T1, T2'],
  ['Add the --csv flag', '--csv prints the table as CSV', 'src/cli.js', 'T3'],
  ['Retire the old exporter', 'nothing imports dump.js', 'src/dump.js, docs', 'T3'],
  ['Describe the export', 'the README shows --csv', 'README.md', 'T4, T5'],
];

export function planOf(tasks: string[][]) {
  const task = ([goal, accept, writable, depends]: string[], at: number) =>
    `### T${at + 1}: ${goal}\n- accept: ${accept}\n- verify: node --check ${writable.endsWith('.js') ? writable : 'src/table.js'}\n- writable: ${writable}\n- depends: ${depends}\n`;
  return `# Add CSV export\n\n## Global Constraints\nDo not change the public API.\n\n${tasks.map(task).join('\n')}`;
}

export const PLAN = planOf(TASKS);
export const PLAN_WITHOUT_DOCS = planOf(TASKS.slice(0, -1));

export const ENCODER = `const NEEDS_QUOTES = /[,\\r\\n]/;

function field(value) {
  const text = String(value ?? '');
  return NEEDS_QUOTES.test(text) ? \`"\${text}"\` : text;
}

export function encode(rows, { delimiter = ',' } = {}) {
  const lines = rows.map((row) => row.map(field).join(delimiter));
  return lines.join('\\n');
}
`;

export const QUOTING_ENCODER = `// Fields are quoted as RFC 4180 says.\n${ENCODER}`
  .replace('/[,', '/[",')
  .replace('{text}"', `{text.replaceAll('"', '""')}"`);

export const CRLF_ENCODER = QUOTING_ENCODER.replace(
  "lines.join('\\n')",
  "lines.map((line) => line + '\\r\\n').join('')",
);

export const WORK: Record<string, Record<string, string>> = {
  T1: { 'src/csv.js': ENCODER },
  T2: {
    'src/format.js': 'export const date = (day) => day.toISOString();\nexport const amount = (n) => n.toFixed(2);\n',
  },
  T3: {
    'src/table.js':
      "import { encode } from './csv.js';\n\nexport class Table {\n  rows = [];\n\n  toCsv() {\n    return encode(this.rows);\n  }\n}\n",
  },
  T4: {
    'src/cli.js': FILES['src/cli.js'].replace(
      '.toString()',
      "[process.argv.includes('--csv') ? 'toCsv' : 'toString']()",
    ),
  },
  T6: { 'README.md': `${FILES['README.md']}\nWith \`--csv\` it prints them as CSV.\n` },
};

export const FINDINGS: Record<string, object[]> = {
  T1: [
    {
      severity: 'critical',
      problem: 'A field that holds a quote is written as it is, so `5" pipe` breaks its row.',
      file: 'src/csv.js',
      line: 5,
      fix: 'Double each quote, and add `"` to `NEEDS_QUOTES`.',
    },
    {
      severity: 'minor',
      problem: 'With another `delimiter`, fields that hold it are not quoted. No caller passes one yet.',
      file: 'src/csv.js',
      line: 8,
    },
  ],
  T2: [
    {
      severity: 'minor',
      problem: 'Dates are written in UTC, which may be the day before.',
      file: 'src/format.js',
      line: 1,
    },
  ],
  T5: [{ severity: 'minor', problem: 'The changelog does not say that `dump()` is gone.' }],
};

/** Deletes a file, renames one and adds one that is not text. */
export function retireExporter(cwd: string) {
  rmSync(join(cwd, 'src/dump.js'));
  renameSync(join(cwd, 'docs/dump.md'), join(cwd, 'docs/export.md'));
  writeFileSync(join(cwd, 'docs/sheet.png'), Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 13]));
}

const done = (summary: string) => ({ status: 'DONE', summary });

export async function buildExport(call: AgentCall): Promise<object> {
  const { role, subject, prompt } = call;
  call.spend({ planner: 0.31, implementer: 0.14, fixer: 0.07 }[role] ?? 0.04);
  switch (role) {
    case 'planner':
      return { plan: prompt.includes('Document it too') ? PLAN : PLAN_WITHOUT_DOCS };
    case 'plan-reviewer':
      return { problems: [] };
    case 'implementer':
      if (subject === 'T5') retireExporter(call.cwd);
      for (const [path, text] of Object.entries(WORK[subject] ?? {})) await call.write(path, text);
      return done('Done as the brief asks, with no change to the public API.');
    case 'fixer':
      await call.write('src/csv.js', prompt.includes('CRLF') ? CRLF_ENCODER : QUOTING_ENCODER);
      return done('Fixed.');
    case 're-reviewer': {
      const evidence = prompt.includes('CRLF')
        ? 'Every row now ends with CRLF.'
        : 'Quotes are now doubled, and such a field is quoted.';
      const ids = new Set(prompt.match(/\bF\d+\b/g));
      return { verdicts: [...ids].map((id) => ({ id, addressed: true, evidence })), findings: [] };
    }
    default:
      return subject === 'T1'
        ? { spec: 'unmet', summary: 'Commas and line ends are quoted, but quotes are not.', findings: FINDINGS.T1 }
        : { spec: 'met', summary: 'It does what the task asks, and no more.', findings: FINDINGS[subject] ?? [] };
  }
}

const STAGES = ['Model', 'Store', 'Validate', 'Serve', 'Show'];
const PARTS = ['invoices', 'payments', 'refunds', 'customers'];

/** Twenty tasks: four parts, each in five stages, some of which wait for another part. */
export const LONG_PLAN = planOf(
  STAGES.flatMap((stage, step) =>
    PARTS.map((part, at) => {
      const before = step === 0 ? [] : [at, ...(at > 0 && (at + step) % 2 === 0 ? [at - 1] : [])];
      const depends = before.map((other) => `T${(step - 1) * PARTS.length + other + 1}`).join(', ');
      return [`${stage} ${part}`, `${part} pass their tests`, `src/${part}/${stage}.js`, depends || '-'];
    }),
  ),
).replace('Add CSV export', 'Add billing');
