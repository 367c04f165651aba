import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { billingRoute, withoutApiKey } from '../../src/core/agents/billing';
import { findProgram } from '../../src/core/agents/program';
import { InputError } from '../../src/core/problem';
import { resolveSettings } from '../../src/core/settings/resolve';
import { scratch } from './harness';

/** No real program has this name, so none on the machine can be found. */
const NAME = 'sample-agent';
const saying = (version: string) => `#!/bin/sh\necho '${version}'\n`;
const CURRENT = saying('2.1.300 (Claude Code)');
const find = (home: string, env = {}, command = NAME) =>
  findProgram(
    { protocol: 'claude', command, args: [], env: {} },
    { cwd: home, env: { HOME: home, PATH: '/nowhere', ...env } },
  );

describe('the agent command', () => {
  test('is taken from PATH', async () => {
    const home = scratch({ [`bin/${NAME}`]: CURRENT, [`.local/bin/${NAME}`]: saying('other') });
    const program = await find(home, { PATH: join(home, 'bin') });
    expect(program).toEqual({
      protocol: 'claude',
      command: join(home, 'bin', NAME),
      args: [],
      env: {},
      version: '2.1.300',
    });
  });

  test('that is not on PATH is found by the setting that the message names, with the `node` beside it', async () => {
    const script = `#!/usr/bin/env node\nconsole.log('2.1.300 (Claude Code)')`;
    const folder = '.nvm/versions/node/v20.1.0/bin';
    const home = scratch({ [`${folder}/${NAME}`]: script });
    symlinkSync(process.execPath, join(home, folder, 'node'));
    await expect(find(home)).rejects.toThrow('full path as agent.command');

    const { agent } = resolveSettings({ file: { agent: { command: join(home, folder, NAME) } }, env: {} });
    const { command, env } = await find(home, {}, agent.command);
    expect(env).toEqual({ PATH: `/nowhere:${join(home, folder)}` });
    expect(execFileSync(command, { env }).toString()).toContain('2.1.300');
  });

  test.each(['./tools/agent', '~/tools/agent'])('can be the path %s', async (command) => {
    const home = scratch({ 'tools/agent': CURRENT });
    expect((await find(home, {}, command)).command).toBe(join(home, 'tools/agent'));
  });

  test('that is missing says how to install it and lists the places tried', async () => {
    const home = scratch({ [NAME]: CURRENT });
    const error = await find(home, { PATH: '.:/nowhere' }).catch((error) => error);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/npm install -g.*\n {2}\/nowhere$/s);
  });

  test.each([
    ['too old', saying('2.1.76 (Claude Code)'), /2\.1\.76 .* too old.*claude update/],
    ['broken', '#!/bin/sh\necho "cannot load module" >&2; exit 1', /--version" failed.*cannot load module/s],
    ['not executable', 'text', /not executable/],
  ])('that is %s is refused with the cause', async (_, script, message) => {
    await expect(find(scratch({ agent: script }), {}, './agent')).rejects.toThrow(message);
  });

  test("that gives a wrapper's own version is accepted", async () => {
    expect((await find(scratch({ agent: saying('wrapper 0.1.0') }), {}, './agent')).version).toBe('wrapper 0.1.0');
  });
});

describe('Claude Code inside its editor extension', () => {
  const inside = (folder: string, version: string) =>
    `${folder}/anthropic.claude-code-${version}-linux-x64/resources/native-binary/claude`;

  test.each(['.vscode/extensions', '.vscode-server/extensions', '.cursor/extensions', 'portable'])(
    'is found in %s, in its newest whole version',
    async (folder) => {
      const home = scratch({
        [inside(folder, '2.1.99')]: saying('2.1.99 (Claude Code)'),
        [inside(folder, '2.1.300')]: CURRENT,
        [`${folder}/anthropic.claude-code-2.1.301/package.json`]: '{}',
        [`${folder}/.DS_Store`]: '',
      });
      const { command } = await find(home, { MUSTER_EXTENSIONS: join(home, 'portable') }, 'claude');
      expect(command).toBe(join(home, inside(folder, '2.1.300')));
    },
  );

  test('gives way to one on PATH, and never stands in for another command', async () => {
    const home = scratch({ [inside('.vscode/extensions', '2.1.300')]: CURRENT, 'bin/claude': CURRENT });
    expect((await find(home, { PATH: join(home, 'bin') }, 'claude')).command).toBe(join(home, 'bin/claude'));
    await expect(find(home)).rejects.toThrow('was not found');
  });

  test('is updated in the editor, where "claude update" would not be found', async () => {
    const home = scratch({ [inside('.vscode/extensions', '2.1.76')]: saying('2.1.76 (Claude Code)') });
    await expect(find(home, {}, 'claude')).rejects.toThrow('Update the Claude Code extension');
  });
});

describe('the billing route', () => {
  test.each([
    ['api-key', { ANTHROPIC_API_KEY: 'sk-dummy' }],
    ['api-key', { ANTHROPIC_AUTH_TOKEN: 'sk-dummy' }],
    ['cloud', { ANTHROPIC_API_KEY: 'sk-dummy', CLAUDE_CODE_USE_BEDROCK: '1' }],
    ['subscription', { ANTHROPIC_API_KEY: '', CLAUDE_CODE_USE_VERTEX: '0' }],
  ])('is %s for %j, and never shows the key', (route, env) => {
    expect(billingRoute(env)).toEqual({ route, description: expect.not.stringContaining('sk-dummy') });
  });

  test('is the subscription once the keys are left out', () => {
    expect(withoutApiKey({ ANTHROPIC_API_KEY: 'a', ANTHROPIC_AUTH_TOKEN: 'b', PATH: 'c' })).toEqual({ PATH: 'c' });
  });
});
