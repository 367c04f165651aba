import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lineFor } from '../../src/core/runner/command-line';
import { findMissing } from '../../src/core/shell/missing-command';
import { scratch } from '../agents/harness';

function folderWith(files: Record<string, string>) {
  const dir = scratch();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return dir;
}

describe.each(['tree', "it's $a tree"])('with the worktree in %j', (tree) => {
  function printed(command: string, isSetup = false) {
    const theirs = ['f', 'sub/f', 'deleted', 'target/f', '.env', '.venv/f'].map((path) => [
      `my repo/${path}`,
      'checkout',
    ]);
    const own = ['f', 'sub/f'].map((path) => [`${tree}/${path}`, 'worktree']);
    const home = folderWith({ ...Object.fromEntries([...theirs, ...own]), 'my repo-2/f': 'other' });
    const [checkout, worktree] = [join(home, 'my repo'), join(home, tree)];
    symlinkSync(checkout, join(home, 'link'));
    symlinkSync(join(checkout, 'sub'), join(home, 'below'));
    const line = lineFor(command.replaceAll('@', home), isSetup, { checkout, worktree, home });
    return execFileSync('sh', ['-c', line], { cwd: worktree, env: { PATH: process.env.PATH, HOME: home } }).toString();
  }

  test.each([
    'cd "@/my repo" && cat f',
    "cd '@/my repo/'; cat f",
    'cat @/my\\ repo/sub/f',
    'cat @/"my repo"/f',
    'cd ~/link && cat f',
    'cat "$HOME/my repo/f"',
    'cat "$HOME"/link/f',
    'cat @/below/f',
    'DIR=@/link; cat "$DIR/f"',
    'cat <@/link/f',
    'cat @/link/deleted 2>/dev/null || cat f',
    'cat @/link/target/f 2>/dev/null || cat f',
  ])('%j reads the worktree', (command) => {
    expect(printed(command)).toBe('worktree');
  });

  test('other folders, and the person’s installed tools and keys, stay where they are', () => {
    expect(printed('cat "@/my repo-2/f" "@/my repo/../my repo-2/f"')).toBe('otherother');
    expect(printed('cat @/link/.env @/link/.venv/f')).toBe('checkoutcheckout');
  });

  test('a set-up command works in the worktree, and can copy from the checkout', () => {
    expect(printed('cd @/link && cp @/link/deleted . && cat f deleted', true)).toBe('worktreecheckout');
  });
});

test.each([
  ['nope --all', 127, '', { name: 'nope' }],
  ['known && CI=1 nope | tail', 127, '', { name: 'nope' }],
  ["Check if it's fine", 2, '', { name: 'Check' }],
  ['cd app && sh new.sh', 2, '', { name: 'new.sh', file: 'app/new.sh' }],
  ['./bin/new', 127, '', { name: './bin/new', file: 'bin/new' }],
  ['npm run e2e', 1, 'npm error Missing script: "e2e"', { name: 'the script "e2e"', file: 'package.json' }],
  ['make e2e', 2, "No rule to make target 'e2e'.  Stop.", { name: 'the target "e2e"', file: 'Makefile' }],
  ['sh app/old.sh', 127, 'nope: not found', undefined],
  ['npm test', 1, 'npm error Missing script: "inner"', undefined],
  ['make && ./built', 2, '', undefined],
  ['known || nope', 127, '', undefined],
  ['. app/old.sh && nope', 127, '', undefined],
  ['PATH=bin:$PATH nope', 127, '', undefined],
])('what is missing from %j is found', async (line, exitCode, output, missing) => {
  const isProgram = async (name: string) => ['known', 'sh', 'npm', 'make', 'tail'].includes(name);
  expect(await findMissing({ line, dir: folderWith({ 'app/old.sh': '' }), exitCode, output, isProgram })).toEqual(
    missing,
  );
});
