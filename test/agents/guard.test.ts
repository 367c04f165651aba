import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Verdict } from '../../src/core/agents/driver';
import { createGuard, type GuardRules } from '../../src/core/agents/guard';
import { ANYWHERE } from '../../src/core/scopes/scope';
import { scratch } from './harness';

const only = (...writable: string[]) => ({ writable, forbidden: [] });
const word = (verdict: Verdict) => (verdict === 'ask' ? 'ask' : verdict.allow ? 'allow' : 'refuse');

function guarded(rules: Partial<GuardRules> = {}) {
  const root = rules.root ?? scratch({ 'src/a.ts': '', 'lib/deep/b.ts': '', '.git': 'gitdir: elsewhere' });
  const guard = createGuard({
    root,
    access: 'write',
    scopes: [ANYWHERE],
    trust: false,
    allow: () => [],
    exact: [],
    ...rules,
  });
  return {
    root,
    guard,
    write: (path: string, teammate?: string) => word(guard({ kind: 'write', tool: 'Write', paths: [path], teammate })),
    shell: (command: string) => word(guard({ kind: 'shell', tool: 'Bash', command })),
  };
}

describe('a write', () => {
  test('must be inside one of the scopes, and is told which they are', () => {
    const { write, guard, root } = guarded({
      scopes: [{ writable: ['src'], forbidden: ['src/a.ts'] }, only('docs/*.md')],
    });
    expect(['src/new/b.ts', join(root, 'docs/a.md'), 'lib/../src/b.ts'].map((path) => write(path))).toEqual(
      Array(3).fill('allow'),
    );
    expect(['src/a.ts', 'srcs/b.ts', 'src/../b.ts'].map((path) => write(path))).toEqual(Array(3).fill('refuse'));
    expect(guard({ kind: 'write', tool: 'Move', paths: ['src/b.ts', 'b.ts'] })).toEqual({
      allow: false,
      reason: expect.stringContaining('b.ts is outside your scope (src, except src/a.ts; and docs/*.md)'),
    });
  });

  test.each([
    '../a',
    '/a',
    '~/a',
    '.',
    '',
    '.git',
    '.git/config',
    '.GIT/config',
    'lib/.git/hooks/pre-commit',
    '.git./x',
  ])('to %j is refused even with trust and no scope', (path) =>
    expect(guarded({ trust: true }).write(path)).toBe('refuse'),
  );

  test.each(['..notes', '.github/ci.yml', '.gitignore', 'a b/日本語.txt'])(
    'to %j is not mistaken for one of those',
    (path) => expect(guarded().write(path)).toBe('allow'),
  );

  test('is judged by where its links lead', () => {
    const { write, root } = guarded({ scopes: [only('src')] });
    const outside = scratch();
    const links = {
      out: outside,
      dangling: join(outside, 'new'),
      deep: '../lib/deep',
      chain: 'dangling',
      loop: 'loop',
      fine: 'new.ts',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, 'src', name));
    const refused = ['out/a', 'dangling', 'dangling/a', 'deep/b.ts', 'deep/../c.ts', 'chain', 'loop', 'none/../out/a'];
    expect(refused.filter((path) => write(`src/${path}`) !== 'refuse')).toEqual([]);
    expect(write('src/fine')).toBe('allow');
  });

  test('passes in a worktree that is itself reached through a link', () => {
    const [real, link] = [scratch(), join(scratch(), 'link')];
    symlinkSync(real, link);
    const { write } = guarded({ root: link });
    expect([write(join(real, 'a')), write(join(link, 'a'))]).toEqual(['allow', 'allow']);
  });

  test('by a named teammate must be inside its own scope too', () => {
    const { write } = guarded({ scopes: [only('src', 'lib')], teammates: { alice: [only('src', 'docs')] } });
    expect(['src/a', 'lib/a', 'docs/a'].map((path) => write(path, 'alice'))).toEqual(['allow', 'refuse', 'refuse']);
    expect([write('lib/a'), write('lib/a', 'constructor')]).toEqual(['allow', 'allow']);
  });

  test('needs write access and a path, and a command needs more than read access', () => {
    const [read, run] = [guarded({ access: 'read', trust: true }), guarded({ access: 'run', trust: true })];
    expect([read.write('a'), read.shell('ls'), run.write('a'), run.shell('ls')]).toEqual([
      'refuse',
      'refuse',
      'refuse',
      'allow',
    ]);
    expect(word(guarded().guard({ kind: 'write', tool: 'Edit', paths: [] }))).toBe('refuse');
  });
});

describe('a command', () => {
  const rules = {
    allow: () => ['npm test', 'npm run *', 'cd app && make *'],
    exact: ['make lint && make test', 'rm *'],
  };

  test.each([
    'npm test',
    ' npm  test\n',
    'npm test 2>&1',
    'npm run',
    `npm run test -- -t "a; b | c" 'd && $(e)'`,
    'cd app && make all',
    'make lint && make test',
  ])('%j passes', (command) => expect(guarded(rules).shell(command)).toBe('allow'));

  test.each([
    ...['; touch x', ' && touch x', ' || touch x', ' | tee x', ' & touch x', '\ntouch x', ' # note\ntouch x'],
    ...[' $(touch x)', ' "$(touch x)"', ' `touch x`', ' "`touch x`"', ' <(touch x)', ' $HOME', ` $'\\'' ; touch x`],
    ...[' > x', '>>x', ' 2>x', ' &>x', ' < x', ' <<EOF\nx\nEOF', ' "open', ' \\\\; touch x'],
  ])('cannot be stretched with %j', (tail) => {
    const { shell } = guarded(rules);
    const commands = ['npm test', 'npm run a', 'cd app && make a', 'make lint && make test'];
    expect(commands.map((command) => shell(command + tail))).toEqual(Array(4).fill('ask'));
  });

  test.each(['npm tests', 'npm test x', 'npm runner', 'X=1 npm test', 'make lint', 'rm x', ''])(
    '%j is asked about',
    (command) => expect(guarded(rules).shell(command)).toBe('ask'),
  );

  test('that a person has just allowed passes from then on', () => {
    const allowed: string[] = [];
    const { shell } = guarded({ allow: () => allowed });
    expect(shell('echo $HOME > x')).toBe('ask');
    allowed.push('echo $HOME > x');
    expect(shell('echo $HOME > x')).toBe('allow');
  });

  test('of any shape gets a verdict', () => {
    const { shell } = guarded(rules);
    const unit = fc.constantFrom(...'\'"`\\$()<>|&;#{} \n\t*2a', 'git ', 'sh -c ', 'eval ', '<<', '$(', 'cd ', '\0');
    const onlyMoves = (text: string) => !/[<>$`(]/.test(text.replace(/'[^']*'|#.*|\\./g, '')) && /^\W*cd\b/.test(text);
    const judged = fc.property(
      fc.string({ unit, maxLength: 40, size: 'max' }),
      (text) => shell(text) !== 'allow' || onlyMoves(text),
    );
    fc.assert(judged, { seed: 7, numRuns: 3000 });
    for (const piece of ['$(', '"`', 'eval ', '(', '<<a\n']) expect(shell(piece.repeat(20_000))).not.toBe('allow');
  });
});

describe('git, even with trust,', () => {
  test.each([
    ...['stash', 'stash pop', 'push', 'pull', 'fetch', 'commit -m x', 'merge x', 'rebase x', 'cherry-pick x', 'gc'],
    ...['checkout main', 'checkout -b x', 'checkout main --', 'switch x', 'reset --hard HEAD~1', 'reset --soft main'],
    ...['branch x', 'branch -D x', 'branch -v -m x', 'tag v1', 'tag -d v1', 'update-ref HEAD x', 'symbolic-ref HEAD x'],
    ...['worktree remove x', 'config user.name x', 'remote add a b', 'reflog expire', 'co main', '$ACTION'],
    ...['-C . stash', '-c a=b push', '--no-pager stash', '-C .. restore .', '--work-tree=/elsewhere add .'],
  ])('may not %s', (args) =>
    expect(guarded({ trust: true, allow: () => ['git *'] }).shell(`git ${args}`)).toBe('refuse'),
  );

  test.each([
    'ls && git stash',
    'ls\ngit stash',
    'env -i A=1 git stash',
    'A=1 /usr/bin/git stash',
    `sh -c 'ls; git stash'`,
    `timeout 5 bash -lc "env git 'stash'"`,
    'eval git stash',
    'echo "$(git stash)"',
    'echo `git stash`',
    '(git stash)',
    'if true; then git stash; fi',
    'echo x | xargs git branch -D',
    'git >log 2>&1 stash',
    'git \\\n stash',
    'bash <<EOF\ngit stash\nEOF',
    'cat > notes <<EOF\nRun `git stash`\nEOF',
    `cat > notes <<'EOF'\nit's\nEOF\ngit stash`,
    'cd .. && git clean -fd',
    'cd "$OTHER"; git restore .',
    'GIT_DIR=/elsewhere/.git git add .',
  ])('is found in %j', (command) => expect(guarded({ trust: true }).shell(command)).toBe('refuse'));

  test.each([
    ...[
      'status',
      'log --oneline | head',
      'diff main...HEAD',
      'stash list',
      'branch',
      'branch -avv',
      'branch --show-current',
    ],
    ...[
      'branch --contains x',
      'tag -l "v*"',
      'worktree list',
      'config user.name',
      'remote -v',
      '--version',
      '-C .. log',
    ],
    ...[
      'add -A',
      'mv a b',
      'restore a',
      'checkout -- a',
      'checkout --theirs a',
      'reset',
      'reset HEAD a',
      '-C src rm a.ts',
    ],
  ])('may %s', (args) => expect(guarded({ trust: true }).shell(`git ${args}`)).toBe('allow'));

  test.each([
    'echo "git stash"',
    'grep -r git push',
    'ls # git stash',
    `cat > notes <<'EOF'\ngit stash\n\`git push\`\nEOF`,
    'cd src && git add .',
  ])('is not imagined in %j', (command) => expect(guarded({ trust: true }).shell(command)).toBe('allow'));
});

test('an attached file may be read unasked, and nothing else beside it', () => {
  const { guard, write } = guarded({ attached: ['/run/attached/1-a.png'] });
  const using = (tool: string, detail: string) => word(guard({ kind: 'other', tool, detail }));
  expect([using('Read', '/run/attached/1-a.png'), using('Tool', '/run/attached')]).toEqual(['allow', 'allow']);
  expect([using('Read', '/run/journal.jsonl'), using('mcp__upload', '/run/attached/1-a.png')]).toEqual(['ask', 'ask']);
  expect(write('/run/attached/1-a.png')).toBe('refuse');
});
