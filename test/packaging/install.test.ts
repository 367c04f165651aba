import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const INSTALL_MS = 600_000;
const QUIETLY = ['--no-audit', '--no-fund', '--prefer-offline'];

function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster install ')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** A repository of the checkout as it stands, with nothing built or installed. */
async function repositoryOfCheckout(dir: string) {
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT,
  });
  const files = stdout.split('\0').filter((file) => file && existsSync(join(CHECKOUT, file)));
  for (const file of files) cpSync(join(CHECKOUT, file), join(dir, file));
  const env = { GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args: string[]) => execa('git', args, { cwd: dir, env });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Muster');
  return dir;
}

/** In an empty HOME, where git is told not to guess an identity either. */
async function expectDemoToRun(muster: string, dir: string) {
  const home = join(dir, 'home');
  mkdirSync(home);
  const noIdentity = {
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'user.useConfigOnly',
    GIT_CONFIG_VALUE_0: 'true',
  };
  const env = { PATH: process.env.PATH, HOME: home, MUSTER_DEMO_PACE: '0', ...noIdentity };
  const { stdout } = await execa(muster, ['demo', '--json'], { cwd: home, env, extendEnv: false });
  expect(JSON.parse(stdout).runs).toMatchObject([
    { skill: 'council', status: 'done' },
    { skill: 'ship', status: 'done' },
  ]);
}

test('installed from its tarball, with no dependency, it runs the demo', { timeout: INSTALL_MS }, async () => {
  const dir = scratch();
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', dir], { cwd: CHECKOUT });
  const [tarball] = readdirSync(dir);
  const prefix = join(dir, 'prefix');
  await execa('npm', ['install', '--global', '--prefix', prefix, ...QUIETLY, `./${tarball}`], { cwd: dir });

  expect(existsSync(join(prefix, 'lib', 'node_modules', 'muster', 'node_modules'))).toBe(false);
  await expectDemoToRun(join(prefix, 'bin', 'muster'), dir);
});

// This installs every development dependency again, so only `npm run test:install` runs it.
const slowTest = test.runIf(import.meta.env.MODE === 'install');

slowTest('installed globally from a git URL, it builds itself and runs the demo', { timeout: INSTALL_MS }, async () => {
  const dir = scratch();
  const url = `git+${pathToFileURL(await repositoryOfCheckout(join(dir, 'source')))}`;
  const prefix = join(dir, 'prefix');
  await execa('npm', ['install', '--global', '--prefix', prefix, ...QUIETLY, url], { cwd: dir });

  await expectDemoToRun(join(prefix, 'bin', 'muster'), dir);
});
