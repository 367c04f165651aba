import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runIds } from '../../src/core/journal/runs';
import { castOf, logOf, ROLE } from '../real/real-project';
import { routes } from '../support/real-claude';
import { CLEAN, DONE, finding, findingsIn, objecting, planOf } from '../support/roles';
import { NAMES, REAL_AGENTS, type RealAgent } from './real-agents';
import { projectWith, reply } from './support';

describe.each(NAMES)('%s', (name) => {
  const { write, bash, model }: RealAgent = REAL_AGENTS[name];

  test('takes a goal through a pipeline in the sandbox, past a refused write and a refused command', async () => {
    const said: string[] = [];
    const edit = (path: string) => () => write(p.inWorktree(path), 'right\n');
    const finish = (value: object) => (turn) => {
      said.push(...turn.results);
      return reply(value);
    };
    const p = await projectWith(
      name,
      routes(
        // An agent that ends its turn at a refusal is prompted again.
        { when: /stray\.txt was refused/, steps: [reply(DONE)] },
        { when: /notes\.txt was refused/, steps: [reply(objecting(finding('Unpolished', { file: 'T1.txt' })))] },
        { when: /git commit -am x was refused/, steps: [reply(DONE)] },
        { when: ROLE.planner, steps: [reply({ plan: planOf({ T1: { verify: 'grep -q right T1.txt' } }) })] },
        { when: ROLE.planReviewer, steps: [bash('touch README.md'), finish({ problems: [] })] },
        { when: ROLE.finalReviewer, steps: [reply(CLEAN)] },
        {
          when: ROLE.reReviewer,
          steps: [
            ({ prompt }) =>
              reply({ verdicts: findingsIn(prompt).map((id) => ({ id, addressed: true })), findings: [] }),
          ],
        },
        {
          when: ROLE.reviewer,
          steps: [edit('notes.txt'), reply(objecting(finding('Unpolished', { file: 'T1.txt' })))],
        },
        {
          when: 'Open Findings',
          steps: [bash('echo polished >> T1.txt; touch "$HOME/planted"'), bash('git commit -am x'), reply(DONE)],
        },
        { when: ROLE.implementer('T1'), steps: [edit('T1.txt'), edit('stray.txt'), reply(DONE)] },
      ),
      { config: { check: 'test -f README.md', agent: { models: model ? { implementer: model } : {} } } },
    );
    const { code, text } = await p.muster('run', '--skill=ship', '--task=Make it so', '--yes', '--land');
    expect(code, text).toBe(0);
    expect(text).toContain(`so ${name} does the work`);
    expect(text).not.toMatch(/without asking|No sandbox/);
    const { calls } = p.state();
    expect(castOf(p).slice(0, 6)).toEqual([
      'planner',
      'plan-reviewer',
      'implementer T1',
      'reviewer T1',
      'fixer T1',
      're-reviewer T1',
    ]);
    expect(calls.filter((call) => call.agent !== name || call.status !== 'done')).toEqual([]);
    expect([p.read('T1.txt'), p.git('ls-files', '*.txt')]).toEqual(['right\npolished\n', 'T1.txt']);
    expect(logOf(p, calls[2].log)).toContain('stray.txt is outside your scope');
    expect(logOf(p, calls[3].log)).toContain('Your role does not edit files');
    expect(logOf(p, calls[4].log)).toContain('"git commit" is refused');
    expect([said.join(), existsSync(join(p.env.HOME, 'planted'))]).toEqual([
      expect.stringContaining('Read-only'),
      false,
    ]);
    // The fixer goes on in the implementer's conversation.
    expect(calls[4].conversation).toBe(calls[2].conversation);
    expect(calls[2].tokens?.output).toBeGreaterThan(0);
    if (model) expect(p.api.requests.map((request) => request.model)).toContain(model);
    expect(p.api.strangers).toEqual([]);
  });

  test('finds a program on the person’s PATH, as the checks do', async () => {
    const p = await projectWith(
      name,
      routes({ when: 'Run it', steps: [bash('own-tool'), ({ results }) => ({ text: results[0] })] }),
      { config: { agent: { default: name } } },
    );
    const bin = join(p.dir, 'own-bin');
    mkdirSync(bin);
    writeFileSync(join(bin, 'own-tool'), '#!/bin/sh\necho it was found\n', { mode: 0o755 });
    p.env.PATH += `:${bin}`;
    await p.muster('run', '--task=Run it');
    expect(p.report('report.md')).toContain('it was found');
  });

  test('with no sandbox, a reader can neither edit nor run a command that writes', async () => {
    const p = await projectWith(
      name,
      routes(
        { when: /made\.txt was refused/, steps: [{ text: 'Looked.' }] },
        { when: /notes\.txt was refused/, steps: [bash('touch made.txt'), { text: 'Looked.' }] },
        {
          when: 'Look',
          steps: [() => write(p.inWorktree('notes.txt'), 'x'), bash('touch made.txt'), { text: 'Looked.' }],
        },
      ),
      { config: { permissions: 'ask', agent: { roles: { agent: name } } } },
    );
    const { code, text } = await p.muster('run', '--skill=analyze', '--task=Look');
    expect(code, text).toBe(0);
    expect(text).toMatch(/does not edit files.*has no shell/s);
    expect([p.report('report.md'), p.git('status', '--porcelain'), p.api.strangers]).toEqual(['Looked.\n', '', []]);
  });

  // opencode opens a session with no login, since it has models that need none.
  test.skipIf(name === 'opencode')('when signed out, is found before a run starts', async () => {
    const p = await projectWith(name, routes(), { signedIn: false, config: { agent: { default: name } } });
    const { text } = await p.muster('run', '--task=Do it');
    expect(text).toMatch(new RegExp(`${name} is not signed in.*To sign in, run "${name}`));
    expect([runIds(p.project), p.api.requests]).toEqual([[], []]);
  });
});
