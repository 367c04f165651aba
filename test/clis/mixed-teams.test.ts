import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { claudeProject, logOf, opencodeWith, ROLE, requestsWith } from '../real/real-project';
import { ASKING } from '../support/project';
import { read, reply, write } from '../support/real-claude';
import { opencode } from '../support/real-opencode';
import { CLEAN, DONE, finding, objecting, planOf } from '../support/roles';

test('Claude Code implements and opencode reviews, in a throwaway worktree', async () => {
  const other = await opencodeWith([
    { when: ROLE.reReviewer, steps: [opencode.reply({ verdicts: [{ id: 'F1', addressed: true }], findings: [] })] },
    {
      when: ROLE.reviewer,
      steps: [opencode.read('T1.txt'), opencode.reply(objecting(finding('It is a draft', { file: 'T1.txt' })))],
    },
  ]);
  const p = await claudeProject(
    [
      { when: 'It is a draft', steps: [read('T1.txt'), write('T1.txt', 'final\n'), reply(DONE)] },
      { when: ROLE.implementer('T1'), steps: [write('T1.txt', 'draft\n'), reply(DONE)] },
    ],
    {
      files: { 'plan.md': planOf({ T1: {} }) },
      config: { ...ASKING, agents: { opencode: other.definition }, agent: { roles: { reviewer: 'opencode' } } },
    },
  );
  const { code, text } = await p.muster('run', '--plan', 'plan.md', '--yes');
  expect(code, text).toBe(0);
  const { calls } = p.state();
  expect(calls.map(({ role, agent }) => `${role} ${agent}`)).toEqual([
    'implementer claude',
    'reviewer opencode',
    'fixer claude',
    're-reviewer opencode',
  ]);
  expect(calls[1].costUsd).toBeGreaterThan(0);
  expect(requestsWith(other.requests, '1: draft')).not.toEqual([]);
  const [own, copy] = calls.map(({ log }) => /\[Start\] .* in (.*)/.exec(logOf(p, log))?.[1] ?? '');
  expect([own, p.root]).not.toContain(copy);
  expect([copy.startsWith(p.env.MUSTER_HOME), existsSync(copy), p.shown('T1.txt')]).toEqual([true, false, 'final']);
}, 240_000);

test('where opencode edits without asking, that is said, and its review is void', async () => {
  const other = await opencodeWith(
    [
      { when: 'could not be used', steps: [opencode.reply(CLEAN)] },
      { when: ROLE.reviewer, steps: [opencode.write('notes.txt', 'mine'), opencode.reply(CLEAN)] },
    ],
    { edit: 'allow', bash: 'allow' },
  );
  const p = await claudeProject([{ when: ROLE.implementer('T1'), steps: [write('T1.txt', 'T1\n'), reply(DONE)] }], {
    files: { 'plan.md': planOf({ T1: {} }) },
    config: { ...ASKING, agents: { opencode: other.definition }, agent: { roles: { reviewer: 'opencode' } } },
  });
  const { code, json, text } = await p.muster('run', '--plan', 'plan.md', '--yes', '--json');
  expect(code, text).toBe(0);
  const reviews = p.state().calls.slice(1);
  expect(reviews.map(({ status }) => status)).toEqual(['failed', 'done']);
  expect(logOf(p, reviews[0].log)).toMatch(/\[Notice\] .*edits files without asking/);
  expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('T1.txt');
}, 240_000);

test('a squad member on opencode reads a copy with the uncommitted work, and debates with Claude Code', async () => {
  const other = await opencodeWith([
    { when: '## Debate', steps: [{ text: 'GUEST-REPLY' }] },
    { when: ROLE.member('guest'), steps: [opencode.read('new.txt'), ({ results }) => ({ text: results[0] })] },
  ]);
  const p = await claudeProject(
    [
      { when: ROLE.synthesizer, steps: [{ text: 'Agreed.' }] },
      { when: '## Debate', steps: [{ text: 'HOST-REPLY' }] },
      { when: ROLE.member('host'), steps: [{ text: 'HOST-REPORT' }] },
    ],
    {
      files: {
        '.formation/squad/mixed.yaml':
          'readonly: true\ndebate: true\nmembers: [{ id: host }, { id: guest, agent: opencode }]',
      },
      config: { agents: { opencode: other.definition } },
    },
  );
  p.write({ 'new.txt': 'UNCOMMITTED\n' });
  const { code, json, text } = await p.muster('run', '--skill', 'mixed', '--task', 'Look', '--json');
  expect(code, text).toBe(0);
  expect([json.result, json.branch]).toEqual(['2 of 2 members answered', null]);
  expect(p.report('guest.md')).toContain('UNCOMMITTED');
  expect(p.report('guest-r2.md')).toBe('GUEST-REPLY\n');
  expect(JSON.stringify(other.requests.at(-1)?.messages)).toMatch(/1: UNCOMMITTED.*HOST-REPORT/);
  expect([p.git('status', '--porcelain'), p.worktrees()]).toEqual(['?? new.txt', []]);
}, 240_000);

test('a legion stays with Claude Code, and says so', async () => {
  const other = await opencodeWith([]);
  const config = { agents: { opencode: other.definition }, agent: { roles: { lead: 'opencode' } } };
  const p = await claudeProject([{ when: 'You lead', steps: [{ text: 'Alone.' }] }], { config });
  const { text } = await p.muster('run', '--skill', 'forge', '--task', 'Add users');
  expect(text).toMatch(/config\.yaml:\d+.*legion.*Claude Code/i);
  expect(other.requests).toEqual([]);
});

test('doctor proves each agent, says what it cannot do, and calls no model', async () => {
  const other = await opencodeWith([]);
  const p = await claudeProject([], { config: { agents: { opencode: other.definition } } });
  const { code, stdout } = await p.muster('doctor');
  expect(code, stdout).toBe(0);
  expect(stdout).toMatch(/Agent claude.*2\.\d+\.\d+.*Agent opencode.*\d+\.\d+.*cannot lead a legion/s);
  expect(stdout).not.toContain(p.env.ANTHROPIC_API_KEY);
  expect([p.requests, other.requests]).toEqual([[], []]);
});
