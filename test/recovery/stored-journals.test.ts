import { expect, test } from 'vitest';
import { makeProject } from '../support/project';
import { idOf, plant, storedJournal } from './stored-journals';

const done = (...ids: string[]) => ids.map((id) => ({ id, status: 'done' }));
const landed = { form: 'merge' };

test.each([
  [
    'unit',
    [1, 15, 5],
    { result: 'Changes made; the check is green', costUsd: 0.01, landed },
    'report.md',
    'Both are written.',
  ],
  [
    'solo',
    [1, 5, 0],
    { result: 'Report written; no changes', costUsd: 0.01, branch: null },
    'report.md',
    'It says: A project.',
  ],
  ['squad', [4, 29, 11], { members: done('alpha', 'bravo'), costUsd: 0.04, landed }, 'synthesis.md', 'The halves fit.'],
  [
    'council',
    [9, 29, 8],
    { formation: 'squad', result: '4 of 4 members answered', costUsd: 0.09 },
    'design-r2.md',
    'I agree.',
  ],
  ['legion', [1, 19, 11], { members: done('designer', 'implementer'), landed }, 'report.md', 'The team has built it.'],
  ['legacy', [0, 33, 12], { tasks: done('TASK_1', 'TASK_2'), costUsd: 0.02, landed }, 'summary.md', '2 tasks done'],
  [
    'pipeline',
    [10, 81, 34],
    { tasks: done('T1', 'T2'), findings: [{ subject: 'T1', id: 'F1', state: 'addressed' }], costUsd: 0.09, landed },
    'task-1-review.md',
    'It is only a draft',
  ],
] as const)(
  'a version 1 journal of a %s opens whole, and gives its reports back',
  async (name, counts, expected, report, words) => {
    const p = await makeProject();
    const journal = storedJournal(name);
    plant(p.project, idOf(journal), journal);
    const { code, json } = await p.muster('status', '--json');
    expect([code, json]).toMatchObject([0, { formation: name, status: 'done', ...expected }]);
    const { calls, steps, history } = p.state();
    expect([calls.length, steps.size, history.length]).toEqual(counts);
    expect(p.report(report)).toContain(words);
  },
);

test('a journal of a later version asks for a newer Muster', async () => {
  const p = await makeProject();
  const journal = storedJournal('unit');
  plant(p.project, idOf(journal), journal.replace('"version":1', '"version":99'));
  expect(await p.muster('status')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/version 99; update Muster/),
  });
});
