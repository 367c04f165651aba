import { expect, test } from 'vitest';
import { type MemoryOptions, memoryProject, type Request } from '../memory/project';
import { CLEAN, DONE, finding, GOOD_ROLES, objecting, planOf } from '../support/roles';

// Each handler decides by what it is given, never by how often it was called, so a call that is cut off does no harm.

const writesOwnFile = async (call) => {
  await call.write(`${call.subject || 'agent'}/new.txt`, 'new\n');
  return 'Written.';
};
const plan = planOf({ T1: {}, T2: {}, T3: { depends: 'T1' }, T4: { readonly: true, accept: 'it is known' } });

const SCENARIOS: Record<string, [MemoryOptions, Request, string[]]> = {
  'a unit whose commit a hook rejects': [
    {
      agent: (call) => (call.prompt.includes('Commit subject') ? 'Commit subject: feat: x' : writesOwnFile(call)),
      hook: ({ message }) => !message.startsWith('feat') && 'Start with a type.',
    },
    { skill: 'do', land: true },
    ['agent', 'agent'],
  ],
  'a council': [
    { agent: ({ role, subject }) => `${role} ${subject}` },
    { skill: 'council' },
    ['member', 'debater', 'synthesizer'],
  ],
  'a squad of writers, one of which asks for a path': [
    {
      agent: {
        member: async (call) => {
          await writesOwnFile(call);
          if (call.subject === 'b') return 'Done.';
          return (await call.write('NOTES.md', 'a\n')) ? 'Done.' : 'Needs: NOTES.md: one line';
        },
        synthesizer: () => 'It fits.',
      },
    },
    { skill: { formation: 'squad', members: ['a', 'b'].map((id) => ({ id, scope: id })) }, land: true },
    ['member', 'synthesizer'],
  ],
  'a pipeline with explorers, a fix round, a grant and a repair': [
    {
      config: { check: 'not both' },
      commands: { 'not both': (files) => !(files['T1.txt']?.includes('claim') && files['T2.txt']?.includes('claim')) },
      agent: {
        ...GOOD_ROLES,
        planner: ({ prompt }) => (prompt.includes('README.md:1') ? { plan } : { questions: ['Where?'] }),
        implementer: async ({ subject, write }) => {
          await write(`${subject}.txt`, subject === 'T3' ? 'draft\n' : 'claim\n');
          if (subject !== 'T3' || (await write('NOTES.md', 'T3\n'))) return DONE;
          return { ...DONE, needs: [{ path: 'NOTES.md', why: 'one line' }] };
        },
        reviewer: ({ prompt }) => (prompt.includes('+draft') ? objecting(finding('It is a draft')) : CLEAN),
        fixer: async ({ subject, write }) => (await write(subject === 'T3' ? 'T3.txt' : 'T2.txt', 'fixed\n')) && DONE,
      },
    },
    { skill: 'ship', yes: true, land: true },
    ['explorer', 'plan-reviewer', 'fixer', 're-reviewer', 'final-reviewer'],
  ],
};

const resultOf = (p) => ({
  status: p.state().status,
  files: p.repo.files('main'),
  finished: p.calls.flatMap(({ role, finished }) => (finished ? [role] : [])).sort(),
  costUsd: p.state().costUsd,
  worktrees: p.worktrees(),
});

test.each(Object.keys(SCENARIOS))('%s, killed before each line of its journal, ends the same', async (name) => {
  const [options, request, roles] = SCENARIOS[name];
  const undisturbed = memoryProject(options);
  await undisturbed.run(request);
  const expected = resultOf(undisturbed);
  expect(expected).toMatchObject({ status: 'done', finished: expect.arrayContaining(roles), worktrees: [] });

  for (let killAt = 1; killAt < undisturbed.lines.length; killAt++) {
    const p = memoryProject(options);
    await p.run({ ...request, killAt });
    expect(p.state().status, `killed at line ${killAt}`).toBe('interrupted');
    await p.resume();
    expect(resultOf(p), `killed at line ${killAt}`).toEqual(expected);
  }
});
