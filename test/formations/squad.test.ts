import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { factsOf } from '../../src/core/journal/state';
import { gate, makeProject, type ProjectOptions, until } from '../support/project';
import { inTurn } from '../support/roles';
import type { AgentHandler } from '../support/scripted-agent';
import { byMember, named, ownFile, readers, SCOPED, SQUAD_ROLES, writing } from '../workflows/formation';
import { failing, flagOf, RUN, TRUSTING } from './formation';

async function squadProject(skill: object, roles: Record<string, AgentHandler> = {}, options: ProjectOptions = {}) {
  const files = { '.formation/squad/team.yaml': dump(skill) };
  const p = await makeProject({ config: TRUSTING, ...options, files, agent: { ...SQUAD_ROLES, ...roles } });
  return { ...p, launch: (...flags: string[]) => p.muster(...RUN, '--skill', 'team', ...flags) };
}

describe('readers', () => {
  test('of the built-in council only read, in the checkout, and debate in their own conversations', async () => {
    const p = await makeProject({ agent: SQUAD_ROLES });
    const { code, json } = await p.muster(...RUN, '--formation', 'squad', '--mode', 'innovation');
    expect([code, json.skill, json.result, p.calls.length]).toEqual([0, 'council', '4 of 4 members answered', 9]);
    expect(new Set(p.calls.map((call) => flagOf(call, '--tools')))).toEqual(new Set(['Read,Grep,Glob']));
    const [{ subject, conversation, cwd, prompt }] = p.calls;
    expect([cwd, prompt]).toEqual([p.root, expect.stringContaining('Question the design')]);
    expect(p.calls.findLast((call) => call.subject === subject)).toMatchObject({
      role: 'debater',
      resumed: true,
      conversation,
    });
    expect([`${subject}.md`, `${subject}-r2.md`, 'synthesis.md'].map((name) => p.report(name))).toEqual([
      `REPORT-${subject}\n`,
      `REPLY-${subject}\n`,
      '4 of 4 members answered.\n\nSYNTHESIS\n',
    ]);
  });

  test('do not start in a mode that the skill lacks', async () => {
    const modes = { calm: { description: 'CALM' }, bold: { description: 'BOLD' } };
    const p = await squadProject({ ...readers('a', 'b'), modes });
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

  test('start in the first mode, on their own models, and --only takes one that failed', async () => {
    const modes = { calm: { description: 'CALM' }, bold: { description: 'BOLD' } };
    const skill = { readonly: true, modes, members: [{ id: 'a', model: 'small' }, ...named('b', 'c')] };
    const p = await squadProject(skill, { member: byMember({ b: inTurn(failing, 'LATE'), c: () => '' }) });
    expect((await p.launch()).json.result).toMatch(/^1 of 3 members answered \(b: .*400.*c: .*no report/);
    const [a, b] = ['a', 'b'].map((id) => p.calls.find(({ subject }) => subject === id));
    expect([a.model, b.model, a.prompt]).toEqual(['small', undefined, expect.stringContaining('CALM')]);
    expect((await p.muster('resume', '--only', 'a')).code).toBe(2);
    expect((await p.muster('resume', '--only', 'b', '--idle-minutes', '1')).code).toBe(0);
    expect([p.cast().slice(4), p.state().settings.limits.idleMinutes]).toEqual([['member b', 'synthesizer'], 1]);
  });
});

describe('writers', () => {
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
    const divider = () => ({ shares: ['a', 'b'].map((id) => ({ member: id, task: 'Write', writable: [id] })) });
    const p = await squadProject({ ...SCOPED, divide: true }, { divider, member }, { config });
    const { json } = await p.launch();
    expect(json.result).toBe('2 of 2 members answered, the check is green');
    expect(p.report('a.md')).toBe('false,false  README.md a\n');
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('a/new.txt\nb/new.txt');
    expect(p.report('summary.md')).toMatch(/out of scope.*by-shell\.txt/);
    expect(p.calls[1].env.PORT).not.toBe(p.calls[2].env.PORT);
    expect(flagOf(p.calls[0], '--tools')).toBe('Read,Grep,Glob');
  });

  test('that conflict or fail land nothing, git keeps every commit, and a resume goes on from it', async () => {
    const clashing = (call) => call.write('same.txt', call.subject).then(String);
    const half = async (call) => (await ownFile(call)) && failing(call);
    const member = byMember({ a: clashing, b: clashing, c: inTurn(half, writing('c/rest.txt')) });
    const p = await squadProject({ members: named('a', 'b', 'c') }, { member });
    const { code, json } = await p.launch('--land');
    expect([code, p.git('log', '--format=%s', 'main')]).toEqual([1, 'Start']);
    expect(json.reason).toMatch(/kept as commit \w{7}.*same\.txt/);
    const heads = factsOf(p.state(), 'work.committed').map(({ head }) => head);
    expect(p.git('rev-list', '--all').split('\n')).toEqual(expect.arrayContaining([heads[0], heads[1], heads[2]]));
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('same.txt');
    expect(p.git('show', `${/unmerged, as (\w{7})/.exec(json.reason)?.[1]}:c/new.txt`)).toBe('c/new.txt');
    await p.muster('resume');
    expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('c/new.txt\nc/rest.txt\nsame.txt');
  });
});
