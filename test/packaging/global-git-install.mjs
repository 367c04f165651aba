// It imports no package, since it runs before any is installed.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Makes `npm install --global GIT_URL` work. To build a git dependency npm runs `npm install` in a temporary clone, and
 * passes `--global` on to it. That installs none of the clone's packages, and instead links the clone itself into the
 * global folder, where the link is left dangling once the clone is removed.
 */
export function mendGlobalGitInstall() {
  const { npm_config_global: global, npm_config_global_prefix: prefix, npm_package_name: name } = process.env;
  const isTemporaryClone = process.env._PACOTE_NO_PREPARE_ !== undefined;
  if (global !== 'true' || !isTemporaryClone) return;

  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: 'inherit',
  });
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (existsSync(place) && realpathSync(place) === realpathSync('.')) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
