// Starts a real VS Code (code-server) and a headless Chromium on a fresh profile, with no way to the internet.
import { execFile, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { findChromium, findCodeServer } from '../../tools/editor-programs.mjs';
import { until } from './until.mjs';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

const SETTINGS = {
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'workbench.enableExperiments': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'remote.autoForwardPorts': false,
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.colorTheme': 'Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'chat.disableAIFeatures': true,
  'git.openRepositoryInParentFolders': 'never',
  'security.workspace.trust.startupPrompt': 'never',
};

const CHROMIUM_ARGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--disable-gpu',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

const run = promisify(execFile);

/** Packages what is in `dist` now. */
export async function packageExtension(file) {
  await run('npm', ['run', 'vsix', '--', '--out', file], { cwd: ROOT });
}

/**
 * The page is still blank. The extension host sees `env`, a temporary HOME and PATH, and nothing else of this process's
 * environment, so no agent login on the machine can be used.
 */
export async function launch({ install, settings, env, trust = false, viewport = { width: 1400, height: 900 } }) {
  const codeServer = findCodeServer();
  const executablePath = findChromium();
  if (!codeServer || !executablePath) {
    throw new Error('code-server or Chromium is missing. "npm test" installs them; or set CODE_SERVER and CHROMIUM.');
  }
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-vscode-')));
  const userData = join(dir, 'data');
  const home = join(dir, 'home');
  for (const folder of [join(userData, 'User'), join(userData, 'Machine'), home])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(userData, 'User', 'settings.json'), JSON.stringify({ ...SETTINGS, ...settings }));
  // code-server notices a change to the machine's settings, but not to the user's.
  const changed = {};
  const configure = (change) =>
    writeFileSync(join(userData, 'Machine', 'settings.json'), JSON.stringify(Object.assign(changed, change)));
  configure({});
  writeFileSync(join(dir, 'config.yaml'), 'auth: none\n');
  const profile = [
    ...['--config', join(dir, 'config.yaml')],
    ...['--user-data-dir', userData],
    ...['--extensions-dir', join(dir, 'extensions')],
    ...['--disable-telemetry', '--disable-update-check'],
  ];
  const serverEnv = {
    HOME: home,
    LANG: 'C.UTF-8',
    ...env,
    // The launcher takes `node` from PATH, and on any but its own no extension ever activates.
    PATH: [dirname(codeServer), env?.PATH ?? process.env.PATH].join(delimiter),
    EXTENSIONS_GALLERY: '{}',
  };

  let server;
  let browser;
  let log = '';
  const signalServer = (signal) => {
    try {
      if (server) process.kill(-server.pid, signal);
    } catch {
      // It has gone already.
    }
  };
  const cleanUp = () => {
    signalServer('SIGKILL');
    server = undefined;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', cleanUp);
  const stop = async () => {
    await browser?.close();
    signalServer('SIGTERM');
    await sleep(300);
    process.off('exit', cleanUp);
    cleanUp();
  };

  try {
    if (install) {
      const vsix = join(dir, 'muster.vsix');
      await packageExtension(vsix);
      await run(codeServer, [...profile, '--install-extension', vsix], { env: serverEnv });
    }
    const flags = ['--bind-addr', '127.0.0.1:0', '--disable-proxy', ...(trust ? [] : ['--disable-workspace-trust'])];
    server = spawn(codeServer, [...profile, ...flags], {
      env: serverEnv,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (chunk) => {
        log += chunk;
      });
    }
    browser = await chromium.launch({ executablePath, args: CHROMIUM_ARGS });
    const origin = await until(() => {
      if (server.exitCode !== null) throw new Error(`code-server exited:\n${log}`);
      return log.match(/listening on (http:\/\/127\.0\.0\.1:\d+)\//)?.[1];
    }, 'code-server to listen');

    const blocked = [];
    const context = await browser.newContext({ viewport, serviceWorkers: 'allow' });
    context.setDefaultTimeout(60_000);
    await context.route(
      (url) => /^https?:$/.test(url.protocol) && url.hostname !== '127.0.0.1',
      (route) => {
        blocked.push(route.request().url());
        return route.abort();
      },
    );
    return { page: await context.newPage(), origin, userData, home, blocked, configure, serverLog: () => log, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
