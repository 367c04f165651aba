import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';
import { CLEAN, finding, GOOD_ROLES, objecting, promptOf, writing } from '../support/roles';

const ONE = { T1: {} };

test('a skill adds to a role’s prompt and sets its model, and constraints reach every brief', async () => {
  const skill = { formation: 'pipeline', roles: { reviewer: { prompt: 'Mind the gap.', model: 'careful' } } };
  const p = memoryPipeline(ONE);
  await p.runPlan({ skill, constraints: 'No new dependency' });
  expect(
    p.calls.map(({ model, prompt }) => [model, prompt.includes('Mind the gap.'), prompt.includes('No new dependency')]),
  ).toEqual([
    [undefined, false, true],
    ['careful', true, true],
  ]);
});

test('each agent is told the goal, what it may run, its budget, and what those before it said', async () => {
  const p = memoryPipeline(
    { T1: {}, T2: { verify: 'echo all is well' } },
    {
      implementer: async (call) => ({ ...(await GOOD_ROLES.implementer(call)), concerns: [`${call.subject} is slow`] }),
      reviewer: ({ subject }) => (subject === 'T2' ? objecting(finding('Wrong')) : CLEAN),
      fixer: writing({ 'T2.txt': 'right\n' }, { status: 'DONE', summary: 'Turned it round.' }),
    },
    { config: { check: 'echo all is well', permissions: 'sandbox' }, commands: { 'echo all is well': () => true } },
  );
  expect((await p.runGoal({ yes: true })).code).toBe(0);
  for (const { prompt, role } of p.calls.filter(({ resumed }) => !resumed)) {
    expect(prompt, role).toMatch(/Make it so.*## Your Tools.*in a sandbox.*(\d+ tool calls|no limit on tool calls)/s);
  }
  expect(promptOf(p, 'implementer')).toContain('You have 200 tool calls');
  expect(promptOf(p, 'fixer')).toMatch(/judge your work by running `echo all is well`.*You have 100 tool calls/s);
  expect(promptOf(p, 're-reviewer')).toMatch(/T2.txt exists.*Turned it round.*`echo all is well` passed/s);
  expect(promptOf(p, 'final-reviewer')).toContain('- T1: T1 is slow\n- T2: T2 is slow');
});

test('sprint keeps its own budgets', async () => {
  const p = memoryPipeline(ONE);
  await p.runPlan({ skill: 'sprint' });
  expect(p.calls.map(({ prompt }) => /You have (\d+) tool calls/.exec(prompt)?.[1])).toEqual(['50', '15']);
});
