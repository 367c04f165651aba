import { expect, it } from 'vitest';
import { withTicked, wordingOf } from '../../src/core/plans/ticks';
import { KIRO_PLAN, read, SPEC_KIT_PLAN, SUPERPOWERS_PLAN, task } from './fixtures';

it.each([
  ['muster', task('T1') + task('T2', { depends: 'T1' }), 1],
  ['muster with boxes', task('[ ] T1') + task('[ ] T2', { depends: 'T1' }), 1],
  ['spec-kit', SPEC_KIT_PLAN, 3],
  ['superpowers', SUPERPOWERS_PLAN.replaceAll('\n', '\r\n'), 1],
  ['Kiro', KIRO_PLAN, 2],
  ['nested', '- [ ] Tides\n  - [ ] Input\n    - [ ] Read\n\n[ ] Print', 1],
])('ticks the first tasks of a %s plan, and leaves the others as they were', (_, text, count) => {
  const { plan } = read(text);
  const left = withTicked(text, plan, plan.tasks.slice(0, count));
  const summary = (tasks: typeof plan.tasks) => tasks.map((each) => [each.id, wordingOf(each)]);
  expect(summary(left.plan.tasks)).toEqual(summary(plan.tasks.slice(count)));
  expect([left.plan.tasks[0]?.depends, read(left.text).plan.tasks]).toEqual([[], left.plan.tasks]);
});

it('tells a changed task from one that was only moved, wrapped or ticked in part', () => {
  const last = (text: string) => wordingOf(read(text).plan.tasks.at(-1));
  const before = last('### Task 1: Read\n- [ ] Open the file\n- [ ] Parse it');
  expect(last('### Task 1: New\n### Task 2: Read\n\n- [x] Open the\n  file\n- [ ] Parse it\n\n---\n')).toBe(before);
  expect(last('### Task 1: Read\n- [ ] Open the file\n- [ ] Parse it twice')).not.toBe(before);
});
