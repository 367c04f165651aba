import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RUN, TRUSTING } from '../formations/formation';
import { makeProject, type TestProject } from '../support/project';
import { writing } from '../workflows/formation';

/** Moves the scripted agent to a path in the home folder, and leaves nothing that names it. */
function moveAgent(p: TestProject, path: string): string {
  const file = join(p.env.HOME, path);
  mkdirSync(dirname(file), { recursive: true });
  symlinkSync(p.env.MUSTER_AGENT_COMMAND, file);
  delete p.env.MUSTER_AGENT_COMMAND;
  return file;
}

/** This has what a run needs, and no program of the machine that could be taken for the agent. */
function barePath(p: TestProject): void {
  const bin = join(p.dir, 'bin');
  mkdirSync(bin);
  symlinkSync('/usr/bin/git', join(bin, 'git'));
  p.env.PATH = bin;
}

test('set-up, check and hooks find the programs beside an agent that is named by its path', async () => {
  const config = { ...TRUSTING, check: 'packager check', worktrees: { setup: 'packager setup' } };
  const p = await makeProject({ config, agent: writing('a.txt') });
  p.env.MUSTER_AGENT_COMMAND = moveAgent(p, '.nvm/bin/agent');
  const script = '#!/bin/sh\necho "$1" >> "$HOME/ran"\n';
  writeFileSync(join(p.env.HOME, '.nvm/bin/packager'), script, { mode: 0o755 });
  p.write({ '.git/hooks/pre-commit': '#!/bin/sh\npackager hook\n' }, 0o755);
  const { code, text } = await p.muster(...RUN);
  expect(code, text).toBe(0);
  expect(new Set(p.read('../home/ran').trim().split('\n'))).toEqual(new Set(['setup', 'hook', 'check']));
});

test('a check whose program is not on PATH is refused before an agent is paid, and the doctor says so too', async () => {
  const config = { ...TRUSTING, check: 'cd . && CI=1 packager test | tail' };
  const p = await makeProject({ config, agent: writing('a.txt') });
  const { code, text } = await p.muster('run', '--task', 'x');
  expect([code, p.calls]).toEqual([2, []]);
  expect(text).toContain('needs packager, which is not on PATH');
  expect((await p.muster('doctor')).text).toContain('needs packager');
});

test('a run uses the Claude Code in the editor’s extension, and follows it through an update', async () => {
  const folder = (version: string) => join(p.env.HOME, `.vscode/extensions/anthropic.claude-code-${version}-linux-x64`);
  const p = await makeProject({
    config: { ...TRUSTING, limits: { maxParallel: 1 } },
    files: { '.formation/squad/two.yaml': 'readonly: true\nmembers: [{ name: a, role: x }, { name: b, role: y }]\n' },
    agent: () => {
      if (p.calls.length === 1) renameSync(folder('2.1.300'), folder('2.1.301'));
      return 'Fine.';
    },
  });
  moveAgent(p, '.vscode/extensions/anthropic.claude-code-2.1.300-linux-x64/resources/native-binary/claude');
  barePath(p);
  const { code, text } = await p.muster('run', '--skill', 'two', '--task', 'x');
  expect(code, text).toBe(0);
  expect(p.cast().slice(0, 2)).toEqual(['member a', 'member b']);
});
