import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../files';
import type { Ending, RunEvent } from '../journal/events';
import { reportsDir, runPaths } from '../journal/paths';
import type { RunState } from '../journal/state';
import type { Project } from '../project';
import { ledgerOf } from './ledger';
import { makeOwnFolder } from './own-folder';
import { summaryOf } from './summary';

const LEDGER_DELAY_MS = 300;

/** The files that people read. They can all be made again, so failing to write one never fails the run. */
export class ReportFolder {
  private readonly project: Project;
  private readonly state: RunState;
  private readonly dir: string;
  private ledgerTimer?: NodeJS.Timeout;

  constructor(project: Project, state: RunState) {
    this.project = project;
    this.state = state;
    this.dir = reportsDir(project, state);
  }

  fileOf(name: string): string {
    return join(this.dir, name);
  }

  read(name: string): string | undefined {
    return textOf(this.fileOf(name));
  }

  write(name: string, text: string): void {
    try {
      if (!existsSync(this.dir)) makeOwnFolder(this.project.root, this.dir);
      writeFileSync(this.fileOf(name), name.endsWith('.md') && name !== 'plan.md' ? `${text.trimEnd()}\n` : text);
    } catch {
      // `restoreFiles` makes it later.
    }
  }

  /** For a file that holds the only copy of an edit: it is kept beside the journal too, or this throws. */
  attach(name: string, text: string): void {
    const { attachments } = runPaths(this.project, this.state.id);
    mkdirSync(attachments, { recursive: true });
    writeFileSync(join(attachments, name), text, { flush: true });
    this.write(name, text);
  }

  event(event: RunEvent): void {
    if (event.type !== 'facts.recorded') return;
    for (const fact of event.facts) if (fact.kind === 'report.written') this.write(fact.name, fact.text);
    this.ledgerTimer ??= setTimeout(() => this.writeLedger(), LEDGER_DELAY_MS);
  }

  close(ending: Ending): void {
    this.writeLedger();
    this.write('summary.md', summaryOf({ ...this.state, reason: undefined, ...ending }));
  }

  private writeLedger(): void {
    clearTimeout(this.ledgerTimer);
    this.ledgerTimer = undefined;
    if (this.state.spec.skill.formation === 'pipeline') this.write('progress.md', ledgerOf(this.state, this.dir));
  }
}
