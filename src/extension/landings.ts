import { statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../core/files';
import { checkoutGit } from '../core/git/checkout';
import { missingParts, withMissing } from '../core/git/landed';
import { ownParts } from '../core/journal/parts';
import type { OwnPart, RunState } from '../core/journal/state';
import { type Project, privateGitDir } from '../core/project';

/** Remembers what git last said of each run's landing, and asks again when a run or its target has changed. */
export class Landings {
  private readonly known = new Map<string, { work: string; target: string; missing: OwnPart[] }>();
  private isReading = false;

  constructor(private readonly project: Project) {}

  /** Until git has been asked about the run as it is now, the journal's word stands. */
  correct(run: RunState): RunState {
    const known = this.known.get(run.id);
    return known?.work === workOf(run) ? withMissing(run, known.missing) : run;
  }

  /** Returns the ids of the runs about which git now says something else. */
  async read(runs: RunState[]): Promise<string[]> {
    if (this.isReading) return [];
    const stamps = new Map<string, string>();
    const due = runs.flatMap((run) => {
      const place = `${run.spec.root}\n${run.spec.target}\n${run.spec.snapshot !== undefined}`;
      const target = stamps.get(place) ?? this.stampOf(run);
      stamps.set(place, target);
      const [work, known] = [workOf(run), this.known.get(run.id)];
      return known?.work === work && known.target === target ? [] : [{ run, work, target, known }];
    });
    this.isReading = true;
    try {
      const git = checkoutGit(this.project.root, process.env);
      const all = await missingParts(
        git,
        due.map(({ run }) => [run, ownParts(run)]),
      );
      return due.flatMap(({ run, work, target, known }, at) => {
        const missing = all[at] ?? [];
        this.known.set(run.id, { work, target, missing });
        const before = known?.work === work ? known.missing : ownParts(run).filter(({ form }) => !form);
        return JSON.stringify(before) === JSON.stringify(missing) ? [] : [run.id];
      });
    } finally {
      this.isReading = false;
    }
  }

  /** Git writes one of these files whenever the target moves, or a command undoes edits in the checkout. */
  private stampOf({ spec }: RunState): string {
    const refs = ['packed-refs', 'reftable/tables.list', `refs/heads/${spec.target ?? ''}`];
    const files = refs.map((name) => join(this.project.gitDir, name));
    if (spec.snapshot) files.push(join(privateGitDir(spec.root) ?? this.project.gitDir, 'index'));
    return files
      .map((file) => unlessMissing(() => statSync(file)))
      .map((entry) => `${entry?.ino} ${entry?.mtimeMs}`)
      .join();
  }
}

function workOf({ head, own, landed, spec, queue }: RunState): string {
  return [head, own.base, own.parts.at(-1)?.as?.head, landed?.form, spec.target, queue.at(-1)?.status].join();
}
