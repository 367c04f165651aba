import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { runPaths } from '../../src/core/journal/paths';
import type { Project } from '../../src/core/project';

export const STORED = ['unit', 'solo', 'squad', 'council', 'legion', 'legacy', 'pipeline'] as const;

/** What real runs of the scenarios wrote, with neutral paths. People keep such files for good, so never edit these. */
export function storedJournal(name: (typeof STORED)[number]) {
  return readFileSync(new URL(`journals-v1/${name}.jsonl`, import.meta.url), 'utf8');
}

export function idOf(journal: string): string {
  return JSON.parse(journal.slice(0, journal.indexOf('\n'))).id;
}

export function plant(project: Project, id: string, journal: string | Buffer) {
  const paths = runPaths(project, id);
  mkdirSync(paths.dir, { recursive: true });
  writeFileSync(paths.journal, journal);
  return paths.journal;
}
