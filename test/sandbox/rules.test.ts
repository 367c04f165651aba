import { expect, test } from 'vitest';
import { needsIn } from '../../src/core/prompts/scope';
import { guessMend } from '../../src/core/sandbox/mend';
import { registries } from '../../src/core/sandbox/packages';
import { changesChecks, scriptsOf } from '../../src/core/scopes/judges';
import { mayWrite } from '../../src/core/scopes/lockfiles';
import { hostOf } from '../../src/core/settings/hosts';
import { scratch } from '../agents/harness';

test.each([
  ['GitHub.com', 'github.com'],
  ['https://user:word@npm.example.com/a/b', 'npm.example.com'],
  ['*.example.com:8443', '*.example.com:8443'],
  ['127.0.0.1:5432', 'localhost:5432'],
  ['postgres://localhost:5432/app', 'localhost:5432'],
  ...['*', '*.com', 'localhost', 'a b.com', 'example.com:0', ''].map((text) => [text, undefined]),
])('the host in %j is %j', (text, host) => expect(hostOf(text)).toBe(host));

test('the registries that a person has configured can be reached, and not the other addresses in those files', () => {
  const HOME = scratch({
    '.npmrc': '\uFEFF@corp:registry=https://npm.corp.example/\r\n; registry=https://old.example\r\n',
    '.config/pip/pip.conf': '[global]\nindex-url = http://127.0.0.1:3141/simple\n',
  });
  const checkout = scratch({
    'pyproject.toml': 'Homepage = "https://home.example"\n[[tool.uv.index]]\nurl = "https://py.corp.example"\n',
  });
  const hosts = registries(checkout, { HOME, GOPROXY: 'https://go.corp.example,direct', HELP: 'https://help.example' });
  expect(hosts).toEqual(expect.arrayContaining(['registry.npmjs.org', 'localhost:3141']));
  expect(hosts.filter((host) => host.endsWith('.example')).sort()).toEqual([
    'go.corp.example',
    'npm.corp.example',
    'py.corp.example',
  ]);
});

test.runIf(process.platform === 'linux').each([
  [
    'psql: error: connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
    { hosts: ['localhost:5432'] },
  ],
  ['Could not connect to Redis at 127.0.0.1:6379: Connection refused', { hosts: ['localhost:6379'] }],
  ['[sandbox] github.com is not among the hosts that can be reached (sandbox.hosts).', { hosts: ['github.com'] }],
  ["OSError: [Errno 30] Read-only file system: '/home/me/.cache/tool'", { writable: ['~/.cache/tool'] }],
  ['/bin/bash: line 1: /var/lib/app/log: Read-only file system', { writable: ['/var/lib/app'] }],
  ['Error: listen EPERM: operation not permitted /tmp/tsx-0/7.pipe', { sockets: true }],
  ['AssertionError: 1 is not 2 at /home/me/app/a.js', {}],
])('%j suggests %j', (output, mend) => {
  expect(guessMend(output, '/home/me')).toEqual({ hosts: [], writable: [], sockets: false, ...mend });
});

test('the scripts that judge the work are followed through package scripts, make and other scripts', () => {
  const scripts = {
    pretest: 'node tools/gen.js',
    test: 'run-s check:* && node --test test/a.js',
    'check:a': 'make lint',
    start: 'node app.js',
  };
  const files = {
    'package.json': JSON.stringify({ scripts }),
    Makefile: 'lint: app.js\n\t@./tools/lint.sh src\n',
    'tools/lint.sh': 'cd tools && python3 rules.py\n',
    ...Object.fromEntries(
      ['tools/gen.js', 'tools/rules.py', 'test/a.js', 'app.js', 'README.md'].map((path) => [path, 'x']),
    ),
  };
  expect(scriptsOf(['npm test && grep -q x README.md'], (path) => files[path] ?? '')).toEqual([
    'tools/gen.js',
    'tools/lint.sh',
    'tools/rules.py',
  ]);
});

test('a manifest’s dependencies are work, and its settings for the tests are not', () => {
  const toml = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = ""\n';
  const changed = [
    toml.replace('[]', '[\n  "emoji",\n]'),
    toml.replace('""', '"-k none"'),
    `${toml}[tool.uv.sources]\n`,
  ];
  expect(changed.map((after) => changesChecks('a/pyproject.toml', toml, after))).toEqual([false, true, false]);
});

test('a lockfile follows only its own manifest, and never where it is forbidden', () => {
  const scopes = [{ writable: ['package.json', 'crates/a'], forbidden: ['yarn.lock'] }];
  const paths = ['package-lock.json', 'yarn.lock', 'app/package-lock.json', 'go.sum', 'Cargo.lock'];
  expect(paths.filter((path) => mayWrite(scopes, path))).toEqual(['package-lock.json']);
  expect(mayWrite(scopes, 'Cargo.lock', ['crates/a/Cargo.toml'])).toBe(true);
});

test('a report in free text asks for a path on a line of its own', () => {
  const report =
    'It needs: care.\nNeeds: none\nNeeds: docs/a.md: lists it\r\n- **Needs:** `my file.txt` — made\nNeeds: Makefile: a target';
  expect(needsIn(report)).toEqual([
    { path: 'docs/a.md', why: 'lists it' },
    { path: 'my file.txt', why: 'made' },
    { path: 'Makefile', why: 'a target' },
  ]);
});
