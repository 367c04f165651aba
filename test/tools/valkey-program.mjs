// Finds the Valkey server that the workers' tests start. Run as a script, it installs what those tests need.
import { existsSync } from 'node:fs';
import which from 'which';
import { condaProgram, installFromConda } from './conda.mjs';
import { installFromDebian } from './debian.mjs';

const [NAME, VERSION] = ['valkey-server', '9.1.0'];

const find = () => [condaProgram(NAME, VERSION)].find(existsSync) ?? which.sync(NAME, { nothrow: true });

/** Returns the server's program, and installs it if there is none. */
export function valkeyProgram() {
  if (!find()) installFromConda(NAME, VERSION);
  const found = find();
  if (!found) throw new Error(`This needs ${NAME} on PATH, or micromamba to install it.`);
  return found;
}

if (process.argv[1] === import.meta.filename) {
  valkeyProgram();
  installFromDebian('ip', 'iproute2');
  installFromDebian('openssl');
}
