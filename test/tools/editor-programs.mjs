// Finds or installs the two programs that the editor tests drive.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import { condaProgram, installFromConda } from './conda.mjs';
import { installFromDebian } from './debian.mjs';

const CODE_SERVER_VERSION = '4.114.0';

const onPath = (name) => which.sync(name, { nothrow: true }) ?? undefined;

function namedBy(variable) {
  const file = process.env[variable];
  if (file && !existsSync(file)) throw new Error(`${variable} is set to ${file}, which does not exist.`);
  return file ? resolve(file) : undefined;
}

export function findCodeServer() {
  return namedBy('CODE_SERVER') ?? [condaProgram('code-server', CODE_SERVER_VERSION)].find(existsSync);
}

export function findChromium() {
  return namedBy('CHROMIUM') ?? ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
}

/** Installs what is missing where that is possible, and says what is still missing and how to get it. */
export function installEditorPrograms() {
  if (!findCodeServer()) installFromConda('code-server', CODE_SERVER_VERSION);
  if (!findCodeServer()) return 'code-server is missing: install micromamba, or set CODE_SERVER to its launcher.';
  if (!findChromium()) installFromDebian('chromium');
  return findChromium() ? undefined : 'Chromium is missing: install it, or set CHROMIUM to it.';
}
