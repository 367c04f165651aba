import { expect, test } from 'vitest';
import { TRUSTING } from '../formations/formation';
import { DONE, planOf, promptOf, writing } from '../support/roles';
import { addIssue } from './issues';
import { project } from './opened';

const LOG = [
  ...Array.from({ length: 2000 }, (_, at) => `ok ${at} - an earlier test`),
  '\u001b[31mnot ok 2000 - the export ends with a line end\u001b[0m',
  ...Array.from({ length: 2000 }, (_, at) => `ok ${at} - a later test`),
].join('\n');

test('a labelled issue becomes a pull request, gets through a comment and a red check, and is merged and done', async () => {
  const p = await project({
    config: { ...TRUSTING, check: 'true', backlog: { github: { label: 'muster' } } },
    roles: {
      planner: () => ({ plan: planOf({ T1: {} }) }),
      implementer: writing({ 'T1.txt': 'a;b' }, { ...DONE, summary: 'The export is in T1.txt.' }),
      fixer: (call) => writing({ 'T1.txt': call.prompt.includes('not ok 2000') ? 'a,b\n' : 'a,b' })(call),
    },
  });
  const issue = addIssue(p.hub, p.repository, { number: 12, title: 'Export as CSV', body: 'I need my rows.' });
  const tasks = async () => (await p.muster('tasks', '--json')).json.tasks.map(({ id, status }) => `${id} ${status}`);
  expect(await tasks()).toEqual(['GH-12 backlog']);

  expect((await p.muster('run', '--skill', 'ship', '--yes')).code).toBe(0);
  expect([promptOf(p, 'planner'), p.hub.writes()]).toEqual([expect.stringContaining('I need my rows.'), []]);
  expect((await p.muster('land', '--pr')).code).toBe(0);
  const [pull] = p.pulls;
  expect([pull.title, await tasks()]).toEqual(['Export as CSV', ['GH-12 active']]);
  expect(pull.body).toMatch(/^Closes #12\n.*The export is in T1\.txt\..*1 of 1 task proven.*## Open doubts/s);
  expect((await p.muster('land', '--pr')).text).toContain(`in a pull request: ${pull.url}. Sync the run`);
  const opened = { head: pull.headRefOid(), calls: p.calls.length };

  const thread = pull.comment('maintainer', 'T1.txt', 1, 'Use a comma.');
  expect((await p.muster('sync')).text).toContain('Synced: fixed 1 finding, pushed, replied to 1 comment.');
  expect(promptOf(p, 'fixer')).toMatch(/at T1\.txt:1: A comment by maintainer.*Use a comma\./s);
  expect(thread.comments[1].body).toContain(`Addressed in ${pull.headRefOid()}.`);

  pull.check('test', 'FAILURE', LOG);
  const { code, json } = await p.muster('sync', '--json');
  expect([code, json.findings.at(-1)]).toMatchObject([0, { state: 'addressed', from: { check: 'CI / test' } }]);
  expect(promptOf(p, 'fixer')).toContain('2001: not ok 2000 - the export ends with a line end\n');
  expect(promptOf(p, 'fixer').length).toBeLessThan(LOG.length / 4);
  expect(p.repository.git('rev-list', '--count', `${opened.head}..${pull.headRefName}`)).toBe('2');

  pull.check('test', 'SUCCESS');
  pull.merge();
  expect(await tasks()).toEqual(['GH-12 active']);
  const merged = await p.muster('sync', '--watch', '--json');
  expect([merged.code, merged.json.status, merged.json.landed]).toMatchObject([
    0,
    'done',
    { form: 'merge', url: pull.url },
  ]);
  expect([await tasks(), p.git('status', '--porcelain')]).toEqual([['GH-12 done'], '']);
  expect((await p.muster('land')).text).toContain('has already landed');

  issue.closed = true;
  p.git('pull', '--quiet', '--ff-only', p.repository.bare, 'main');
  expect([p.read('T1.txt'), await tasks()]).toEqual(['a,b\n', ['GH-12 done']]);
  expect(p.cast().slice(opened.calls)).toEqual(['fixer', 're-reviewer', 'fixer', 're-reviewer']);
  expect(p.hub.writes()).toEqual(['CreatePullRequest', 'ReplyInThread']);
});
