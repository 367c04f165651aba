import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hang, RUN, TRUSTING } from '../formations/formation';
import { plant } from '../sandbox/support';
import { makeProject, until } from '../support/project';
import { inTurn } from '../support/roles';
import { writing } from '../workflows/formation';

test('copies of the person’s agent files are gone after a stop, and reach no commit after a crash', async () => {
  const p = await makeProject({ config: TRUSTING, agent: inTurn(hang, hang, writing('.claude/commands/new.md')) });
  plant(p.dir, { 'dotfiles/rules/style.md': 'Mine.', 'dotfiles/worktrees/other/a.txt': 'A checkout.' });
  symlinkSync(join(p.dir, 'dotfiles'), join(p.root, '.claude'));
  symlinkSync(join(p.dir, 'dotfiles'), join(p.dir, 'dotfiles', 'loop'));
  await p.muster(...RUN, '--detach');
  const { cwd } = await until(() => p.calls[0], 'the agent');
  expect(readFileSync(join(cwd, '.claude/rules/style.md'), 'utf8')).toBe('Mine.');
  expect(existsSync(join(cwd, '.claude/worktrees'))).toBe(false);
  await p.muster('stop');
  expect(existsSync(join(cwd, '.claude'))).toBe(false);

  await p.muster('resume', '--detach');
  await until(() => p.calls[1], 'the second call');
  await p.kill();
  expect(await p.muster('resume')).toMatchObject({ code: 0 });
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('.claude/commands/new.md');
  expect(p.read('.claude/rules/style.md')).toBe('Mine.');
});
