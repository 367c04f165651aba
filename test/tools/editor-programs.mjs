// Finds or installs the two programs that the editor tests drive.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';
import { installFromDebian } from './debian.mjs';

const CODE_SERVER_VERSION = '4.114.0';

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'muster-tests');
const prefix = join(cache, `code-server-${CODE_SERVER_VERSION}`);

const onPath = (name) => which.sync(name, { nothrow: true }) ?? undefined;
const succeeds = (command, ...args) => spawnSync(command, args, { stdio: 'inherit' }).status === 0;

function namedBy(variable) {
  const file = process.env[variable];
  if (file && !existsSync(file)) throw new Error(`${variable} is set to ${file}, which does not exist.`);
  return file ? resolve(file) : undefined;
}

export function findCodeServer() {
  return namedBy('CODE_SERVER') ?? [join(prefix, 'bin', 'code-server')].find(existsSync);
}

export function findChromium() {
  return namedBy('CHROMIUM') ?? ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
}

function installCodeServer() {
  if (process.platform === 'win32' || !onPath('micromamba')) return;
  succeeds('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `code-server=${CODE_SERVER_VERSION}`);
}

/** Installs what is missing where that is possible, and says what is still missing and how to get it. */
export function installEditorPrograms() {
  if (!findCodeServer()) installCodeServer();
  if (!findCodeServer()) return 'code-server is missing: install micromamba, or set CODE_SERVER to its launcher.';
  if (!findChromium()) installFromDebian('chromium');
  return findChromium() ? undefined : 'Chromium is missing: install it, or set CHROMIUM to it.';
}
