// Finds the GitHub CLI that the tests drive. Run as a script, it installs one if there is none.
import { existsSync } from 'node:fs';
import which from 'which';
import { condaProgram, installFromConda } from './conda.mjs';
import { installFromDebian } from './debian.mjs';

const GH_VERSION = '2.102.0';

export function findGh() {
  return process.env.GH ?? [condaProgram('gh', GH_VERSION)].find(existsSync) ?? which.sync('gh', { nothrow: true });
}

if (process.argv[1] === import.meta.filename) {
  if (!findGh()) installFromConda('gh', GH_VERSION);
  if (!findGh()) installFromDebian('gh');
}
