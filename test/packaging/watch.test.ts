import { appendFileSync, cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listFiles, PackageManager } from '@vscode/vsce';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const COPIED = [
  'src',
  '.vscode',
  '.github',
  'esbuild.mjs',
  'package.json',
  'tsconfig.json',
  '.npmignore',
  '.vscodeignore',
];
const { pattern, background } = JSON.parse(readFileSync(join(CHECKOUT, '.vscode/tasks.json'), 'utf8')).tasks[0]
  .problemMatcher;

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-watch-')));
const read = (path: string) => readFileSync(join(dir, path), 'utf8');
const append = (path: string, text: string) => appendFileSync(join(dir, path), text);
const restore = (path: string) => cpSync(join(CHECKOUT, path), join(dir, path), { recursive: true });
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 60_000 });
let watcher: ReturnType<typeof execa>;
let output = '';

/** Reads the output as the editor does. Returns the problems of the last build, or undefined during a build. */
function problems() {
  const lines = output.trimEnd().split('\n');
  const start = lines.findLastIndex((line) => new RegExp(background.beginsPattern).test(line));
  if (start < 0 || !new RegExp(background.endsPattern).test(lines.at(-1))) return undefined;
  return lines.slice(start + 1, -1).map((line) => {
    const match = new RegExp(pattern.regexp).exec(line);
    return ['file', 'line', 'column', 'severity', 'message'].map((field) => match?.[pattern[field]]);
  });
}

beforeAll(async () => {
  for (const path of COPIED) restore(path);
  symlinkSync(join(CHECKOUT, 'node_modules'), join(dir, 'node_modules'), 'junction');
  watcher = execa(process.execPath, ['esbuild.mjs', '--watch'], { cwd: dir, reject: false });
  watcher.stdout.on('data', (chunk) => {
    output += chunk;
  });
  await eventually(() => expect(problems()).toEqual([]));
});

afterAll(async () => {
  watcher.kill();
  await watcher;
  rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
});

test('source maps, .vscode and .github go into neither the .vsix nor the npm package', async () => {
  expect(JSON.parse(read('dist/extension.js.map')).sources).toContain('../src/extension/main.ts');
  const { stdout } = await execa(
    'npm',
    ['pack', '--dry-run', '--json', '--ignore-scripts', '--foreground-scripts=false'],
    { cwd: dir },
  );
  const npm = JSON.parse(stdout)[0].files.map(({ path }) => path);
  const vsix = await listFiles({ cwd: dir, packageManager: PackageManager.None });
  for (const files of [npm, vsix]) {
    expect(files).toEqual(expect.arrayContaining(['dist/extension.js', 'dist/sandbox/hooks/pre-commit']));
    expect(files.filter((path) => /\.map$|^\./.test(path))).toEqual([]);
  }
});

test('a syntax error is listed once, at its line, while other bundles rebuild and until it is fixed', async () => {
  const file = 'src/core/problem.ts';
  const error = [file, `${read(file).split('\n').length}`, '11', 'error', 'Unexpected ";"'];
  append(file, 'const a = ;\n');
  await eventually(() => expect(problems()).toEqual([error]));

  output = '';
  append('src/webview/main.tsx', "console.log('edited');\n");
  await eventually(() => expect(read('dist/panel.js')).toContain('console.log("edited")'));
  await eventually(() => expect(problems()).toEqual([error]));

  restore(file);
  await eventually(() => expect(problems()).toEqual([]));
});

test("an edit to one of the sandbox's scripts is copied, and changes the digest", async () => {
  const before = read('dist/sandbox/digest');
  append('src/core/sandbox/scripts/enter', '# edited\n');
  await eventually(() => expect(read('dist/sandbox/digest')).not.toBe(before));
  expect(read('dist/sandbox/enter')).toContain('# edited');
});

test('a stack trace names the line of the TypeScript file', async () => {
  const file = 'src/demo/agent.ts';
  const line = read(file).split('\n').length;
  append(file, "throw new Error('edited');\n");
  await eventually(() => expect(read('dist/demo-agent.js')).toContain('new Error("edited")'));
  await eventually(() => expect(problems()).toEqual([]));
  const args = ['--enable-source-maps', 'dist/demo-agent.js', '--version'];
  const { stderr } = await execa(process.execPath, args, { cwd: dir, reject: false });
  expect(stderr).toContain(`${join(dir, file)}:${line}:7`);
});
