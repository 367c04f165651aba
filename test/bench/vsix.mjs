import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PROJECT } from './sandbox.mjs';

export function vsixRows() {
  const dir = mkdtempSync(join(tmpdir(), 'muster-bench-'));
  try {
    const file = join(dir, 'muster.vsix');
    execFileSync('npm', ['run', 'vsix', '--', '--out', file], { cwd: PROJECT, stdio: 'pipe' });
    const megabytes = statSync(file).size / 1e6;
    return [{ work: 'The `.vsix`', measured: `${megabytes.toFixed(2)} MB`, target: 'under 3 MB', met: megabytes < 3 }];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
