import { describe, expect, test } from 'vitest';
import { memoryProject } from '../memory/project';
import { inTurn } from '../support/roles';
import { byMember, failing, memorySquad, SCOPED, timingOut, writing } from './formation';

// A unit's agent and a squad's member report in free text, and write through src/core/workflows/stages/write.ts.

/** Changes a file as a shell command does, and then replies or fails. */
const changing = (path: string, end) => (call) => {
  call.change(path, path);
  return typeof end === 'function' ? end(call) : end;
};

/** Makes a squad whose member `a` takes these turns. */
function squadWith(turns: unknown[], options = {}) {
  const p = memorySquad(SCOPED, { member: byMember({ a: inTurn(...turns) }) }, options);
  return { ...p, own: () => p.calls.filter(({ subject }) => subject === 'a'), reportName: 'a.md' };
}

function unitWith(turns: unknown[], options = {}) {
  const p = memoryProject({ ...options, agent: inTurn(...turns) });
  return { ...p, launch: () => p.run({ task: 'Tidy up' }), own: () => p.calls, reportName: 'report.md' };
}

const subjectsOf = (p) => p.repo.subjects('main', p.branch);
const inOneConversation = (calls) => new Set(calls.map(({ conversation }) => conversation)).size === 1;

describe.each([
  ['a unit’s agent', unitWith],
  ['a squad’s member', squadWith],
])('%s', (_, projectWith) => {
  const lint = { hook: ({ files }) => !('a/2.txt' in files) && 'lint says no' };
  const typed = { hook: ({ message }) => !message.startsWith('feat') && 'Start with a type.' };

  test('that times out goes on in its conversation with its edits, which make one commit', async () => {
    const p = projectWith([changing('a/1.txt', timingOut), changing('a/2.txt', 'Finished.')]);
    expect([(await p.launch()).code, p.own().length, inOneConversation(p.own())]).toEqual([0, 2, true]);
    expect(p.own()[1].prompt).toMatch(/silent too long.*your one continuation/s);
    expect([p.changed(), subjectsOf(p)]).toEqual([['a/1.txt', 'a/2.txt'], ['Tidy up']]);
    expect([p.report(p.reportName), p.worktrees()]).toEqual(['Finished.', []]);
  });

  test.each([
    ['times out twice', [changing('a/1.txt', timingOut), timingOut], 'silent too long'],
    ['fails in its continuation', [changing('a/1.txt', timingOut), failing], '400'],
    ['fails', [changing('a/1.txt', failing)], '400'],
    ['is stopped', [changing('a/1.txt', (call) => call.stop())], 'interrupted by user'],
  ])('that %s gets no further call, has no report, and its edits are committed', async (_, turns, words) => {
    const p = projectWith(turns);
    expect((await p.launch()).json.result).toContain(words);
    expect([p.own().length, p.report(p.reportName), p.worktrees()]).toEqual([turns.length, undefined, []]);
    const { head } = p.state().history.find(({ kind }) => kind === 'work.committed');
    expect(p.repo.files(head)).toHaveProperty(['a/1.txt']);
  });

  test('whose commit a hook rejects once mends it in its conversation, and its new report counts', async () => {
    const p = projectWith([changing('a/1.txt', 'First.'), changing('a/2.txt', 'Mended.')], lint);
    expect([(await p.launch()).code, p.own().length, inOneConversation(p.own())]).toEqual([0, 2, true]);
    expect(p.own()[1].prompt).toMatch(/lint says no.*"Commit subject: "/s);
    expect([p.changed(), subjectsOf(p)]).toEqual([['a/1.txt', 'a/2.txt'], ['Tidy up']]);
    expect([p.report(p.reportName), p.worktrees()]).toEqual(['Mended.', []]);
  });

  test('whose mending call fails keeps its first report, and what it has mended is committed', async () => {
    const p = projectWith([changing('a/1.txt', 'First.'), changing('a/2.txt', failing)], lint);
    expect([(await p.launch()).code, p.own().length, p.report(p.reportName)]).toEqual([0, 2, 'First.']);
    expect([p.changed(), p.worktrees()]).toEqual([['a/1.txt', 'a/2.txt'], []]);
  });

  test('whose mending call times out gets a continuation', async () => {
    const p = projectWith([changing('a/1.txt', 'First.'), timingOut, changing('a/2.txt', 'Mended.')], lint);
    expect([(await p.launch()).code, p.own().length, p.report(p.reportName)]).toEqual([0, 3, 'Mended.']);
  });

  test('whose commit a hook rejects twice fails the run, and a resume commits with no call', async () => {
    let complaint = 'lint says no';
    const p = projectWith([changing('a/1.txt', 'First.'), 'Mended.'], { hook: () => complaint });
    const { code, json } = await p.launch();
    expect([code, json.branch, p.own().length, p.worktrees()]).toEqual([1, null, 2, [p.own()[0].cwd]]);
    expect(json.reason).toContain(`lint says no\nThe edits are kept in ${p.own()[0].cwd}.`);
    complaint = '';
    expect([(await p.resume()).code, p.own().length, p.changed(), p.worktrees()]).toEqual([0, 2, ['a/1.txt'], []]);
  });

  test('that has failed is not asked to mend a rejected commit, and its edits wait in the worktree', async () => {
    let complaint = 'lint says no';
    const p = projectWith([changing('a/1.txt', failing)], { hook: () => complaint });
    const { code, json } = await p.launch();
    expect([code, p.own().length, p.worktrees()]).toEqual([1, 1, [p.own()[0].cwd]]);
    expect(json.reason).toContain('lint says no\nThe edits are kept in');
    complaint = '';
    expect([(await p.resume()).json.result, p.own().length]).toEqual([expect.stringContaining('400'), 1]);
    const { head } = p.state().history.find(({ kind }) => kind === 'work.committed');
    expect([p.repo.files(head)['a/1.txt'], p.worktrees()]).toEqual(['a/1.txt', []]);
  });

  test('whose commit message is rejected twice is asked once more on each resume', async () => {
    const subjects = ['one', 'two', 'feat: three'].map((subject) => `Reworded.\nCommit subject: ${subject}`);
    const p = projectWith([changing('a/1.txt', 'First.'), ...subjects], typed);
    expect([(await p.launch()).code, p.own().length]).toEqual([1, 2]);
    expect([(await p.resume()).code, p.own().length]).toEqual([1, 3]);
    expect([(await p.resume()).code, subjectsOf(p), inOneConversation(p.own())]).toEqual([0, ['feat: three'], true]);
  });

  test('that is stopped costs nothing more when a hook rejects its edits, and finishes on resume', async () => {
    const p = projectWith([changing('a/1.txt', (call) => call.stop()), changing('a/2.txt', 'Finished.')], lint);
    expect([(await p.launch()).code, p.own().length, p.cast().includes('synthesizer')]).toEqual([1, 1, false]);
    expect([(await p.resume()).code, p.changed(), p.report(p.reportName)]).toEqual([
      0,
      ['a/1.txt', 'a/2.txt'],
      'Finished.',
    ]);
    expect(p.own()[1].prompt).toMatch(/interrupted by user.*lint says no/s);
  });

  test('whose commit message is rejected gives another after "Commit subject:"', async () => {
    const p = projectWith([changing('a/1.txt', 'First.'), 'Reworded.\ncommit subject: feat: tidy up'], typed);
    expect([(await p.launch()).code, p.own().length, subjectsOf(p)]).toEqual([0, 2, ['feat: tidy up']]);
  });
});

describe('"Needs:"', () => {
  test('means nothing from a unit’s agent, which may write anywhere', async () => {
    const p = unitWith([changing('a/1.txt', 'Needs: NOTES.md: one line')]);
    expect([(await p.launch()).json.grants, p.calls.length]).toEqual([[], 1]);
  });

  test('costs no further call for a path that is in scope, or that the member has changed already', async () => {
    const p = squadWith([changing('NOTES.md', 'Needs: NOTES.md: one line\nNeeds: a/1.txt: mine')]);
    expect((await p.launch()).json.grants).toMatchObject([{ subject: 'a', path: 'NOTES.md', why: 'one line' }]);
    expect([p.own().length, p.changed()]).toEqual([1, ['NOTES.md']]);
  });

  test('is answered once for each path, though the member repeats it', async () => {
    const p = squadWith([changing('a/1.txt', 'Needs: b/index.txt: an export')]);
    expect((await p.launch()).json).toMatchObject({ result: expect.stringMatching(/^2 of 2/), grants: [] });
    expect([p.own().length, p.changed()]).toEqual([2, ['a/1.txt']]);
    expect(p.report('summary.md')).toContain('scope not granted: b/index.txt');
  });

  test('is answered six times at most', async () => {
    const p = squadWith([() => `Needs: ${p.own().length}.txt: one more`]);
    expect([(await p.launch()).json.grants.length, p.own().length]).toEqual([6, 7]);
  });

  test('gets a path for only one of two members that ask at once', async () => {
    const member = (call) => (call.resumed ? writing('NOTES.md')(call) : 'Needs: NOTES.md: one line');
    const p = memorySquad(SCOPED, { member });
    expect((await p.launch()).json.grants).toMatchObject([{ subject: 'a' }]);
    expect(p.last('member', 'b').prompt).toContain('NOTES.md: it belongs to a');
  });

  test('is read from a continuation too', async () => {
    const p = squadWith([timingOut, 'Needs: NOTES.md: one line', writing('NOTES.md')]);
    expect([(await p.launch()).code, p.changed(), inOneConversation(p.own())]).toEqual([0, ['NOTES.md'], true]);
  });
});

describe('a member’s changes outside its scope', () => {
  const straying = changing('a/1.txt', changing('stray.txt', 'First.'));

  test('are named to it once, and are then taken out', async () => {
    const p = squadWith([straying, changing('more.txt', 'Second.')]);
    expect([(await p.launch()).code, p.own().length, inOneConversation(p.own())]).toEqual([0, 2, true]);
    expect(p.own()[1].prompt).toMatch(/outside your scope.*- stray\.txt.*"Needs: PATH: why"/s);
    expect([p.changed(), p.report('a.md')]).toEqual([['a/1.txt'], 'Second.']);
  });

  test('are kept if it then asks for them', async () => {
    const p = squadWith([straying, 'Needs: stray.txt: it is generated']);
    expect([(await p.launch()).code, p.own().length, p.changed()]).toEqual([0, 2, ['a/1.txt', 'stray.txt']]);
  });

  test('are taken out unasked if it has failed', async () => {
    const p = squadWith([changing('a/1.txt', changing('stray.txt', failing))]);
    const kept = /unmerged, as (\w{7})/.exec((await p.launch()).json.result)?.[1];
    expect([p.own().length, Object.keys(p.repo.files(kept))]).toEqual([1, ['README.md', 'a/1.txt']]);
  });

  test('are named to it before a hook sees the commit', async () => {
    const hook = ({ files }) => !('a/2.txt' in files) && 'lint says no';
    const p = squadWith([straying, 'Second.', changing('a/2.txt', 'Mended.')], { hook });
    expect([(await p.launch()).code, p.changed()]).toEqual([0, ['a/1.txt', 'a/2.txt']]);
    expect(p.own().map(({ prompt }) => prompt.includes('lint says no'))).toEqual([false, false, true]);
  });
});

describe.each([
  ['a grant', changing('a/1.txt', 'First.\nNeeds: NOTES.md: one line')],
  ['changes outside the scope', changing('a/1.txt', changing('stray.txt', 'First.'))],
])('the call that follows %s', (_, first) => {
  test('may fail, and the report before it stands', async () => {
    const p = squadWith([first, failing]);
    expect((await p.launch()).json.result).toMatch(/^2 of 2 members answered/);
    expect([p.own().length, p.changed(), p.report('a.md')]).toEqual([2, ['a/1.txt'], expect.stringMatching(/^First/)]);
  });

  test('may time out twice, and the report before it stands', async () => {
    const p = squadWith([first, timingOut]);
    expect((await p.launch()).json.result).toMatch(/^2 of 2 members answered/);
    expect([p.own().length, p.changed(), p.report('a.md')]).toEqual([3, ['a/1.txt'], expect.stringMatching(/^First/)]);
  });

  test('may be stopped, which stops the member', async () => {
    const p = squadWith([first, (call) => call.stop()]);
    expect((await p.launch()).json.result).toMatch(/^1 of 2 members answered.*interrupted by user/);
  });

  test('gets a continuation of its own if it times out', async () => {
    const p = squadWith([timingOut, first, timingOut, 'Third.']);
    expect((await p.launch()).json.result).toMatch(/^2 of 2 members answered/);
    expect([p.changed(), p.report('a.md')]).toEqual([['a/1.txt'], 'Third.']);
  });
});

test('a member’s commit has the task’s title, and names the member', async () => {
  const p = squadWith([changing('a/1.txt', 'Done.\nCommit subject: unasked')]);
  await p.launch();
  expect(p.repo.commits.get(p.repo.tip(p.branch)).message).toMatch(/^Tidy up\n\nBy a\.\n/);
});

test('a member that was denied its only write is blocked, although the call after its grant fails', async () => {
  const denied = async (call) => `Wrote: ${await call.write('NOTES.md', '')}\nNeeds: NOTES.md: one line`;
  expect((await squadWith([denied, failing]).launch()).json.result).toMatch(/^1 of 2 .*Write was denied/);
});

test('a member that mends a rejected commit is asked nothing more, so the subject that it gives is used', async () => {
  const mending = changing('scratch.txt', 'Needs: b/index.txt: an export\nCommit subject: feat: tidy up');
  const hook = ({ message }) => !message.startsWith('feat') && 'Start with a type.';
  const p = squadWith([changing('a/1.txt', 'First.'), mending], { hook });
  expect([(await p.launch()).code, p.own().length, subjectsOf(p)]).toEqual([0, 2, ['feat: tidy up']]);
});
