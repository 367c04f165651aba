import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { digest } from '../digest';
import { namesIn } from '../files';

/** The prefix is short, because the path of a socket may have only about a hundred characters. */
function tempPrefix(mark: string): string {
  return join(tmpdir(), `muster-${digest(mark, 6)}-`);
}

export function makeSandboxTemp(mark: string): string {
  return mkdtempSync(tempPrefix(mark));
}

/** Removes the temp folders of a run's sandbox. Call this only after its processes have ended. */
export function clearSandboxTemp(mark: string): void {
  const prefix = tempPrefix(mark);
  for (const name of namesIn(dirname(prefix)).filter((each) => each.startsWith(basename(prefix)))) {
    try {
      rmSync(join(dirname(prefix), name), { recursive: true, force: true });
    } catch {
      // A tool may have left a folder read-only. The system clears its temp folder in time.
    }
  }
}
