import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  ANYWHERE,
  describeScope,
  forbidsAllOf,
  inScope,
  mayOverlap,
  pathProblem,
  widens,
} from '../src/core/scopes/scope';

const only = (...writable: string[]) => ({ writable, forbidden: [] });

describe('inScope', () => {
  it.each([
    ['src', 'src/a/b.ts', true],
    ['./src/', 'src/.env', true],
    ['src', 'src2/a.ts', false],
    ['src', 'SRC/a.ts', false],
    ['.', 'a/b', true],
    ['src/*.ts', 'src/.a.ts', true],
    ['src/*.ts', 'src/a/b.ts', false],
    ['src/**/*.ts', 'src/b.ts', true],
    ['src/**/*.ts', 'src/a/b/c.ts', true],
    ['src/**/*.ts', 'src/a/b/c.md', false],
    ['packages/*', 'packages/a/src/b.ts', true],
    ['src/*/**', 'src/a.ts', false],
    ['{src/a,test}/**', 'src/a/b.ts', true],
    ['src/*.{ts,tsx}', 'src/a.tsx', true],
    ['src/{a,b}.ts', 'src/{a,b}.ts', true],
    ['{a,b/{c,d/e}}.ts', 'b/d/e.ts', true],
    ['{,.}ruff.toml', 'ruff.toml', true],
    ['v{8..12}/a.ts', 'v10/a.ts', true],
    ['src\\{a,b}.ts', 'src/b.ts', true],
    ['app/[id]/page.tsx', 'app/[id]/page.tsx', true],
    ['app/[[...slug]]/**', 'app/[[...slug]]/page.tsx', true],
    ['app/\\[id\\]/page.tsx', 'app/[id]/page.tsx', true],
    ['app/(group)/*.tsx', 'app/(group)/page.tsx', true],
    ['app/(group)', 'app/group/page.tsx', false],
    ['src\\a.ts', 'src/a.ts', true],
    ['caf\u00e9', 'cafe\u0301/menu.md', true],
    ['!src', 'docs/a.md', false],
  ])('%s and %s: %s', (entry, path, expected) => {
    expect(inScope(only(entry), path)).toBe(expected);
  });

  it.each(['.git', '.git/config', '.GIT/hooks/x', 'sub/.git/HEAD', '.git./x', '../x', 'a/../../x', '/etc/x', 'C:\\x'])(
    'never allows %s',
    (path) => expect(inScope(ANYWHERE, path)).toBe(false),
  );

  it('allows names that only start like .git', () => {
    expect(['.gitignore', '.github/ci.yml'].map((path) => inScope(ANYWHERE, path))).toEqual([true, true]);
  });

  it('forbids in any letter case', () => {
    const scope = { writable: [], forbidden: ['package.json', 'Secrets/*.PEM'] };
    expect(['Package.JSON', 'secrets/a.pem', 'a.ts'].map((path) => inScope(scope, path))).toEqual([false, false, true]);
  });
});

describe('comparing scopes', () => {
  it.each([
    ['src/a/**', 'src/b/**', false],
    ['src/a.ts', 'src/b.ts', false],
    ['src/*.ts', 'src/*.md', false],
    ['src/a*', 'src/b*', false],
    ['src/*.ts', 'src/a.md', false],
    ['{src,lib}/**', 'docs/*.md', false],
    ['app/[id]/page.tsx', 'app/[id]/layout.tsx', false],
    ['src', 'src/a.ts', true],
    ['src/A.ts', 'src/a.ts', true],
    ['src/a*', 'src/*.ts', true],
    ['**/*.ts', 'src', true],
  ])('%s and %s may overlap: %s', (a, b, expected) => {
    expect([mayOverlap(only(a), only(b)), mayOverlap(only(b), only(a))]).toEqual([expected, expected]);
  });

  it('lets a scope with no writable entry overlap all', () => {
    expect(mayOverlap(ANYWHERE, only('a'))).toBe(true);
  });

  it('asks for approval only where more can be written', () => {
    const guarded = { writable: ['src'], forbidden: ['src/keys'] };
    expect(widens(only('src/a/*.ts', 'docs/a.md'), [only('src/**'), only('docs/*.md')])).toBe(false);
    expect(widens(guarded, [guarded])).toBe(false);
    expect(widens(only('src/a.ts'), [guarded])).toBe(false);
    expect(widens(ANYWHERE, [ANYWHERE])).toBe(false);
    expect(widens(only('src'), [guarded])).toBe(true);
    expect(widens(only('src'), [only('src/a')])).toBe(true);
    expect(widens(ANYWHERE, [only('src')])).toBe(true);
    expect(widens(only('src'), [])).toBe(true);
  });

  const names = ['a', 'A', 'b', 'a.ts', 'ab.md', '[ab]', '(a)', '.a'];
  const globs = ['*', '**', '*.ts', 'a*', '*.md', '?', '{a,b}', '{a/b,b}', '[!a]', '[A-B]', '!(a)', '@(a|b)', '*b*'];
  const entry = fc.array(fc.constantFrom(...names, ...globs), { minLength: 1, maxLength: 3 }).map((n) => n.join('/'));
  const scope = fc.record({
    writable: fc.array(entry, { maxLength: 2 }),
    forbidden: fc.array(entry, { maxLength: 1 }),
  });
  const below = (folders: string[]) => folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
  const paths = [...names, ...below(names), ...below(below(names))];
  const settings = { seed: 7, numRuns: 1000 };

  it('never calls two scopes disjoint that share a path', () => {
    fc.assert(
      fc.property(scope, scope, (a, b) => mayOverlap(a, b) || !paths.some((p) => inScope(a, p) && inScope(b, p))),
      settings,
    );
  });

  it('never lets a new path through as approved', () => {
    fc.assert(
      fc.property(scope, scope, scope, (next, a, b) => {
        return widens(next, [a, b]) || paths.every((p) => !inScope(next, p) || inScope(a, p) || inScope(b, p));
      }),
      settings,
    );
  });

  it('never finds a scope wider than itself', () => {
    fc.assert(
      fc.property(scope, (same) => !widens(same, [same])),
      settings,
    );
  });
});

describe('entries', () => {
  it.each([
    ['/etc/passwd', 'absolute'],
    ['C:/x', 'absolute'],
    ['\\\\host\\share', 'absolute'],
    ['~/x', 'absolute'],
    ['a/../b', 'leaves'],
    ['{a,..}/b', 'leaves'],
    ['a\\..\\b', 'leaves'],
    ['a\\{b,..}', 'leaves'],
    ['.git/hooks', '.git'],
    ['!src', 'forbidden'],
    ['*a*a*a*a*a*b', 'wildcards'],
    [' ', 'empty'],
  ])('refuses %s', (entry, cause) => expect(pathProblem(entry)).toContain(cause));

  it.each(['src/**', '.github/x', 'app/[...slug]/page.tsx', 'a..b', '.'])('accepts %s', (entry) => {
    expect(pathProblem(entry)).toBeUndefined();
  });

  it('expands up to 256 alternatives', () => {
    const covers = (groups: number) =>
      inScope({ writable: ['{a/,b/}'.repeat(groups)], forbidden: [] }, `${'b/'.repeat(groups)}c`);
    expect([8, 9, 140].map(covers)).toEqual([true, false, false]);
  });

  it('tells an entry that is wholly forbidden from one with an exception', () => {
    expect([forbidsAllOf(['SRC'], 'src/*.ts'), forbidsAllOf(['src/a.ts'], 'src')]).toEqual([true, false]);
  });

  it('describes a scope', () => {
    expect(describeScope({ writable: ['a', 'b'], forbidden: ['a/c'] })).toBe('a, b, except a/c');
    expect(describeScope(ANYWHERE)).toBe('anywhere in the repository');
  });
});
