// Installs the packages of each folder given, unless they are there in the versions named. It imports no package itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function manifestIn(dir) {
  const file = join(dir, 'package.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

for (const dir of process.argv.slice(2)) {
  const { dependencies, devDependencies } = manifestIn(dir);
  const installed = Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) => manifestIn(join(dir, 'node_modules', name))?.version === version,
  );
  if (installed) continue;
  // It keeps to the lockfile as `npm ci` does, but does not refuse one that lacks another platform's optional binaries.
  const install = 'npm install --no-save --include=dev --no-audit --no-fund';
  const { status } = spawnSync(install, { cwd: dir, stdio: 'inherit', shell: true });
  if (status !== 0) process.exit(status ?? 1);
}
