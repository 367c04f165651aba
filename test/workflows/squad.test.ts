import { describe, expect, test } from 'vitest';
import { factsOf } from '../../src/core/journal/state';
import { memoryProject } from '../memory/project';
import { inTurn } from '../support/roles';
import {
  byMember,
  expectInOrder,
  failing,
  memorySquad,
  named,
  ownFile,
  readers,
  SCOPED,
  SQUAD_ROLES,
  timingOut,
  writing,
} from './formation';

describe('readers', () => {
  const FULL = {
    readonly: true,
    role: 'ROLE',
    behavior: 'SHARED-RULE',
    collaboration: { workflow: [{ step: 'SHARED-STEP' }] },
    output: 'SHARED-OUTPUT',
    principles: { focus: 'FOCUS', forbidden: 'FORBIDDEN', required: ['REQUIRED'] },
    modes: { calm: { description: 'CALM' }, bold: { description: 'BOLD' } },
    shared_context: { description: 'CONTEXT', stack: { language: 'NESTED' } },
    members: [
      {
        ...{ id: 'a', name: 'Ada', role: 'PART', mode_behavior: { calm: 'SIT', bold: 'LEAP' }, model: 'small' },
        ...{ scope: { include: ['src/**'], exclude: 'src/old' }, behavior: 'OWN-RULE', debate_instructions: 'ARGUE' },
        ...{ workflow: [{ step: 'OWN-STEP' }], output: 'OWN-OUTPUT' },
      },
      { id: 'b' },
    ],
    debate: { enabled: true, rules: 'DEBATE-RULE' },
    merge: { strategy: 'STRATEGY', description: 'HOW', steps: [{ step: 'RANK', on_partial_failure: 'PARTIAL' }] },
  };

  test('are told every key of the skill in order, debate in their own conversations, and are synthesized', async () => {
    const p = memorySquad(FULL);
    const { code, json } = await p.launch({ mode: 'bold' });
    expect([code, json.result, json.branch]).toEqual([0, '2 of 2 members answered', null]);
    const [a, b, debater] = [p.last('member', 'a'), p.last('member', 'b'), p.last('debater', 'a')];
    expectInOrder(a.prompt, [
      ...['ROLE', 'BOLD', 'LEAP', 'FOCUS', 'REQUIRED', 'FORBIDDEN', 'Ada', 'PART', 'src/**', 'src/old', 'CONTEXT'],
      ...['language: NESTED', 'SHARED-RULE', 'OWN-RULE', 'Tidy up', 'OWN-STEP', 'OWN-OUTPUT'],
    ]);
    expect(a.prompt).not.toMatch(/CALM|SIT|SHARED-STEP|SHARED-OUTPUT/);
    expectInOrder(b.prompt, ['SHARED-STEP', 'SHARED-OUTPUT']);
    expect(b.prompt).not.toMatch(/OWN-|REPORT-a/);
    expect([a.model, b.model]).toEqual(['small', undefined]);

    expect(debater).toMatchObject({ resumed: true, conversation: a.conversation, model: 'small' });
    expectInOrder(debater.prompt, ['DEBATE-RULE', 'ARGUE', 'REPORT-b']);
    expect(debater.prompt).not.toMatch(/REPORT-a|REPLY/);
    const synthesizer = p.last('synthesizer');
    expectInOrder(synthesizer.prompt, [
      'FOCUS',
      'REPORT-a',
      'REPLY-a',
      'REPORT-b',
      'REPLY-b',
      'STRATEGY',
      'HOW',
      'RANK',
    ]);
    expect([synthesizer.resumed, synthesizer.prompt.includes('PARTIAL')]).toEqual([false, false]);
    expect(['a.md', 'b-r2.md', 'synthesis.md'].map((name) => p.report(name))).toEqual([
      'REPORT-a',
      'REPLY-b',
      '2 of 2 members answered.\n\nSYNTHESIS',
    ]);
  });

  test('go on with one answer, with no debate, and say first who is missing and why', async () => {
    const p = memorySquad(FULL, { member: byMember({ b: failing }) });
    const { code, json } = await p.launch();
    expect([code, p.cast().sort()]).toEqual([0, ['member a', 'member b', 'synthesizer']]);
    expect(json.result).toMatch(/^1 of 2 members answered \(b: .*400/);
    expect(p.last('member', 'a').prompt).toContain('CALM');
    expectInOrder(p.last('synthesizer').prompt, ['1 of 2 members answered', 'b gave no report', '400', 'PARTIAL']);
    expect(p.report('synthesis.md')).toMatch(/^1 of 2 members answered\.\n\n- b: .*400.*\n\nSYNTHESIS/);
  });

  test('fail with no answer, and pay for no synthesis', async () => {
    const p = memorySquad(readers('a', 'b'), { member: byMember({ a: failing, b: () => ' ' }) });
    const { code, json } = await p.launch();
    expect([code, p.calls.length]).toEqual([1, 2]);
    expect(json.reason).toMatch(/^0 of 2 members answered.*400.*no report/);
  });

  test('keep their answers when two hang and the synthesizer fails, and a resume runs only what failed', async () => {
    const slow = () => inTurn(timingOut, timingOut, SQUAD_ROLES.member);
    const p = memorySquad(readers('a', 'b', 'c', 'd'), {
      member: byMember({ c: slow(), d: slow() }),
      synthesizer: inTurn(failing, 'SYNTHESIS'),
    });
    const { code, json } = await p.launch();
    expect([code, ...json.members.map(({ status }) => status)]).toEqual([1, 'done', 'done', 'failed', 'failed']);
    expect(json.reason).toMatch(/^2 of 4 members answered, no synthesis/);
    expect(p.report('summary.md').split('\n')[2]).toMatch(/^2 of 4 members answered, no synthesis/);
    expect(p.report('a.md')).toBe('REPORT-a');

    const before = p.calls.length;
    const resumed = await p.resume();
    expect([resumed.code, resumed.json.result]).toEqual([0, '4 of 4 members answered']);
    expect(p.cast().slice(before).sort()).toEqual(['member c', 'member d', 'synthesizer']);
  });

  test('can be tried again one at a time, and the synthesis never lags behind the answers', async () => {
    const p = memorySquad(readers('a', 'b', 'c'), {
      member: byMember({ b: inTurn(failing, 'LATE'), c: failing }),
      synthesizer: inTurn('FIRST', failing, 'SECOND'),
    });
    await p.launch();
    expect((await p.resume({ only: 'b' })).code).toBe(1);
    expect(p.cast().slice(4)).toEqual(['member b', 'synthesizer']);
    expect((await p.resume()).code).toBe(0);
    expect(p.cast().slice(6)).toEqual(['member c', 'synthesizer']);
    expect(p.report('synthesis.md')).toMatch(/^2 of 3 .*SECOND/s);
  });

  test('keep the first report of one that fails in the debate', async () => {
    const debater = (call) => (call.subject === 'a' ? failing(call) : 'REPLY-b');
    const p = memorySquad({ ...readers('a', 'b'), debate: true }, { debater });
    expect((await p.launch()).json.result).toBe('2 of 2 members answered');
    expectInOrder(p.last('synthesizer').prompt, ['REPORT-a', 'REPORT-b', 'REPLY-b']);
    expect(p.report('summary.md')).toContain('a: took no part in the debate');
  });

  test.each([
    ['optimization', 'Take the design as given'],
    ['innovation', 'Question the design'],
  ])('of the built-in council debate in the mode %s', async (mode, words) => {
    const p = memoryProject({ agent: SQUAD_ROLES });
    const { json } = await p.run({ skill: 'council', mode });
    expect([json.result, p.calls.length]).toEqual(['4 of 4 members answered', 9]);
    expect(p.calls[0].prompt).toContain(words);
    expect(new Set(p.calls.map(({ access }) => access))).toEqual(new Set(['read']));
  });
});

describe('writers', () => {
  test('get a path that they ask for, unless it is another member’s', async () => {
    const asking = 'Half done.\nNeeds: CHANGELOG.md: one line\nNeeds: b/index.txt: an export';
    const p = memorySquad(SCOPED, { member: byMember({ a: inTurn(asking, writing('CHANGELOG.md')) }) });
    expect((await p.launch()).json).toMatchObject({ status: 'done', grants: [{ subject: 'a', path: 'CHANGELOG.md' }] });
    expect(p.last('member', 'a')).toMatchObject({
      resumed: true,
      prompt: expect.stringContaining('b/index.txt: it belongs to b'),
    });
    expect(p.changed()).toEqual(['CHANGELOG.md']);
  });

  test('are checked once, on the merged result', async () => {
    const commands = { both: (files) => 'a/new.txt' in files && 'b/new.txt' in files };
    const p = memorySquad(SCOPED, { member: ownFile }, { config: { check: 'both' }, commands });
    expect((await p.launch()).json.result).toBe('2 of 2 members answered, the check is green');
    expect([p.changed(), p.ran.length]).toEqual([['a/new.txt', 'b/new.txt'], 1]);
  });

  test('that change nothing leave no branch', async () => {
    const { json } = await memorySquad(SCOPED).launch();
    expect([json.result, json.branch]).toEqual(['2 of 2 members answered, no changes', null]);
  });

  test.each([
    ['a conflict', (call) => call.write('same.txt', call.subject).then(String), {}, /kept as commit \w{7}.*same\.txt/],
    ['a red check', ownFile, { check: 'not both' }, /check is red/],
  ])('fail on %s, land nothing, and the synthesizer is told', async (_, member, config, words) => {
    const commands = { 'not both': (files) => !('a/new.txt' in files && 'b/new.txt' in files) };
    const p = memorySquad({ members: named('a', 'b') }, { member }, { config, commands });
    const { code, json } = await p.launch({ land: true });
    expect([code, p.repo.tip('main')]).toEqual([1, p.state().spec.base]);
    expect(json.reason).toMatch(words);
    expect(p.last('synthesizer').prompt).toMatch(words);
  });

  test('whose check is red keep every commit on the branch', async () => {
    const p = memorySquad(SCOPED, { member: ownFile }, { config: { check: 'test ! -f b/new.txt' } });
    expect((await p.launch()).code).toBe(1);
    const heads = factsOf(p.state(), 'work.committed').map(({ head }) => head);
    expect(heads.map((head) => p.repo.contains(p.branch, head))).toEqual([true, true]);
  });

  test('that fail are not merged, say where their edits are, and go on from them', async () => {
    const half = async (call) => (await ownFile(call)) && failing(call);
    const p = memorySquad(SCOPED, { member: byMember({ a: ownFile, b: inTurn(half, writing('b/rest.txt')) }) });
    const { json } = await p.launch();
    expect(p.changed()).toEqual(['a/new.txt']);
    expect(p.repo.files(/unmerged, as (\w{7})/.exec(json.result)?.[1])['b/new.txt']).toBe('b/new.txt');
    expect((await p.resume()).code).toBe(0);
    expect(p.changed()).toEqual(['a/new.txt', 'b/new.txt', 'b/rest.txt']);
  });

  describe('with a divider', () => {
    const DIVIDED = { divide: true, members: [{ id: 'a' }, { id: 'b', scope: 'b' }, { id: 'c' }] };
    const share = (member: string, ...writable: string[]) => ({ member, task: `SHARE-${member}`, writable });
    const GOOD = { shares: [share('a', 'a'), share('b', 'b')] };

    test('start only with a share, and keep it on resume', async () => {
      const member = byMember({ a: ownFile, b: inTurn(failing, writing('a/theirs.txt')) });
      const p = memorySquad(DIVIDED, { divider: () => GOOD, member });
      expect((await p.launch()).json.members.map(({ id }) => id)).toEqual(['a', 'b']);
      expect(p.last('member', 'a').prompt.match(/SHARE-./g)).toEqual(['SHARE-a']);
      expect(p.calls[0]).toMatchObject({ role: 'divider', access: 'read' });
      const { json } = await p.resume();
      expect(p.cast().slice(4)).toEqual(['member b']);
      expect(json.result).toMatch(/^1 of 2 .*Write was denied/);
      expect(p.report('b.md')).toBe('Wrote a/theirs.txt: false');
    });

    test.each([
      ['no member has a share', []],
      ['no member "z"', [share('z', 'z')]],
      ['two shares', [share('a', 'a'), share('a', 'c')]],
      ['the path "../out"', [share('a', '../out')]],
      ['may only be given', [share('b', 'elsewhere')]],
      ['overlap', [share('a', 'src'), share('c', 'src/x.ts')]],
      ['overlap', [share('a', 'src'), share('c')]],
    ])('never start on bad shares: %s', async (words, shares) => {
      const p = memorySquad(DIVIDED, { divider: () => ({ shares }) });
      const { code, json } = await p.launch();
      expect([code, p.cast()]).toEqual([1, ['divider', 'divider']]);
      expect(p.calls[1].prompt).toContain(words);
      expect(json.reason).toContain(words);
    });
  });
});
