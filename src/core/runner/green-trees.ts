import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../digest';
import { namesIn, textOf } from '../files';
import type { CheckResult } from '../journal/events';
import type { Project } from '../project';
import { isSlow } from '../workflows/stages/integration';

/** What a test needs beside its files, such as a database, can change with no sign. */
const LONGEST_KEPT_MS = 24 * 60 * 60_000;

/**
 * Remembers across runs on which trees the project's check was green, so that a run which starts where the last one
 * ended need not check its base. Work that is to be merged or landed is always checked by its own run.
 */
export class GreenTrees {
  private readonly dir: string;

  /** `conditions` is a digest of the set-up and the sandbox that the check runs in. */
  constructor(
    project: Project,
    private readonly conditions: () => string,
  ) {
    this.dir = join(project.gitDir, 'muster', 'green');
  }

  get isEmpty(): boolean {
    return namesIn(this.dir).length === 0;
  }

  /** Returns how many milliseconds the command took when it was green on this tree, if it was. */
  timeOf(tree: string, command: string): number | undefined {
    const file = this.fileOf(tree, command);
    return isFresh(file) ? Number(textOf(file)) || undefined : undefined;
  }

  /** A result that is not surely green takes back what was remembered. */
  note(tree: string, result: CheckResult): void {
    const file = this.fileOf(tree, result.command);
    try {
      mkdirSync(this.dir, { recursive: true });
      for (const old of namesIn(this.dir).map((name) => join(this.dir, name))) {
        if (old === file || !isFresh(old)) rmSync(old, { force: true });
      }
      if (result.green && !result.flaky && isSlow(result)) writeFileSync(file, String(result.ms));
    } catch {
      // The next run then checks its base itself.
    }
  }

  private fileOf(tree: string, command: string): string {
    return join(this.dir, digest(JSON.stringify([tree, command, this.conditions()]), 32));
  }
}

function isFresh(file: string): boolean {
  return Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < LONGEST_KEPT_MS;
}
