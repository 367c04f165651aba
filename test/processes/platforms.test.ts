import { expect, test } from 'vitest';
import { userEnvironment } from '../../src/core/processes/environment';
import { parsePsTable } from '../../src/core/processes/macos-table';
import { startedSince } from '../../src/core/processes/process-table';
import { findGitBash, shimTarget } from '../../src/core/processes/windows';
import { parseWindowsTable } from '../../src/core/processes/windows-table';

test("the user's environment keeps providers and proxies, and loses what a parent program added", () => {
  const kept = [
    'PATH',
    'HTTPS_PROXY',
    'ANTHROPIC_API_KEY',
    'CLAUDE_CODE_USE_BEDROCK',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'GIT_SSH_COMMAND',
  ];
  const dropped = [
    'CLAUDECODE',
    'CLAUDE_CODE_SSE_PORT',
    'ELECTRON_RUN_AS_NODE',
    'VSCODE_GIT_ASKPASS_MAIN',
    'GIT_ASKPASS',
    'GIT_DIR',
  ];
  const env = Object.fromEntries([...kept, ...dropped].map((name) => [name, '1']));
  expect(Object.keys(userEnvironment(env))).toEqual(kept);
  expect(userEnvironment({ GIT_ASKPASS: 'mine' })).toEqual({ GIT_ASKPASS: 'mine' });
});

test('the table of ps gives starts in order and marks, and no zombies', () => {
  const rows = parsePsTable(
    [
      '  501     1   501 Ss   Mon Feb  2 09:59:59 2026     /bin/zsh -l HOME=/Users/me',
      '  502   501   501 Z+   Mon Feb  2 10:00:00 2026     (sleep)',
      '12345   501 12345 S+   Fri Feb 13 08:00:00 2026     node a.js MUSTER_MARK=run/7 TERM=xterm',
    ].join('\n'),
  );
  expect(rows.map((row) => [row.pid, row.parent, row.variable('MUSTER_MARK')])).toEqual([
    [501, 1, undefined],
    [12345, 501, 'run/7'],
  ]);
  expect([startedSince(rows[1].started, rows[0].started), startedSince(rows[0].started, rows[1].started)]).toEqual([
    true,
    false,
  ]);
});

test('the table of Windows is read with its line ends', () => {
  expect(parseWindowsTable('4 0 134000000000000000\r\n88 4 134000000010000000\r\n')).toMatchObject([
    { pid: 4 },
    { pid: 88, parent: 4, started: ':134000000010000000' },
  ]);
});

test.each([
  [
    '@ECHO off\r\nSET dp0=%~dp0\r\n"%dp0%\\node_modules\\a\\bin\\claude.exe"   %*\r\n',
    'node_modules\\a\\bin\\claude.exe',
  ],
  [
    'IF EXIST "%dp0%\\node.exe" (\r\n)\r\nendLocal & "%_prog%"  "%dp0%\\node_modules\\a\\cli.js" %*\r\n',
    'node_modules\\a\\cli.js',
  ],
  ['"%~dp0\\node.exe"  "%~dp0\\global\\a\\cli.mjs" %*\r\n', 'global\\a\\cli.mjs'],
  ['@echo off\r\nmy-wrapper %*\r\n', undefined],
])('a .cmd shim in a folder with spaces is seen through: %j', (text, target) => {
  expect(shimTarget('C:\\My Tools\\claude.cmd', text)).toBe(target && `C:\\My Tools\\${target}`);
});

test("Git Bash is the one beside git, never WSL's, unless the user names one", () => {
  const files = [
    'C:\\Windows\\System32\\bash.exe',
    'D:\\My Git\\cmd\\git.exe',
    'D:\\My Git\\bin\\bash.exe',
    'E:\\bash.exe',
  ];
  const find = (env) => findGitBash(env, (file) => files.includes(file));
  const Path = 'C:\\Windows\\System32;D:\\My Git\\cmd';
  expect(find({ Path })).toBe('D:\\My Git\\bin\\bash.exe');
  expect(find({ Path, CLAUDE_CODE_GIT_BASH_PATH: 'E:\\bash.exe' })).toBe('E:\\bash.exe');
  expect(find({ Path: 'C:\\Windows\\System32' })).toBeUndefined();
});
