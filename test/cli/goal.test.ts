import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { CLI, makeProject, type TestProject } from '../support/project';

async function piped(p: TestProject, input: string | Buffer, ...args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: p.root, env: p.env });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

test('a goal is an argument, a backlog task’s id, or what is on stdin', async () => {
  const p = await makeProject({ agent: () => 'Done.', config: { permissions: 'trust' } });
  const { code, json } = await p.muster('run', 'Say $(hello) twice', '--json');
  expect({ code, title: json.title }).toEqual({ code: 0, title: 'Say $(hello) twice' });

  const { id } = (await p.muster('tasks', 'add', 'Paint it', '--json')).json;
  expect((await p.muster('run', id, '--dry-run')).stdout).toContain(`${id}: Paint it`);
  const { stdout } = await piped(p, '\ufeff\r\nFirst line\rSecond é\r\n', 'run', '--task', '-', '--dry-run');
  expect(stdout).toContain('## Task\n\nFirst line\nSecond é\n');
});

test('a name, a bad stdin or a file that cannot be attached starts nothing', async () => {
  const p = await makeProject({ agent: () => 'Done.' });
  const large = ['a', 'b'].map((name) => join(p.dir, name));
  for (const file of large) writeFileSync(file, '');
  for (const file of large) truncateSync(file, 11 * 2 ** 20);
  const refusals: [string[], RegExp, (string | Buffer)?][] = [
    [['Council'], /is a skill.*--skill Council/],
    [['counsil'], /no skill and no task.*--task/],
    [['Fix it', '--task', 'And this'], /not both/],
    [['--task', '-'], /stdin is empty/, ' \n'],
    [['-'], /not UTF-8/, Buffer.from('Fix the café', 'latin1')],
    [['-'], /over 1 MB/, 'x'.repeat(2 ** 20 + 1)],
    [['Fix it', '--attach', 'nope.png'], /nope\.png:1: This file does not exist/],
    [['Fix it', '--attach', large[0], '--attach', large[1]], /over 20 MB in all/],
  ];
  for (const [args, cause, input = ''] of refusals) {
    expect(await piped(p, input, 'run', ...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  }
  expect(p.calls).toEqual([]);
});

test('an attached file outlasts its original, and is in no commit even if it lies in the checkout', async () => {
  const agent = async (call) => {
    await call.write('made.txt', 'made\n');
    if (p.calls.length === 1) throw new Error('The first attempt fails.');
    return 'Done.';
  };
  const p = await makeProject({ agent, config: { permissions: 'trust' } });
  p.write({ 'notes/crash log.txt': 'It fell over at ```\n', 'mine.txt': 'my work\n' });
  const first = await p.muster('run', 'Mend it', '--attach', 'notes/crash log.txt', '--dirty', 'include');
  expect(first.code).toBe(1);
  expect(p.calls[0].prompt).toMatch(/"notes\/crash log.txt" is at \S+\n````\nIt fell over at ```\n````/);

  rmSync(join(p.root, 'notes'), { recursive: true });
  expect((await p.muster('resume')).code).toBe(0);
  const copy = /is at (\S+)/.exec(p.calls[0].prompt)[1];
  expect(p.read(copy.slice(p.root.length))).toBe('It fell over at ```\n');
  const committed = p.git('log', '--all', '--name-only', '--format=').split('\n');
  expect(committed.filter((path) => path.endsWith('.txt')).sort()).toEqual(['made.txt', 'mine.txt']);
});
