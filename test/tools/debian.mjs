import { spawnSync } from 'node:child_process';
import which from 'which';

const succeeds = (...args) => spawnSync('apt-get', args, { stdio: 'inherit' }).status === 0;

/** Installs a program that is missing, where that is possible. */
export function installFromDebian(name, debianPackage = name) {
  if (which.sync(name, { nothrow: true }) || process.getuid?.() !== 0 || !which.sync('apt-get', { nothrow: true }))
    return;
  if (succeeds('update', '-qq')) succeeds('install', '-y', '-qq', debianPackage);
}
