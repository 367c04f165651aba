import { expect, test } from 'vitest';
import { pipelineProject } from '../support/pipeline';

test('a plan in prose goes to the planner as the design, and its tasks run', async () => {
  const p = await pipelineProject({ T1: {} });
  p.write({ 'design.md': '# Cache the tides\n\nKeep each answer for an hour.\n' });
  const checked = await p.muster('plan', 'check', 'design.md');
  expect([checked.code, checked.text]).toEqual([0, expect.stringContaining('the planner gets it as the design')]);
  const { code, json } = await p.muster('run', '--plan', 'design.md', '--yes', '--json');
  expect([code, json.tasks]).toMatchObject([0, [{ id: 'T1', status: 'done' }]]);
  expect(p.calls[0].prompt).toMatch(/You turn a goal into a plan.*Carry out this design.*for an hour/s);
});

test('the tasks of a checklist are told where its design is', async () => {
  const p = await pipelineProject({});
  p.write({ 'specs/tides/tasks.md': '- [ ] 1. Add T1.txt\n', 'specs/tides/design.md': 'Small.\n' });
  const { code } = await p.muster('run', '--plan', 'specs/tides/tasks.md', '--dirty', 'include', '--yes');
  expect([code, p.calls[0].prompt]).toEqual([0, expect.stringContaining('design are in specs/tides/design.md.')]);
});
