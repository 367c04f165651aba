import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const sources = readdirSync('src', { recursive: true })
  .map((path) => `src/${path.replaceAll('\\', '/')}`)
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => {
    const text = readFileSync(path, 'utf8');
    const named = [
      ...text.matchAll(
        /^(?:import|export(?= (?:type )?[{*][^;]* from ')) (type )?[^;']*'([^']+)';|\bimport\('([^']+)'\)/gm,
      ),
    ];
    const imports = named.map(([, typeOnly, stated, dynamic]) => {
      const name = stated ?? dynamic;
      return { name: name.startsWith('.') ? posix.join(posix.dirname(path), name) : name, typeOnly: !!typeOnly };
    });
    return { path, text, imports };
  });

const importers = (matches) => sources.filter(({ imports }) => imports.some(matches)).map(({ path }) => path);
const outside = (paths, folders) => paths.filter((path) => !folders.test(path));

test('only the extension imports vscode', () => {
  const paths = importers(({ name }) => name === 'vscode');
  expect(paths).toContain('src/extension/main.ts');
  expect(outside(paths, /^src\/extension\//)).toEqual([]);
});

test('the core imports nothing from outside the core', () => {
  const paths = importers(({ name }) => /^src\/(?!core\/)/.test(name));
  expect(paths).toContain('src/cli/main.ts');
  expect(outside(paths, /^src\/(?!core\/)/)).toEqual([]);
});

test('workflows and prompts touch the world only through steps', () => {
  const pure = sources.filter(({ path }) => /^src\/core\/(workflows|prompts)\//.test(path));
  const impure = pure.filter(
    ({ text, imports }) =>
      imports.some(({ name, typeOnly }) => !typeOnly && /^node:|^src\/core\/(runner|control|processes)\//.test(name)) ||
      /\b(Date\.now|new Date|Math\.random|process\.env|setTimeout)\b/.test(text),
  );
  expect(pure.map(({ path }) => path)).toContain('src/core/workflows/squad.ts');
  expect(impure.map(({ path }) => path)).toEqual([]);
});

/** Returns one cycle among the edges, or an empty list. */
function cycleIn(edges: string[][]) {
  const cleared = new Set();
  const walk = (node, path) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return [];
    for (const [, to] of edges.filter(([from]) => from === node)) {
      const cycle = walk(to, [...path, node]);
      if (cycle.length > 0) return cycle;
    }
    cleared.add(node);
    return [];
  };
  return edges.map(([from]) => walk(from, [])).find((cycle) => cycle.length > 0) ?? [];
}

const edges = sources.flatMap(({ path, imports }) =>
  imports.filter(({ name }) => name.startsWith('src/')).map(({ name }) => [path.replace(/\.tsx?$/, ''), name]),
);

test('the search for cycles finds one', () => {
  expect(cycleIn(['ab', 'bc', 'cd', 'db'].map((edge) => [...edge]))).toEqual([...'bcdb']);
});

test('no files import each other in a cycle, not even for types', () => {
  expect(edges).toContainEqual(['src/core/workflows/run', 'src/core/workflows/world']);
  expect(cycleIn(edges)).toEqual([]);
});

test('no folders import each other in a cycle', () => {
  // The workflows' folders count apart, so that a shared stage cannot reach into the pipeline.
  const folderOf = (path) => /^src\/(core\/(workflows\/pipeline|[^/]+)|[^/]+)/.exec(path)[1];
  const entry = ['src/core/workflows/jobs', 'src/core/workflows/pipeline/pipeline'];
  const between = edges
    .filter((edge) => edge.join() !== entry.join())
    .map((edge) => edge.map(folderOf))
    .filter(([from, to]) => from !== to);
  expect(between).toContainEqual(['core/runner', 'core/workflows']);
  expect(cycleIn(between)).toEqual([]);
});

test('workflows import nothing from the runner, and the build and the source nothing from the tests', () => {
  expect(importers(({ name }) => name.startsWith('src/core/runner/')).filter((path) => /workflows/.test(path))).toEqual(
    [],
  );
  expect(importers(({ name }) => name.startsWith('test/'))).toEqual([]);
  expect(readFileSync('esbuild.mjs', 'utf8')).not.toMatch(/['"]\.\/test\//);
});

test('only the runner and control write a journal', () => {
  const paths = importers(({ name, typeOnly }) => name === 'src/core/journal/journal' && !typeOnly);
  expect(paths).toContain('src/core/runner/host-run.ts');
  expect(outside(paths, /^src\/core\/(runner|control)\//)).toEqual([]);
});
