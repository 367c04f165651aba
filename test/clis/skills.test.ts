import { expect, test } from 'vitest';
import { backlogFiles } from '../formations/formation';
import { ROLE } from '../real/real-project';
import { routes } from '../support/real-claude';
import { CLEAN, DONE, planOf } from '../support/roles';
import { REAL_AGENTS } from './real-agents';
import { projectWith, reply } from './support';

const { write, bash } = REAL_AGENTS.codex;

// The pipeline "ship" is in work.test.ts.
test.each(['do', 'analyze', 'council', 'blitz', 'sprint', 'backlog', 'overnight'])(
  'with Codex and no Claude Code, the built-in skill %s works, though the settings name opus',
  async (skill) => {
    const made = ['analyze', 'council'].includes(skill) ? '' : skill;
    const writing = (last: object) => [write('T1.txt', made), last];
    const p = await projectWith(
      'codex',
      routes(
        { when: ROLE.divider, steps: [reply({ shares: [{ member: 'alpha', task: 'All', writable: ['T1.txt'] }] })] },
        { when: ROLE.synthesizer, steps: [{ text: 'Agreed.' }] },
        { when: ROLE.planner, steps: [reply({ plan: planOf({ T1: {} }) })] },
        { when: ROLE.planReviewer, steps: [reply({ problems: [] })] },
        { when: /You review (one task's change|a whole branch)/, steps: [reply(CLEAN)] },
        { when: /JSON Schema/, steps: writing(reply(DONE)) },
        { when: '## Debate', steps: [{ text: 'I agree.' }] },
        {
          when: 'Your Tools',
          steps: made ? writing({ text: 'Done.' }) : [bash('cat README.md'), ({ results }) => ({ text: results[0] })],
        },
      ),
      {
        files: backlogFiles({ 1: {} }),
        config: { agent: { models: { agent: 'opus', member: 'opus', planner: 'opus' } } },
      },
    );
    expect((await p.muster('init', '--yes')).code).toBe(0);
    const { code, text } = await p.muster(
      'run',
      '--skill',
      skill,
      '--yes',
      '--dirty=ignore',
      ...(made ? ['--land'] : []),
    );
    expect(code, text).toBe(0);
    if (made) expect(p.read('T1.txt')).toBe(`${made}\n`);
    else expect(text).toContain('A project.');
    expect([p.api.requests.filter(({ model }) => model === 'opus'), p.api.strangers]).toEqual([[], []]);
  },
);
