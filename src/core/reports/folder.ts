import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, textOf } from '../files';
import type { Ending, Fact, RunEvent } from '../journal/events';
import { reportsDir, runPaths } from '../journal/paths';
import type { RunState } from '../journal/state';
import type { Project } from '../project';
import { redact } from '../secrets';
import { ledgerOf } from './ledger';
import { makeOwnFolder } from './own-folder';
import { summaryOf } from './summary';

const LEDGER_DELAY_MS = 300;

/** Writes the files that people read. They can all be made again, so failing to write one never fails the run. */
export class ReportFolder {
  private readonly dir: string;
  private ledgerTimer?: NodeJS.Timeout;

  constructor(
    private readonly project: Project,
    private readonly state: RunState,
    private readonly secrets: string[],
  ) {
    this.dir = reportsDir(project, state);
  }

  fileOf(name: string): string {
    return join(this.dir, name);
  }

  read(name: string): string | undefined {
    return textOf(this.fileOf(name));
  }

  /** A file is whole or missing. Half a plan, or an older one, would be taken for a person's edit. */
  write(name: string, content: string | Buffer): void {
    const file = this.fileOf(name);
    // The plan's file must stay as the journal has it, since any difference counts as a person's edit.
    const text = name === 'plan.md' || typeof content !== 'string' ? content : redact(content, this.secrets);
    try {
      if (!existsSync(this.dir)) makeOwnFolder(this.project.root, this.dir);
      writeFileSync(`${file}.draft`, name.endsWith('.md') && name !== 'plan.md' ? `${String(text).trimEnd()}\n` : text);
      renameSync(`${file}.draft`, file);
    } catch {
      for (const path of [`${file}.draft`, file]) if (existsSync(path)) rmSync(path);
    }
  }

  /** Call this before the facts are recorded, so that a crash in between writes the files again. */
  writeFrom(facts: Fact[]): void {
    for (const fact of facts) if (fact.kind === 'report.written') this.write(fact.name, fact.text);
  }

  /** A patch holds the only copy of an edit, so it is kept beside the journal too. This throws if that fails. */
  attach(name: string, patch: string): void {
    const bytes = Buffer.from(redact(patch, this.secrets), 'latin1');
    const { attachments } = runPaths(this.project, this.state.id);
    mkdirSync(attachments, { recursive: true });
    writeFileSync(join(attachments, name), bytes, { flush: true });
    this.write(name, bytes);
  }

  /** Copies the patches in again, since a `git clean` removes this folder. */
  restorePatches(): void {
    const { attachments } = runPaths(this.project, this.state.id);
    for (const name of namesIn(attachments))
      if (!existsSync(this.fileOf(name))) this.write(name, readFileSync(join(attachments, name)));
  }

  event(event: RunEvent): void {
    if (event.type === 'facts.recorded') this.ledgerTimer ??= setTimeout(() => this.writeLedger(), LEDGER_DELAY_MS);
  }

  close(ending: Ending): void {
    for (const [name, text] of this.state.reports) if (!existsSync(this.fileOf(name))) this.write(name, text);
    this.restorePatches();
    this.writeLedger();
    this.write('summary.md', summaryOf({ ...this.state, reason: undefined, ...ending }));
  }

  private writeLedger(): void {
    clearTimeout(this.ledgerTimer);
    this.ledgerTimer = undefined;
    if (this.state.spec.skill.formation === 'pipeline') this.write('progress.md', ledgerOf(this.state, this.dir));
  }
}
