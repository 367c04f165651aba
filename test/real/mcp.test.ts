import { execa } from 'execa';
import { expect, test } from 'vitest';
import type { Step } from '../support/mock-api';
import { CLI } from '../support/project';
import { REAL_CLAUDE, type Turn, write } from '../support/real-claude';
import { claudeProject } from './real-project';

const use = (tool: string, input: object): Step => ({ tool: `mcp__muster__${tool}`, input });

/** Follows the run that the first result names until it has ended, then reads its report and repeats that. */
function follow({ results }: Turn): Step {
  const last = results.at(-1) ?? '';
  if (!last.startsWith('{')) return { text: last };
  const { id, status } = JSON.parse(last);
  return status === 'running' ? use('run_status', { run: id, wait_seconds: 50 }) : use('run_report', { run: id });
}

test('Claude Code starts a run and reads it, while the run’s own agent cannot start another', async () => {
  const p = await claudeProject(
    [
      { when: 'Hand this to Muster', steps: [use('start_run', { task: 'Write the greeting' }), follow] },
      {
        when: 'Write the greeting',
        steps: [
          write('greeting.txt', 'hello\n'),
          use('start_run', { task: 'Do it again' }),
          ({ results }) => ({ text: `The greeting is written. I was told: ${results[1]}` }),
        ],
      },
    ],
    { config: { permissions: 'trust', agent: { mcp: ['agent'] } } },
  );
  const options = { cwd: p.root, env: p.env, extendEnv: false, stdin: 'ignore' } as const;
  await execa(REAL_CLAUDE, ['mcp', 'add', '--scope', 'user', 'muster', '--', process.execPath, CLI, 'mcp'], options);

  const { stdout } = await execa(REAL_CLAUDE, ['-p', 'Hand this to Muster', '--allowedTools', 'mcp__muster'], options);
  const { id, status } = p.state();
  expect(stdout).toContain(`of run ${id}, which is done`);
  expect(stdout).toContain(`The greeting is written. I was told: You are working inside Muster's run ${id}`);
  expect([status, p.shown('greeting.txt')]).toEqual(['done', 'hello']);
  expect((await p.muster('runs', '--json')).json.runs).toHaveLength(1);
});
