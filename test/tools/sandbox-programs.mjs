// The sandbox needs these on Linux. Without them its tests fail.
import { installFromDebian } from './debian.mjs';

if (process.platform === 'linux') {
  installFromDebian('bwrap', 'bubblewrap');
  installFromDebian('socat');
}
