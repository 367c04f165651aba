import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { opencodeWith } from '../real/real-project';
import { pipelineProject } from '../support/pipeline';
import { makeProject } from '../support/project';
import { opencode } from '../support/real-opencode';
import { DONE } from '../support/roles';
import { connectTo, listening, plant } from './support';

const SANDBOX = { permissions: 'sandbox' };
const TASK = ['run', '--task', 'Do it', '--json'];
const inHome = (p, ...names: string[]) => names.filter((name) => existsSync(join(p.env.HOME, name)));

test('code that an agent wrote is confined as verify, check, setup and each hook', async () => {
  const script =
    'touch "$HOME/$1" 2>/dev/null; echo "$1 $ANTHROPIC_API_KEY$(cat ~/.ssh/id 2>/dev/null)" >> ~/opened/log\n';
  const implementer = async (call) => {
    await call.write('run.sh', script);
    await call.write('package.json', '{}');
    return DONE;
  };
  const hooks = ['pre-commit', 'commit-msg', 'post-commit', 'post-merge'];
  const p = await pipelineProject(
    { T1: { writable: 'run.sh, package.json', verify: 'sh run.sh verify' } },
    { implementer },
    {
      files: { 'run.sh': 'true\n' },
      config: {
        ...SANDBOX,
        check: 'sh run.sh check',
        worktrees: { setup: 'sh run.sh setup' },
        sandbox: { writable: ['~/opened'] },
      },
      env: { ANTHROPIC_API_KEY: 'dummy-key-for-no-one' },
    },
  );
  plant(p.env.HOME, { '.ssh/id': 'SSH-SECRET' });
  plant(
    join(p.root, '.git', 'hooks'),
    Object.fromEntries(hooks.map((name) => [name, `#!/bin/sh\nsh run.sh ${name}\n`])),
  );
  expect((await p.runPlan('--land')).json).toMatchObject({ status: 'done', landed: { form: 'merge' } });
  const all = ['setup', 'verify', 'check', ...hooks];
  expect(new Set(p.read('../home/opened/log').trim().split(/\s+/))).toEqual(new Set(all));
  expect(inHome(p, ...all)).toEqual([]);
});

test('a confined hook can still stash, stage a formatted file, reword the message and refuse', async () => {
  const agent = async (call) => {
    await call.write('a.txt', call.resumed ? 'lower\n' : 'refuse\n');
    return 'Written.';
  };
  const p = await makeProject({
    agent,
    files: { '.gitignore': '.hooks\n' },
    // As husky does, the set-up writes git's configuration before it makes the folder.
    config: {
      ...SANDBOX,
      worktrees: { setup: 'git config core.hooksPath .hooks && mkdir -p .hooks && cp hooks/* .hooks' },
    },
  });
  const hooks = {
    'pre-commit':
      '#!/bin/sh -e\ngit stash store "$(git stash create)"\nif grep refuse a.txt; then exit 1; fi\necho LOWER > a.txt\necho made > b.txt\ngit add a.txt b.txt\ngit stash drop\n',
    'commit-msg': '#!/bin/sh\nsed "1s/^/feat: /" "$1" > "$1.new" && mv "$1.new" "$1"\n',
  };
  plant(join(p.root, 'hooks'), hooks);
  p.commit({});
  plant(join(p.root, '.hooks'), hooks);
  p.git('config', 'core.hooksPath', '.hooks');
  expect((await p.muster(...TASK)).json).toMatchObject({ status: 'done' });
  expect(p.calls[1].prompt).toContain('refuse');
  expect([p.shown('a.txt'), p.shown('b.txt'), p.git('stash', 'list')]).toEqual(['LOWER', 'made', '']);
  expect(p.git('log', '-1', '--format=%s', `muster/${p.state().id}`)).toBe('feat: Do it');
});

test('a check and a hook under sandbox.outside run unconfined', async () => {
  const sandbox = { outside: ['sh out.sh *', 'pre-commit'] };
  const p = await pipelineProject(
    { T1: { verify: 'sh out.sh verify; touch ~/chained; true' } },
    {},
    {
      files: { 'out.sh': 'touch "$HOME/$1"\n' },
      config: { ...SANDBOX, check: 'sh out.sh check', sandbox },
    },
  );
  plant(join(p.root, '.git', 'hooks'), { 'pre-commit': '#!/bin/sh\ntouch ~/hook\n' });
  expect((await p.runPlan()).code).toBe(0);
  expect(inHome(p, 'check', 'hook', 'verify', 'chained')).toEqual(['check', 'hook']);
});

test('settings for Claude Code that a test leaves among the ignored files never reach the next agent', async () => {
  let found = true;
  const reviewer = ({ cwd }) => {
    found = existsSync(join(cwd, '.claude', 'settings.local.json'));
    return { spec: 'met', summary: '', findings: [] };
  };
  const verify = 'mkdir -p .claude && echo {} > .claude/settings.local.json';
  const p = await pipelineProject(
    { T1: { verify } },
    { reviewer },
    { files: { '.gitignore': '.claude\n' }, config: SANDBOX },
  );
  expect([(await p.runPlan()).code, found]).toEqual([0, false]);
});

test('the placeholders of a sandbox that was killed are not committed', async () => {
  const agent = async (call) => {
    await call.shell('touch .bashrc .mcp.json .keep && chmod 444 .bashrc .mcp.json');
    return 'Done.';
  };
  const p = await makeProject({ agent, config: SANDBOX });
  await p.muster(...TASK);
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('.keep');
  expect(p.report('summary.md')).not.toContain('out of scope');
});

test.each([
  ['a local database', (port) => connectTo(port), (port) => `sandbox.hosts: ["localhost:${port}"]`],
  [
    'a folder',
    () =>
      `node -e "fs.mkdirSync(os.homedir() + '/.tool', { recursive: true }); fs.writeFileSync(os.homedir() + '/.tool/a', '')"`,
    () => 'sandbox.writable: ["~/.tool"]',
  ],
  [
    'a Unix socket',
    () => `node -e "net.createServer().listen('s.sock', function () { this.close(); })"`,
    () => 'sandbox.sockets: true',
  ],
  ['a key', () => 'test -s ~/.aws/config', () => 'sandbox.outside: ["test -s ~/.aws/config"]'],
])('a base that is red only for want of %s says so, and the answer saves the setting', async (_, check, setting) => {
  const { port } = await listening();
  const p = await pipelineProject({ T1: {} }, {}, { config: { ...SANDBOX, check: check(port) } });
  plant(p.env.HOME, { '.aws/config': 'x' });
  const { code, json } = await p.runPlan();
  expect([code, json.questions]).toMatchObject([
    3,
    [
      {
        kind: 'red-base',
        text: expect.stringContaining(`red only inside the sandbox, and passes with ${setting(port)}.`),
      },
    ],
  ]);
  await p.muster('answer', json.id, 'Q1', 'mend');
  expect((await p.muster('resume', '--json')).json.result).toBe('1 of 1 task done; the check is green');
  expect(p.read('.formation/config.yaml')).toMatch(
    new RegExp(`sandbox:\\s+${/sandbox\.(\w+)/.exec(setting(port))?.[1]}:`),
  );
});

test('a base that is red anywhere is not blamed on the sandbox', async () => {
  const p = await pipelineProject(
    { T1: {} },
    {},
    { config: { ...SANDBOX, check: 'echo connection to localhost:1 refused; false' } },
  );
  const [question] = (await p.runPlan()).json.questions;
  expect([question.text, question.choices.length]).toEqual([expect.stringContaining('already red before any work'), 2]);
});

test('a set-up that fails only in the sandbox names the setting before any agent is paid', async () => {
  const { port } = await listening();
  const config = { ...SANDBOX, worktrees: { setup: `curl -fsS --noproxy '' http://localhost:${port}/` } };
  const p = await makeProject({ agent: () => 'Done.', config });
  const { code, json } = await p.muster(...TASK);
  expect([code, p.calls.length]).toEqual([1, 0]);
  expect(json.reason).toContain(`fails only inside the sandbox, and passes with sandbox.hosts: ["localhost:${port}"]`);
  p.write({ '.formation/config.yaml': JSON.stringify({ ...config, sandbox: { hosts: [`localhost:${port}`] } }) });
  expect((await p.muster('resume', '--reload-settings')).code).toBe(0);
});

test.runIf(process.platform === 'linux').each([
  ['is not installed', undefined, 'bwrap cannot be found', 'apt install bubblewrap'],
  [
    'cannot start',
    '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n',
    'No permissions',
    'user namespaces',
  ],
])(
  'where bubblewrap %s, agents ask instead, which is said once, and doctor says how to get it',
  async (_, bwrap, cause, advice) => {
    const allowed: boolean[] = [];
    const agent = async (call) => {
      allowed.push((await call.shell('touch ~/made')).allowed);
      await call.write('a.txt', 'a');
      return 'Done.';
    };
    const p = await makeProject({ agent, config: SANDBOX });
    const bin = join(p.dir, 'bin');
    mkdirSync(bin);
    const usual = dirname(which.sync('git'));
    for (const name of readdirSync(usual).filter((each) => each !== 'bwrap'))
      symlinkSync(join(usual, name), join(bin, name));
    if (bwrap) plant(bin, { bwrap });
    p.env.PATH = bin;

    const { code, stderr } = await p.muster(...TASK);
    expect([code, allowed, stderr.match(/No sandbox works here/g)?.length]).toEqual([0, [false], 1]);
    expect(p.report('summary.md')).toMatch(new RegExp(`tests ran unconfined: .*${cause}`));
    expect(p.calls[0].args.join(' ')).not.toContain('"sandbox"');
    const { checks } = (await p.muster('doctor', '--json')).json;
    expect(checks.find(({ name }) => name === 'Sandbox')).toMatchObject({
      detail: expect.stringContaining(cause),
      advice: expect.stringContaining(advice),
    });
  },
);

test('what Claude Code’s own settings let past the sandbox is said when a run starts', async () => {
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'node', args: ['stop.js'] }] }] };
  const p = await makeProject({
    agent: () => 'Done.',
    config: SANDBOX,
    files: { '.claude/settings.json': JSON.stringify({ hooks }) },
  });
  plant(p.env.HOME, {
    '.claude/settings.json': JSON.stringify({ sandbox: { filesystem: { allowWrite: ['~/work'] } } }),
  });
  expect((await p.muster(...TASK)).stderr).toMatch(/also opens these.*~\/work.*run outside the sandbox: "node"/s);
});

test('an ACP agent is confined whole, though it asks about nothing', async () => {
  const said: string[] = [];
  const stranger = await listening();
  const command = `echo one > made.txt; touch "$OUTSIDE/planted"; cat "$OUTSIDE/.ssh/id"; ${connectTo(stranger.port)}`;
  const last = ({ results }) => {
    said.push(...results);
    return { text: 'Done.' };
  };
  const { definition } = await opencodeWith([{ when: 'Do it', steps: [opencode.bash(command), last] }], {
    edit: 'allow',
    bash: 'allow',
  });
  const p = await makeProject({
    config: { ...SANDBOX, agents: { opencode: definition }, agent: { roles: { agent: 'opencode' } } },
  });
  p.env.OUTSIDE = p.env.HOME;
  plant(p.env.HOME, { '.ssh/id': 'SSH-SECRET' });
  expect((await p.muster(...TASK)).json).toMatchObject({ status: 'done' });
  expect([p.shown('made.txt'), inHome(p, 'planted'), stranger.requests]).toEqual(['one', [], []]);
  expect(said.join()).toMatch(/Read-only file system.*No such file.*ECONNREFUSED/s);
});
