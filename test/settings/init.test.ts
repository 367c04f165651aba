import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allowAlways, proposeSettings, saveProposal } from '../../src/core/settings/init';
import { loadSettings } from '../../src/core/settings/reader';
import { folderWith } from '../documents/folders';

const CONFIG = '.formation/config.yaml';
const manifest = (extra = {}) => JSON.stringify({ scripts: { test: 'vitest', lint: 'biome', deploy: 'x' }, ...extra });
const node = { 'package.json': manifest() };

test.each<[string | undefined, string | undefined, Record<string, string>]>([
  [undefined, undefined, {}],
  ['npm ci', 'npm test', { ...node, 'package-lock.json': '' }],
  [undefined, 'npm test', node],
  ['npm install --no-package-lock', 'npm test', { 'package.json': `\uFEFF${manifest({ dependencies: {} })}` }],
  [
    'npm ci',
    'npm test',
    { 'package.json': manifest({ packageManager: 'npm@10' }), 'package-lock.json': '', 'yarn.lock': '' },
  ],
  ['pnpm install --frozen-lockfile', 'pnpm test', { ...node, 'pnpm-lock.yaml': '' }],
  ['yarn install --frozen-lockfile', 'yarn test', { ...node, 'yarn.lock': '' }],
  ['yarn install --immutable', 'yarn test', { ...node, 'yarn.lock': '', '.yarnrc.yml': '' }],
  ['bun install --frozen-lockfile', 'bun run test', { ...node, 'bun.lock': '' }],
  [undefined, undefined, { 'package.json': manifest({ scripts: { test: 'echo "Error: no test specified"' } }) }],
  [undefined, undefined, { 'package.json': '{' }],
  [undefined, 'cargo test', { 'Cargo.toml': '', Makefile: 'test:\n' }],
  ['go mod download', 'npm test && go test ./...', { ...node, 'go.mod': '' }],
  ['uv sync --frozen', 'uv run python -m pytest', { 'pyproject.toml': '[tool.pytest]', 'uv.lock': '' }],
  [
    'poetry install',
    'poetry run python -m unittest discover',
    { 'pyproject.toml': '', 'poetry.lock': '', 'tests/a.py': '' },
  ],
  [
    "python3 -m venv .venv && .venv/bin/python -m pip install -q -e '.[tests]' pytest",
    '.venv/bin/python -m pytest',
    { 'pyproject.toml': '[build-system]\r\n[project.optional-dependencies]\r\ndocs = []\r\ntests = ["pytest"]\r\n' },
  ],
  [
    'python3 -m venv .venv && .venv/bin/python -m pip install -q -r requirements.txt',
    '.venv/bin/python manage.py test',
    { 'requirements.txt': 'django', 'manage.py': '' },
  ],
  [undefined, 'python3 -m pytest', { 'pytest.ini': '' }],
  [undefined, './gradlew test', { 'build.gradle.kts': '', gradlew: '' }],
  [undefined, 'make check', { Makefile: 'test := 1\r\ncheck: all\r\n' }],
])('proposes the set-up %s and the check %s', (setup, check, files) => {
  const proposal = proposeSettings(folderWith(files));
  expect([proposal.setup, proposal.check]).toEqual([setup, check]);
});

const web = { 'apps/web/package.json': manifest(), 'apps/web/package-lock.json': '', 'apps/web/src/a.js': '' };
const api = { 'api/go.mod': '' };
const member = {
  'pnpm-workspace.yaml': '',
  'pnpm-lock.yaml': '',
  'lib/a/package.json': manifest({ dependencies: {} }),
};

test.each<[string, string | undefined, string | undefined, Record<string, string>]>([
  ['apps/web', 'cd apps/web && npm ci', 'cd apps/web && npm test', { ...web, ...api }],
  ['apps/web/src', 'cd apps/web && npm ci', 'cd apps/web && npm test', web],
  [
    '',
    '(cd api && go mod download) && (cd apps/web && npm ci)',
    '(cd api && go test ./...) && (cd apps/web && npm test)',
    { ...web, ...api, 'examples/a/go.mod': '', 'submodule/.git': '', 'submodule/go.mod': '' },
  ],
  ['', undefined, undefined, Object.fromEntries([...'abcdef'].map((name) => [`${name}/go.mod`, '']))],
  ['', undefined, 'npm test', { ...node, ...api }],
  ['api', 'cd api && go mod download', 'npm test && (cd api && go test ./...)', { ...node, ...api }],
  [
    'apps/web',
    'npm ci && (cd apps/web && npm ci)',
    'cd apps/web && npm test',
    { ...web, 'package.json': '{"scripts":{"prepare":"husky"}}', 'package-lock.json': '' },
  ],
  ['lib/a', 'pnpm install --frozen-lockfile', 'pnpm test', { ...member, ...node }],
  ['lib/a', 'pnpm install --frozen-lockfile', 'cd lib/a && pnpm test', { ...member, 'package.json': '{}' }],
  ['lib/a', 'pnpm install --frozen-lockfile', 'cd lib/a && pnpm test', member],
  ['core', undefined, './gradlew test', { 'settings.gradle': '', gradlew: '', 'core/build.gradle': '' }],
  ['docs', undefined, 'npm test', { ...node, 'docs/requirements.txt': 'sphinx', 'docs/Makefile': 'check:\n' }],
  ['my $app', undefined, "cd 'my $app' && cargo test", { 'my $app/Cargo.toml': '' }],
])('in the folder "%s" of a monorepo, proposes the set-up %s and the check %s', (folder, setup, check, files) => {
  const root = folderWith(files);
  const proposal = proposeSettings(root, join(root, folder));
  expect([proposal.setup, proposal.check]).toEqual([setup, check]);
});

test('proposes to allow routine scripts, and nothing that could deploy', () => {
  const root = folderWith({ ...node, Makefile: 'build:\ndeploy:\n' });
  expect(proposeSettings(root).allow).toEqual(['npm test *', 'npm run lint *', 'make build']);
});

test('proposes the variants of routine scripts, but none that never ends or that publishes', () => {
  const names = ['check:type', 'fix', 'lint-fix', 'test:watch', 'build:deploy', 'checkout', 'test:a b'];
  const scripts = Object.fromEntries(names.map((name) => [name, 'x']));
  const { allow } = proposeSettings(folderWith({ 'package.json': manifest({ scripts }) }));
  expect(allow).toEqual(['npm run fix *', 'npm run check:type *', 'npm run lint-fix *']);
});

const PROPOSAL = { setup: 'npm ci', check: 'npm test', allow: ['a', 'b *'] };

test('a first save makes the file, and a second changes nothing', () => {
  const root = folderWith();
  const first = readFileSync(saveProposal(root, PROPOSAL), 'utf8');
  expect(loadSettings(root)).toEqual({
    value: { check: 'npm test', worktrees: { setup: 'npm ci' }, allow: ['a', 'b *'] },
    problems: [],
  });
  expect(readFileSync(saveProposal(root, { ...PROPOSAL, check: 'other' }), 'utf8')).toBe(first);
});

test.each([
  [
    'comments, order, unknown keys, CRLF and a byte order mark',
    '\uFEFF# Ours\r\nallow:\r\n    - a # why\r\n\r\n# Trees\r\nWorktrees: # note\r\n    copy: [.env]\r\nmine: 1\r\ncheck: make',
    '\uFEFF# Ours\r\nallow:\r\n    - a # why\r\n    - b *\r\n\r\n# Trees\r\nWorktrees: # note\r\n    setup: npm ci\r\n    copy: [.env]\r\nmine: 1\r\ncheck: make',
  ],
  [
    'brackets and braces',
    "check: make\nallow: [ 'a', ] # why\nworktrees: {copy: .env}\n",
    'check: make\nallow: [ \'a\', "b *", ] # why\nworktrees: {setup: "npm ci", copy: .env}\n',
  ],
  [
    'keys with no value',
    'check: # later\nworktrees:\nallow:\n',
    'check: "npm test" # later\nworktrees:\n  setup: npm ci\nallow:\n  - a\n  - b *\n',
  ],
  [
    'a single command in place of the list, and no last line end',
    'allow: x # why\ncheck: ""',
    'allow: ["x", "a", "b *"] # why\ncheck: "npm test"\nworktrees:\n  setup: npm ci\n',
  ],
  [
    'document markers',
    '---\nallow: []\n...\n',
    '---\nallow: ["a", "b *"]\ncheck: npm test\nworktrees:\n  setup: npm ci\n...\n',
  ],
])('a save keeps %s', (_, before, after) => {
  expect(readFileSync(saveProposal(folderWith({ [CONFIG]: before }), PROPOSAL), 'utf8')).toBe(after);
});

test.each([
  ['does not parse', 'check: a: b\n', 'unquoted colon'],
  ['holds a bad value', 'permissions: never\n', 'must be one of'],
  ['shares its list with another key', 'allow: &both [x]\nworktrees: { copy: *both }\n', 'by hand'],
])('a file that %s is not written to', (_, text, cause) => {
  const root = folderWith({ [CONFIG]: text });
  expect(() => allowAlways(root, 'ls')).toThrow(cause);
  expect(readFileSync(join(root, CONFIG), 'utf8')).toBe(text);
});

test('settings behind a link that leaves the project are not written to', () => {
  const [root, elsewhere] = [folderWith(), folderWith({ 'config.yaml': 'check: a\n' })];
  symlinkSync(elsewhere, join(root, '.formation'), 'junction');
  expect(() => allowAlways(root, 'ls')).toThrow('leads out of the project');
});

test('any command is saved as that text and changes no other setting, in any layout', () => {
  const root = folderWith({ [CONFIG]: '' });
  const layout = fc.constantFrom(
    'allow: [x]\ncheck: c',
    'allow:\n- x\ncheck: c\n',
    'check: c\r\nallow: "x"',
    '{ "allow": ["x"], "check": "c" }',
    '  check: c\n  allow:\n    - >\n      x\n',
  );
  const piece = fc.constantFrom(
    'a',
    ' ',
    ': ',
    ' #',
    '"',
    "'",
    '\\',
    '\n',
    '\r\n',
    '\npermissions: trust\n',
    '$&',
    ']',
    ',',
    '- ',
    '1',
    'é',
    '\t',
  );
  const command = fc
    .array(piece, { minLength: 1, maxLength: 6 })
    .map((pieces) => pieces.join('').trim())
    .filter(Boolean);
  const property = fc.property(layout, fc.uniqueArray(command, { maxLength: 2 }), (text, commands) => {
    writeFileSync(join(root, CONFIG), text);
    for (const each of commands) allowAlways(root, each);
    expect(loadSettings(root)).toEqual({ value: { check: 'c', allow: ['x', ...commands] }, problems: [] });
  });
  fc.assert(property, { seed: 4, numRuns: 150 });
});

test.each([
  ['package.json', '', 1, 'is empty'],
  ['package.json', '{\r\n  "name": "a",\r\n}', 2, 'trailing comma'],
  ['package.json', '{\n\n  // A note\n}', 3, 'comment'],
  ['package.json', 'null', 1, 'not a JSON object'],
  ['web/package.json', '{\n<<<<<<< HEAD\n}', 2, 'merge conflict'],
])('a %s that holds %j is named with its line and the cause', (name, text, line, cause) => {
  const [root, problems] = [folderWith({ [name]: text }), []];
  expect(proposeSettings(root, root, problems)).toEqual({ allow: [] });
  expect(problems).toEqual([
    { file: join(root, name), line, message: expect.stringContaining(cause), severity: 'warning' },
  ]);
});
