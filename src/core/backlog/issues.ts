import { mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { namesIn, textOf } from '../files';
import type { Problem } from '../problem';
import { privateGitDir } from '../project';
import { BACKLOG_LIMITS } from './limits';
import type { Steps } from './steps';
import { type BacklogTask, PRIORITIES, type Priority, TASK_STATUSES, type TaskStatus } from './task';
import type { Parsed, TaskFile } from './task-file';

// The backlog reads GitHub's issues from copies in the git folder, so reading it never waits for the network. A task's
// status is kept in its copy, and GitHub is told nothing.

/** This is an issue as GitHub last had it. */
export interface IssueCopy {
  number: number;
  url: string;
  title: string;
  text: string;
  priority: Priority;
  closed: boolean;
  /** It is open and has this label, which the settings named. */
  label?: string;
  /** See `BacklogTask`. */
  awaits?: string;
  /** A person has named it for a run. */
  named?: boolean;
  status?: TaskStatus;
  reason?: string;
}

/** This says how the last reading of the labelled issues went. */
export interface Listing {
  label: string;
  at: number;
  /** It is shown as a warning on the settings. */
  warning?: Problem;
  /** The copies may be out of date. */
  failed?: boolean;
  /** GitHub's rate limit ends at this time. */
  until?: number;
}

const COPY_NAME = /^GH-\d+\.json$/;
const LISTING = 'listing.json';

export function issueId(number: number): string {
  return `GH-${number}`;
}

export function issuesDir(root: string): string | undefined {
  const gitDir = privateGitDir(root);
  return gitDir && join(gitDir, 'muster', 'issues');
}

function copyFiles(root: string): string[] {
  const dir = issuesDir(root);
  return dir ? namesIn(dir).flatMap((name) => (COPY_NAME.test(name) ? join(dir, name) : [])) : [];
}

/** A file that is damaged counts as missing, and the next reading of GitHub replaces it. */
function parsed<T>(text: string | undefined): Partial<T> {
  try {
    return JSON.parse(text ?? '{}') ?? {};
  } catch {
    return {};
  }
}

function copyIn(json: string | undefined): IssueCopy | undefined {
  const copy = parsed<IssueCopy>(json);
  const { number, url, title, text, priority, status = 'backlog' } = copy;
  const isWhole = Number.isInteger(number) && [url, title, text].every((each) => typeof each === 'string');
  return isWhole && PRIORITIES.includes(priority as Priority) && TASK_STATUSES.includes(status)
    ? (copy as IssueCopy)
    : undefined;
}

export function readCopies(root: string): IssueCopy[] {
  return copyFiles(root).flatMap((file) => copyIn(textOf(file)) ?? []);
}

export function readListing(root: string, label: string | undefined): Listing | undefined {
  const dir = label && issuesDir(root);
  const listing = dir ? parsed<Listing>(textOf(join(dir, LISTING))) : undefined;
  return listing && listing.label === label ? (listing as Listing) : undefined;
}

function save(root: string, name: string, value: object | undefined): void {
  const dir = issuesDir(root);
  if (!dir) return;
  const file = join(dir, name);
  if (!value) rmSync(file, { force: true });
  else if (textOf(file) !== JSON.stringify(value)) {
    mkdirSync(dir, { recursive: true });
    writeFileAtomic.sync(file, JSON.stringify(value), { fsync: false });
  }
}

export function saveListing(root: string, listing: Listing): void {
  save(root, LISTING, listing);
}

/**
 * Brings the copies up to `fresh`, and keeps their statuses. With `whole`, an issue that is not among them has lost the
 * label. The caller holds the backlog's lock.
 */
export function saveCopies(root: string, fresh: IssueCopy[], { whole = false } = {}): void {
  const earlier = new Map(readCopies(root).map((copy) => [copy.number, copy]));
  for (const copy of fresh) {
    const { status, reason, named, closed = true } = earlier.get(copy.number) ?? {};
    const standing = copy.closed && !closed && !copy.named ? { status: 'done' } : { status, reason };
    save(root, `${issueId(copy.number)}.json`, { named, ...copy, ...standing });
    earlier.delete(copy.number);
  }
  for (const { label: _, ...copy } of whole ? earlier.values() : []) {
    const isKept = copy.named || (copy.status ?? 'backlog') !== 'backlog';
    save(root, `${issueId(copy.number)}.json`, isKept ? copy : undefined);
  }
}

/** An issue without the label is in the backlog only once it has been taken, or while it is the one that is `named`. */
export function issueFiles(
  root: string,
  { github, named = '' }: { github?: { label?: string }; named?: string },
  problems: Problem[],
): TaskFile[] {
  const listing = readListing(root, github?.label);
  if (listing?.warning) problems.push(listing.warning);
  const wanted = named.trim().toUpperCase();

  function taskOf(copy: IssueCopy, file: string): BacklogTask | undefined {
    const { number, url, title, text, priority, label, status = 'backlog', reason } = copy;
    const id = issueId(number);
    const isListed = label !== undefined && label === github?.label;
    if (!isListed && status === 'backlog' && id !== wanted) return undefined;
    // It may have been closed since, or have lost its label.
    const awaits = isListed && (copy.awaits ?? (listing?.failed && 'GitHub to answer'));
    const notes = { ...(reason && { reason }), ...(awaits && status === 'backlog' && { awaits }) };
    return { id, title, status, priority, dependencies: [], format: 'github', file, line: 1, text, url, ...notes };
  }

  return copyFiles(root).map((file) => ({
    file,
    maxBytes: BACKLOG_LIMITS.taskBytes,
    context: `${github?.label} ${listing?.failed} ${basename(file, '.json') === wanted}`,
    *parse(text): Steps<Parsed> {
      yield;
      const copy = copyIn(text);
      const task = copy && taskOf(copy, file);
      return { tasks: task ? [task] : [], problems: [] };
    },
    change: (text, _task, status, reason) => ({ text: JSON.stringify({ ...copyIn(text), status, reason }) }),
  }));
}
