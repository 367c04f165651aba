import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

const sources = readdirSync('src', { recursive: true })
  .map((path) => `src/${path.replaceAll('\\', '/')}`)
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => {
    const text = readFileSync(path, 'utf8');
    const named = [...text.matchAll(/^import (type )?[^;']*'([^']+)';|\bimport\('([^']+)'\)/gm)];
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

test('the core imports nothing from the CLI, the extension or the webview', () => {
  const paths = importers(({ name }) => /^src\/(cli|extension|webview)\//.test(name));
  expect(paths).toContain('src/cli/main.ts');
  expect(outside(paths, /^src\/(cli|extension|webview)\//)).toEqual([]);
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

test('only the runner and control write a journal', () => {
  const paths = importers(({ name, typeOnly }) => name === 'src/core/journal/journal' && !typeOnly);
  expect(paths).toContain('src/core/runner/host-run.ts');
  expect(outside(paths, /^src\/core\/(runner|control)\//)).toEqual([]);
});
