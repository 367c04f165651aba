import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { PLAN_LIMITS } from '../../src/core/plans/limits';
import { loadPlan } from '../../src/core/plans/reader';
import { errorsOf, MUSTER_PLAN, read, task } from './fixtures';

const chain = (length: number) =>
  Array.from({ length }, (_, at) => task(`T${at + 1}`, { depends: at > 1 ? `T${at}, T${at - 1}` : '-' })).join('');

it.each<[string, string, RegExp]>([
  ['a repeated id', task('T1') + task('t1'), /^4: .*already used on line 1/],
  ['an unsafe id', task('../x'), /^1: .*cannot be an id/],
  ['a missing dependency', task('T1', { depends: 'T9' }), /^4: .*T9, which is not in the plan/],
  ['a cycle', task('T1', { depends: 'T2' }) + task('T2', { depends: 'T1' }), /^4: .*T1 → T2 → T1/],
  ['a task that needs itself', task('T1', { depends: 'T1' }), /^4: .*itself/],
  ['a path outside', task('T1', { files: '../x' }), /^4: .*leaves the repository/],
  ['an absolute path', task('T1', { writable: 'C:\\x' }), /^4: .*absolute/],
  ['a path in .git', task('T1', { writable: '.git/hooks/*' }), /^4: .*inside .git/],
  ['a contradiction', task('T1', { writable: 'src/a.ts', forbidden: 'src' }), /^5: .*both writable and forbidden/],
  ['no accept', task('T1', { accept: undefined }), /^1: .*needs "accept"/],
  ['no verify', task('T1', { verify: '-' }), /^3: .*needs "verify"/],
  ['no goal', task('T1', {}, ''), /^1: .*goal/],
  ['a repeated key', `${task('T1')}- verify: true`, /^4: .*already has "verify"/],
  ['a bad budget', task('T1', { budget: '0' }), /^4: .*whole number/],
  ['a bad readonly', task('T1', { readonly: 'maybe' }), /^4: .*true or false/],
  ['TBD', task('T1', { verify: 'TBD' }), /^3: .*placeholder TBD/],
  ['TBD in a sentence', task('T1', { accept: 'returns TBD rows' }), /^2: .*placeholder TBD/],
  ['TODO', task('T1', { accept: 'TODO: decide' }), /^2: .*placeholder TODO/],
  ['a blank to fill', task('T1', { verify: '<command>' }), /^3: .*placeholder <command>/],
  ['a task with no id', `${task('T1')}### Second\n- accept: a\n- verify: b`, /^5: .*no id/],
  ['a mistyped heading', `## Constraints\n${task('T1').replace(' ', '')}${task('T2')}`, /^3: .*no id/],
  ['a fence that swallows a task', `${task('T1')}\`\`\`\n${task('T2')}`, /^4: .*line 5 is hidden/],
  ['no tasks', '# Nothing', /^1: .*no tasks/],
  ['nothing left to do', '- [x] T001 Done', /^1: .*marked as done/],
  ['too many tasks', chain(1001), /^4001: .*1001 tasks.*1000/],
  ['too many paths', task('T1', { files: Array.from({ length: 201 }, (_, at) => `a${at}`).join() }), /^4: .*200 paths/],
  ['too many bytes', 'x'.repeat(PLAN_LIMITS.bytes + 1), /^1: .*too large/],
  ['too many lines', '\n'.repeat(PLAN_LIMITS.lines), /^1: .*lines/],
])('refuses %s, at its line', (_, text, error) => expect(errorsOf(text)).toEqual([expect.stringMatching(error)]));

it('accepts a plan about a TODO list, and a forbidden path inside a writable folder', () => {
  const keys = {
    accept: 'a TODO shows "TBD" until it has a date',
    writable: 'todo, TODO.md',
    forbidden: 'todo/a, .git',
  };
  expect(errorsOf(`# TODO list\n${task('T1', keys, 'TODO list view')}`)).toEqual([]);
});

it('checks a graph with more paths through it than could be walked', () => {
  expect(errorsOf(chain(5000), { maxTasks: 5000 })).toEqual([]);
});

it('lets a replan depend on finished tasks, but not reuse their ids', () => {
  const { plan, problems } = read(task('T3', { depends: 't1' }), { done: ['T1'] });
  expect([plan.tasks[0]?.depends, problems]).toEqual([['T1'], []]);
  expect(errorsOf(task('T1'), { done: ['T1'] })).toEqual([expect.stringContaining('finished task')]);
});

it('loads a file, and reports one that cannot be read', () => {
  const folder = mkdtempSync(join(tmpdir(), 'plan-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'plan.md');
  expect(loadPlan(file).problems).toMatchObject([{ file, severity: 'error' }]);
  writeFileSync(file, MUSTER_PLAN);
  expect(loadPlan(file)).toMatchObject({ text: MUSTER_PLAN, problems: [], plan: { title: 'Add tide tables' } });
});
