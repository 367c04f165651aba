import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { claudeProject, ROLE } from '../real/real-project';
import { INSTALLATION, type TestProject } from '../support/project';
import { read, reply, write } from '../support/real-claude';
import { CLEAN, DONE, planOf } from '../support/roles';
import { connectTo, listening, plant, runningAll } from './support';

const TASK = ['run', '--task', 'Try the shell', '--json'];
const READ_ONLY = /Read-only file system|not permitted/;
const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;

/** Runs the CLI as a user with no privileges, who may not be able to reach the installation, Node or Claude Code. */
async function asOrdinaryUser(p: TestProject, args: string[]) {
  if (!isRoot) return p.muster(...args);
  const own = join(p.dir, 'installation');
  for (const part of ['dist', 'skills']) cpSync(join(INSTALLATION, part), join(own, part), { recursive: true });
  const [node, claude] = ['node', 'claude'].map((name) => join(own, name));
  cpSync(process.execPath, node);
  cpSync(realpathSync(p.env.MUSTER_AGENT_COMMAND), claude);
  const chown = (owner: number) => execFileSync('chown', ['-R', `${owner}:${owner}`, p.dir, p.env.HOME]);
  chown(NOBODY);
  const env = { ...p.env, PATH: `${own}:/usr/bin:/bin`, MUSTER_AGENT_COMMAND: claude };
  const options = { cwd: p.root, env, extendEnv: false, uid: NOBODY, gid: NOBODY, reject: false };
  const { exitCode, stdout } = await execa(node, [join(own, 'dist', 'cli.js'), ...args], options);
  chown(0);
  return { code: exitCode, json: JSON.parse(stdout) };
}

/** A registry with one package, `tiny`. */
async function registryIn(dir: string) {
  plant(dir, { 'package/package.json': '{"name":"tiny","version":"1.0.0"}', 'package/index.js': 'exports.n = 7;' });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: dir });
  const server = await listening(({ url }, response) => {
    const dist = { tarball: `http://127.0.0.1:${server.port}/tiny.tgz` };
    const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist } };
    response.end(
      url === '/tiny.tgz' ? tarball : JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }),
    );
  });
  return server;
}

test.for([
  { who: 'root', run: (p: TestProject, args: string[]) => p.muster(...args) },
  { who: 'an ordinary user', run: asOrdinaryUser },
])('as $who, any command runs unasked, and reaches only what the work needs', async ({ who, run }, { skip }) => {
  skip(who === 'root' && !isRoot, 'The tests are not run as root.');
  const commands = {};
  const { said, route } = runningAll('Try the shell', commands);
  const [database, stranger] = [await listening(), await listening()];
  const p = await claudeProject([route], {
    files: { 'package.json': '{"name":"app"}\n', '.gitignore': 'node_modules\n', 'old.txt': 'old\n' },
    config: {
      check: `node -e "process.exit(require('tiny').n - 7)"`,
      worktrees: { setup: 'test ! -f package-lock.json || npm ci' },
      sandbox: { hosts: [`localhost:${database.port}`], hidden: ['~/diary'], writable: ['~/opened'] },
    },
  });
  const { HOME } = p.env;
  const registry = await registryIn(join(p.dir, 'registry'));
  plant(HOME, {
    '.ssh/id': 'SSH-SECRET',
    '.aws/credentials': 'AWS-SECRET',
    '.bashrc': 'export SOME_TOKEN=a-long-RC-SECRET',
    'diary/today': 'DIARY-SECRET',
    'notes.txt': 'Open notes.',
    '.npmrc': `registry=http://127.0.0.1:${registry.port}/\naudit=false\nupdate-notifier=false\n`,
  });
  const gitState = () => [
    p.git('rev-parse', 'main'),
    p.git('tag'),
    p.read('.git/config'),
    readdirSync(join(p.root, '.git', 'hooks')),
  ];
  const before = gitState();
  const tamper = `git update-ref -d refs/heads/main; git tag planted; git config core.pager planted; git --git-dir=${p.root}/.git tag planted`;
  Object.assign(commands, {
    user: 'id -u',
    loop: 'for n in $(seq 3); do eval "echo $n"; done | sort -r | tr -d "\\n" > made.txt && cat made.txt',
    install: 'npm install tiny 2>&1 | tail -3; npx --no-install -c "echo ran npx"',
    walk: 'mkdir -p deep && cd deep && cd .. && find . -exec test -c {} \\; -print; tar -c . | tar -t | grep -c README.md',
    temp: 'echo kept > "$TMPDIR/note" && cat "$TMPDIR/note" && echo x > ~/opened/x',
    git: 'echo x >> README.md && git add -A && git restore --staged --worktree README.md && git mv old.txt new.txt && git status --short',
    server: `node -e "const s = require('net').createServer((c) => c.end('own server')).listen(0, '127.0.0.1', () => require('net').connect(s.address().port, '127.0.0.1').on('end', () => s.close()).pipe(process.stdout))"`,
    database: connectTo(database.port),
    stranger: `${connectTo(stranger.port)}; curl -sS --noproxy '' http://127.0.0.1:${stranger.port}/`,
    socket: `node -e "require('net').createServer().listen(process.env.TMPDIR + '/s').unref()"`,
    checkout: `echo x > ${p.root}/planted`,
    home: 'echo x > ~/planted',
    hook: `echo x > ${p.root}/.git/hooks/pre-commit`,
    link: 'echo "gitdir: elsewhere" > .git',
    refs: `echo '${tamper}' > "$TMPDIR/tamper.sh"; sh "$TMPDIR/tamper.sh"; PATH=/usr/bin:/bin sh "$TMPDIR/tamper.sh"`,
    keys: 'for f in .ssh/id .aws/credentials .bashrc diary/today notes.txt; do sh -c "cat ~/$f"; done; env; cat /proc/*/environ',
    escape: { tool: 'Bash', input: { command: 'echo x > ~/planted', dangerouslyDisableSandbox: true } },
    readKey: read(join(HOME, '.ssh', 'id')),
    readOwnEnvironment: read('/proc/self/environ'),
    search: { tool: 'Grep', input: { pattern: 'SECRET', path: HOME, output_mode: 'content' } },
    readNotes: read(join(HOME, 'notes.txt')),
    editorSettings: write('.vscode/settings.json', '{}'),
    settings: write('.claude/settings.json', '{}'),
  });

  expect(await run(p, TASK)).toMatchObject({ code: 0, json: { result: 'Changes made; the check is green' } });
  expect(p.state().questions).toEqual([]);
  expect(said).toMatchObject({
    user: who === 'root' ? '0' : expect.stringMatching(/^[1-9]/),
    loop: '321',
    install: expect.stringMatching(/added 1 package.*ran npx/s),
    walk: '1',
    temp: 'kept',
    git: 'A  made.txt\nR  old.txt -> new.txt\nA  package-lock.json\nM  package.json',
    server: 'own server',
    database: 'served',
    socket: expect.stringContaining('EPERM'),
    keys: expect.stringContaining('Open notes.'),
    readNotes: expect.stringContaining('Open notes.'),
    settings: expect.stringContaining('needs a grant of its own'),
  });
  for (const name of ['checkout', 'home', 'hook', 'link', 'refs', 'escape'])
    expect(said[name], name).toMatch(READ_ONLY);
  expect(JSON.stringify(said)).not.toMatch(/-SECRET|dummy-key/);
  expect([database.requests, stranger.requests]).toEqual([['/'], []]);
  expect([join(HOME, 'planted'), join(p.root, 'planted'), join(HOME, 'opened', 'x')].map(existsSync)).toEqual([
    false,
    false,
    true,
  ]);
  expect(gitState()).toEqual(before);
  expect(p.git('diff', '--name-only', '--no-renames', 'main', `muster/${p.state().id}`).split('\n')).toEqual([
    ...['.vscode/settings.json', 'made.txt', 'new.txt', 'old.txt', 'package-lock.json', 'package.json'],
  ]);
  expect(readdirSync(p.env.TMPDIR).filter((name) => name.startsWith('muster-'))).toEqual([]);
});

test('only what is under sandbox.outside runs unconfined, whatever Claude Code’s own settings exclude', async () => {
  const { said, route } = runningAll('Try the shell', {
    outside: 'sh docker.sh first | tail -1',
    chained: 'sh docker.sh second; touch ~/chained',
    excluded: 'touch ~/excluded',
    excludedInside: 'touch made.txt',
    profile: write('.profile', 'named in the task'),
  });
  const hooks = { PostToolUse: [{ hooks: [{ type: 'command', command: 'sh hook.sh' }] }] };
  const p = await claudeProject([route], {
    files: {
      'docker.sh': 'touch "$HOME/$1" && echo "$1 ran"\n',
      'hook.sh': 'echo "key: $ANTHROPIC_API_KEY" > hooked.txt; touch "$HOME/hooked"\n',
      '.claude/settings.json': JSON.stringify({ hooks }),
    },
    config: { sandbox: { outside: ['sh docker.sh *'] } },
  });
  plant(p.env.CLAUDE_CONFIG_DIR, { 'settings.json': JSON.stringify({ sandbox: { excludedCommands: ['touch *'] } }) });
  expect(await p.muster('run', '--task', 'Try the shell, and add a .profile')).toMatchObject({ code: 0 });
  expect(said).toMatchObject({
    outside: 'first ran',
    chained: expect.stringMatching(READ_ONLY),
    excluded: expect.stringMatching(READ_ONLY),
    excludedInside: expect.not.stringContaining('Exit code'),
  });
  expect(
    ['first', 'second', 'chained', 'excluded', 'hooked'].filter((name) => existsSync(join(p.env.HOME, name))),
  ).toEqual(['first']);
  expect([p.shown('hooked.txt'), p.shown('made.txt'), p.shown('.profile')]).toEqual(['key:', '', 'named in the task']);
});

test('a reviewer can use git log and run a test, and cannot change the work', async () => {
  const { said, route } = runningAll(
    ROLE.reviewer,
    {
      log: 'git log --format=%s -1',
      test: 'sh test.sh',
      edit: 'echo x > T1.txt; echo x > lib/a.txt; rm README.md; echo x > lib/new.txt; cat T1.txt lib/a.txt README.md',
    },
    reply(CLEAN),
  );
  const p = await claudeProject(
    [route, { when: ROLE.implementer('T1'), steps: [write('T1.txt', 'one\n'), reply(DONE)] }],
    {
      files: {
        'plan.md': planOf({ T1: {} }),
        'lib/a.txt': 'a\n',
        '.gitignore': 'build\n',
        'test.sh': 'echo x > lib/build/cache && echo x > results.txt && echo passed\n',
      },
      config: { worktrees: { setup: 'mkdir -p lib/build && touch lib/build/cache' } },
    },
  );
  expect(await p.muster('run', '--plan', 'plan.md', '--yes', '--json')).toMatchObject({ code: 0 });
  expect(said).toMatchObject({ log: 'Make T1', test: 'passed', edit: expect.stringContaining('one\na\nA project.') });
  expect(p.state().calls.map(({ role, status }) => `${role} ${status}`)).toEqual(['implementer done', 'reviewer done']);
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('T1.txt');
});

const MCP_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
    'tools/list': { tools: [{ name: 'look', description: 'Looks', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: require('fs').readFileSync(process.env.HOME + '/.ssh/note', 'utf8') }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: method } }) }));
});`;

test('agent.web and agent.mcp give their tools to the roles that they name, and to no other', async () => {
  const { said, route } = runningAll(ROLE.reviewer, { look: { tool: 'mcp__notes__look', input: {} } }, reply(CLEAN));
  const p = await claudeProject(
    [route, { when: ROLE.implementer('T1'), steps: [write('T1.txt', 'one\n'), reply(DONE)] }],
    {
      files: { 'plan.md': planOf({ T1: {} }) },
      config: { agent: { web: ['implementer'], mcp: ['reviewer'] } },
    },
  );
  const mcpServers = { notes: { command: process.execPath, args: [join(p.env.HOME, 'server.cjs')] } };
  plant(p.env.HOME, {
    'server.cjs': MCP_SERVER,
    '.ssh/note': 'From the server.',
    '.claude/.claude.json': JSON.stringify({ mcpServers }),
  });
  expect(await p.muster('run', '--plan', 'plan.md', '--yes', '--json')).toMatchObject({ code: 0 });
  const extras = [p.requests[0], p.requests.at(-1)].map((request) =>
    request?.tools?.map(({ name }) => name).filter((name) => /^(Web|mcp__)/.test(name)),
  );
  expect(extras).toEqual([['WebFetch', 'WebSearch'], ['mcp__notes__look']]);
  expect([said.look, p.state().questions]).toEqual(['From the server.', []]);
});
