import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const text = readFileSync('package.json', 'utf8');
const { contributes, engines, devDependencies } = JSON.parse(text);

test('every command that a menu, an empty state or the walkthrough names is declared', () => {
  const declared = contributes.commands.map(({ command }) => command);
  const named = [...text.matchAll(/(?:"command": "|\(command:|onCommand:)(muster\.[\w.]+)/g)].map((match) => match[1]);
  expect(named.filter((command) => !declared.includes(command))).toEqual([]);
  expect(contributes.commands.filter(({ category }) => category !== 'Muster')).toEqual([]);
});

test('every icon is a codicon', () => {
  const codicons = readFileSync('node_modules/@vscode/codicons/dist/codicon.css', 'utf8');
  const icons = [...text.matchAll(/"\$\(([\w-]+)\)"/g)].map((match) => match[1]);
  expect(icons.length).toBeGreaterThan(20);
  expect(icons.filter((icon) => !codicons.includes(`.codicon-${icon}:`))).toEqual([]);
});

test('the package holds every file that the manifest names, and no sources', () => {
  const list = ['node_modules/@vscode/vsce/vsce', 'ls', '--no-dependencies'];
  const packed = execFileSync(process.execPath, list, { encoding: 'utf8' }).split(/\r?\n/);
  const named = [...text.matchAll(/"(?:\.\/)?((?:media|dist)\/[\w/-]+\.\w+)"/g)].map((match) => match[1]);
  expect(packed).toEqual(expect.arrayContaining([...named, 'dist/runner.js', 'skills/squad/council.yaml']));
  expect(packed.filter((file) => /^(src|test|node_modules)\//.test(file))).toEqual([]);
});

test('the types are those of the oldest VS Code that is allowed', () => {
  expect(engines.vscode).toBe(`^${devDependencies['@types/vscode']}`);
});
