// Runs `npm ci` in each folder given whose packages are not the ones that its package.json names. It imports no package.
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
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', {
    cwd: dir,
    stdio: 'inherit',
    shell: true,
  });
  if (status !== 0) process.exit(status ?? 1);
}
