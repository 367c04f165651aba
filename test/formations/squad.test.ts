import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { factsOf } from '../../src/core/journal/state';
import { gate, makeProject, type ProjectOptions, until } from '../support/project';
import { inTurn } from '../support/roles';
import type { AgentHandler } from '../support/scripted-agent';
import { expectInOrder, failing, flagOf, hang, RUN, writing } from './formation';

const ROLES: Record<string, AgentHandler> = {
  member: ({ subject }) => `REPORT-${subject}`,
  debater: ({ subject }) => `REPLY-${subject}`,
  synthesizer: () => 'SYNTHESIS',
};

async function squadProject(skill: object, roles: Record<string, AgentHandler> = {}, options: ProjectOptions = {}) {
  const files = { '.formation/squad/team.yaml': dump(skill) };
  const p = await makeProject({ ...options, files, agent: { ...ROLES, ...roles } });
  return {
    ...p,
    launch: (...flags: string[]) => p.muster(...RUN, '--skill', 'team', ...flags),
    last: (role: string, subject = '') => p.calls.findLast((call) => call.role === role && call.subject === subject),
  };
}

const named = (...ids: string[]) => ids.map((id) => ({ id }));
const readers = (...ids: string[]) => ({ readonly: true, members: named(...ids) });
const byMember =
  (handlers: Record<string, AgentHandler>): AgentHandler =>
  (call) =>
    (handlers[call.subject] ?? ROLES.member)(call);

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
    const p = await squadProject(FULL);
    const { code, json } = await p.launch('--mode', 'bold');
    expect([code, json.result, json.branch]).toEqual([0, '2 of 2 members answered', null]);
    const [a, b, debater] = [p.last('member', 'a'), p.last('member', 'b'), p.last('debater', 'a')];
    expectInOrder(a.prompt, [
      ...['ROLE', 'BOLD', 'LEAP', 'FOCUS', 'REQUIRED', 'FORBIDDEN', 'Ada', 'PART', 'src/**', 'src/old', 'CONTEXT'],
      ...['language: NESTED', 'SHARED-RULE', 'OWN-RULE', 'Tidy up', 'OWN-STEP', 'OWN-OUTPUT'],
    ]);
    expect(a.prompt).not.toMatch(/CALM|SIT|SHARED-STEP|SHARED-OUTPUT/);
    expectInOrder(b.prompt, ['SHARED-STEP', 'SHARED-OUTPUT']);
    expect(b.prompt).not.toMatch(/OWN-|REPORT-a/);
    expect([a.model, b.model, a.cwd]).toEqual(['small', undefined, p.root]);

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
      'REPORT-a\n',
      'REPLY-b\n',
      '2 of 2 members answered.\n\nSYNTHESIS\n',
    ]);
  });

  test('go on with one answer, with no debate, and say first who is missing and why', async () => {
    const p = await squadProject(FULL, { member: byMember({ b: failing }) });
    const { code, json } = await p.launch();
    expect([code, p.cast().sort()]).toEqual([0, ['member a', 'member b', 'synthesizer']]);
    expect(json.result).toMatch(/^1 of 2 members answered \(b: .*400/);
    expect(p.last('member', 'a').prompt).toContain('CALM');
    expectInOrder(p.last('synthesizer').prompt, ['1 of 2 members answered', 'b gave no report', '400', 'PARTIAL']);
    expect(p.report('synthesis.md')).toMatch(/^1 of 2 members answered\.\n\n- b: .*400.*\n\nSYNTHESIS/);
  });

  test('do not start in a mode that the skill lacks', async () => {
    const p = await squadProject(FULL);
    const { code, stderr } = await p.launch('--mode', 'wild');
    expect([code, p.calls]).toEqual([2, []]);
    expect(stderr).toContain('calm, bold');
  });

  test('work side by side, up to the parallel limit', async () => {
    const together = gate();
    let [working, most] = [0, 0];
    const member = async () => {
      most = Math.max(most, ++working);
      await together.opened;
      working--;
      return 'Fine.';
    };
    const p = await squadProject(readers('a', 'b', 'c'), { member });
    const launched = p.launch('--max-parallel', '2');
    await until(() => working === 2);
    expect(p.state().members.map(({ status }) => status)).toEqual(['running', 'running', 'pending']);
    together.open();
    expect([(await launched).code, most]).toEqual([0, 2]);
  });

  test('fail with no answer, and pay for no synthesis', async () => {
    const p = await squadProject(readers('a', 'b'), { member: byMember({ a: failing, b: () => ' ' }) });
    const { code, json } = await p.launch();
    expect([code, p.calls.length]).toEqual([1, 2]);
    expect(json.reason).toMatch(/^0 of 2 members answered.*400.*no report/);
  });

  test('keep their answers when two hang and the synthesizer fails, and a resume runs only what failed', async () => {
    const slow = () => inTurn(hang, hang, ROLES.member);
    const p = await squadProject(readers('a', 'b', 'c', 'd'), {
      member: byMember({ c: slow(), d: slow() }),
      synthesizer: inTurn(failing, 'SYNTHESIS'),
    });
    const { code, json } = await p.launch('--idle-minutes', '0.07');
    expect([code, ...json.members.map(({ status }) => status)]).toEqual([1, 'done', 'done', 'failed', 'failed']);
    expect(json.reason).toMatch(/^2 of 4 members answered, no synthesis/);
    expect(p.report('summary.md').split('\n')[2]).toMatch(/^2 of 4 members answered, no synthesis/);
    expect(p.report('a.md')).toBe('REPORT-a\n');

    const before = p.calls.length;
    const resumed = await p.muster('resume', '--idle-minutes', '1', '--json');
    expect([resumed.code, resumed.json.result]).toEqual([0, '4 of 4 members answered']);
    expect(p.cast().slice(before).sort()).toEqual(['member c', 'member d', 'synthesizer']);
  });

  test('can be tried again one at a time, and the synthesis never lags behind the answers', async () => {
    const p = await squadProject(readers('a', 'b', 'c'), {
      member: byMember({ b: inTurn(failing, 'LATE'), c: failing }),
      synthesizer: inTurn('FIRST', failing, 'SECOND'),
    });
    await p.launch();
    expect((await p.muster('resume', '--only', 'a')).code).toBe(2);
    expect((await p.muster('resume', '--only', 'b')).code).toBe(1);
    expect(p.cast().slice(4)).toEqual(['member b', 'synthesizer']);
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.cast().slice(6)).toEqual(['member c', 'synthesizer']);
    expect(p.report('synthesis.md')).toMatch(/^2 of 3 .*SECOND/s);
  });

  test('keep the first report of one that fails in the debate', async () => {
    const debater = (call) => (call.subject === 'a' ? failing(call) : 'REPLY-b');
    const p = await squadProject({ ...readers('a', 'b'), debate: true }, { debater });
    expect((await p.launch()).json.result).toBe('2 of 2 members answered');
    expectInOrder(p.last('synthesizer').prompt, ['REPORT-a', 'REPORT-b', 'REPLY-b']);
    expect(p.report('summary.md')).toContain('a: took no part in the debate');
  });

  test('of the built-in council debate, in either mode', async () => {
    const p = await makeProject({ agent: ROLES });
    const { json } = await p.muster(...RUN, '--formation', 'squad', '--mode', 'innovation');
    expect([json.skill, json.result, p.calls.length]).toEqual(['council', '4 of 4 members answered', 9]);
    expect(new Set(p.calls.map((call) => flagOf(call, '--tools')))).toEqual(new Set(['Read,Grep,Glob']));
  });
});

describe('writers', () => {
  const SCOPED = { members: ['a', 'b'].map((id) => ({ id, scope: { include: id, exclude: `${id}/old` } })) };
  const ownFile: AgentHandler = (call) => writing(`${call.subject}/new.txt`)(call);

  test('get a path that they ask for, unless it is another member’s', async () => {
    const asking = 'Half done.\nNeeds: CHANGELOG.md: one line\nNeeds: b/index.txt: an export';
    const p = await squadProject(SCOPED, { member: byMember({ a: inTurn(asking, writing('CHANGELOG.md')) }) });
    expect((await p.launch()).json).toMatchObject({ status: 'done', grants: [{ subject: 'a', path: 'CHANGELOG.md' }] });
    expect(p.last('member', 'a')).toMatchObject({
      resumed: true,
      prompt: expect.stringContaining('b/index.txt: it belongs to b'),
    });
    expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('CHANGELOG.md');
  });

  test('cannot see each other or write outside their scopes, and the check sees the merged result', async () => {
    const written = new Set();
    const reports = new Map();
    const member: AgentHandler = async (call) => {
      if (call.resumed) return reports.get(call.subject);
      await ownFile(call);
      written.add(call.subject);
      await until(() => written.size === 2);
      const strays = [await call.write('stray.txt', ''), await call.write(`${call.subject}/old/x.txt`, '')];
      const listed = (await call.shell('ls; touch by-shell.txt')).output.split('\n').sort().join(' ');
      return reports.set(call.subject, `${strays} ${listed}`).get(call.subject);
    };
    const config = { permissions: 'trust', check: 'test -f a/new.txt -a -f b/new.txt' };
    const p = await squadProject(SCOPED, { member }, { config });
    const { json } = await p.launch();
    expect(json.result).toBe('2 of 2 members answered, the check is green');
    expect(p.report('a.md')).toBe('false,false  README.md a\n');
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('a/new.txt\nb/new.txt');
    expect(p.report('summary.md')).toMatch(/out of scope.*by-shell\.txt/);
    expect(p.calls[0].env.PORT).not.toBe(p.calls[1].env.PORT);
  });

  test('that change nothing leave no branch', async () => {
    const { json } = await (await squadProject(SCOPED)).launch();
    expect([json.result, json.branch]).toEqual(['2 of 2 members answered, no changes', null]);
  });

  test.each([
    ['a conflict', (call) => call.write('same.txt', call.subject).then(String), {}, /kept as commit \w{7}.*same\.txt/],
    ['a red check', ownFile, { check: 'test ! -d a -o ! -d b' }, /check is red/],
  ])('fail on %s, and every commit is kept', async (_, member, config, words) => {
    const p = await squadProject({ members: named('a', 'b') }, { member }, { config });
    const { code, json } = await p.launch('--land');
    expect([code, p.git('log', '--format=%s', 'main')]).toEqual([1, 'Start']);
    expect(json.reason).toMatch(words);
    expect(p.last('synthesizer').prompt).toMatch(words);
    const heads = factsOf(p.state(), 'work.committed').map(({ head }) => head);
    expect(p.git('rev-list', '--all').split('\n')).toEqual(expect.arrayContaining([heads[0], heads[1]]));
  });

  test('that fail are not merged, say where their edits are, and go on from them', async () => {
    const half: AgentHandler = async (call) => (await ownFile(call)) && failing(call);
    const p = await squadProject(SCOPED, { member: byMember({ a: ownFile, b: inTurn(half, writing('b/rest.txt')) }) });
    const { json } = await p.launch();
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('a/new.txt');
    expect(p.git('show', `${/unmerged, as (\w{7})/.exec(json.result)?.[1]}:b/new.txt`)).toBe('b/new.txt');
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('a/new.txt\nb/new.txt\nb/rest.txt');
  });

  describe('with a divider', () => {
    const DIVIDED = { divide: true, members: [{ id: 'a' }, { id: 'b', scope: 'b' }, { id: 'c' }] };
    const share = (member: string, ...writable: string[]) => ({ member, task: `SHARE-${member}`, writable });
    const GOOD = { shares: [share('a', 'a'), share('b', 'b')] };

    test('start only with a share, and keep it on resume', async () => {
      const member = byMember({ a: ownFile, b: inTurn(failing, writing('a/theirs.txt')) });
      const p = await squadProject(DIVIDED, { divider: () => GOOD, member });
      expect((await p.launch()).json.members.map(({ id }) => id)).toEqual(['a', 'b']);
      expect(p.last('member', 'a').prompt.match(/SHARE-./g)).toEqual(['SHARE-a']);
      expect(flagOf(p.calls[0], '--tools')).toBe('Read,Grep,Glob');
      const { json } = await p.muster('resume', '--json');
      expect(p.cast().slice(4)).toEqual(['member b']);
      expect(json.result).toMatch(/^1 of 2 .*Write was denied/);
      expect(p.report('b.md')).toBe('Wrote a/theirs.txt: false\n');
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
      const p = await squadProject(DIVIDED, { divider: () => ({ shares }) });
      const { code, json } = await p.launch();
      expect([code, p.cast()]).toEqual([1, ['divider', 'divider']]);
      expect(p.calls[1].prompt).toContain(words);
      expect(json.reason).toContain(words);
    });
  });
});
