import * as vscode from 'vscode';
import * as z from 'zod';
import { isCommitId } from '../../core/git/commit-id';
import { RUN_ID } from '../../core/journal/paths';
import { short } from '../../core/wording';
import type { RunRef, RunStore } from '../run-store';
import { Commits } from './commits';
import { overviewText } from './overview';
import type { Page } from './placement';
import { type ReviewRange, rangeName } from './ranges';

export const SCHEME = 'muster-review';

/** Each document of a diff has all of this in its address, so that it opens again after a reload. */
export interface Diff {
  ref: RunRef;
  range: ReviewRange;
}

/**
 * Where the editor needs two sides, `empty` stands opposite an added file, and `mirror` opposite the overview, which
 * would otherwise look like a file that the run added. Neither takes comments.
 */
type Address = Diff & { page: Page | { side: 'empty' | 'mirror'; path: string } };

export function keyOfDiff({ ref, range }: Diff): string {
  const { root, gitDir } = ref.project;
  const { subject, round, base, head, attempt, against } = range;
  return JSON.stringify([
    root,
    gitDir,
    ref.id,
    subject,
    round,
    base,
    head,
    ...(attempt ? [attempt, against ?? 0] : []),
  ]);
}

export function titleOf({ range }: Diff): string {
  return `${rangeName(range)} · ${short(range.head)}`;
}

export function uriOf(diff: Diff, { side, path }: Address['page']): vscode.Uri {
  // Base64 has none of the characters that the editor decodes or drops when it stores an address.
  const query = `${side}.${Buffer.from(keyOfDiff(diff)).toString('base64url')}`;
  return vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query });
}

const SIDE = z.enum(['before', 'after', 'overview', 'empty', 'mirror']);
const [TEXT, COMMIT] = [z.string(), z.string().refine(isCommitId)];
const QUERY = z.tuple([SIDE, TEXT, TEXT, TEXT.regex(RUN_ID), TEXT, z.int().nullable(), COMMIT, COMMIT], z.int());

/** Returns undefined for any address that `uriOf` did not make. */
export function addressOf(uri: vscode.Uri): Address | undefined {
  if (uri.scheme !== SCHEME) return undefined;
  const [name, key = ''] = uri.query.split('.');
  try {
    const fields = JSON.parse(Buffer.from(key, 'base64url').toString());
    const [side, root, gitDir, id, subject, round, base, head, attempt, against] = QUERY.parse([name, ...fields]);
    const range = { subject, round: round ?? undefined, attempt, against: against || undefined, base, head };
    return { ref: { project: { root, gitDir }, id }, range, page: { side, path: uri.path.slice(1) } };
  } catch {
    return undefined;
  }
}

/** Serves the files of commits, read-only. It is a file system so that the editor decides their encoding. */
export class ReviewFiles implements vscode.FileSystemProvider {
  private readonly readers = new Map<string, Commits>();
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;

  constructor(private readonly store: RunStore) {}

  commitsOf({ project }: RunRef): Commits {
    if (!vscode.workspace.isTrusted) throw vscode.FileSystemError.NoPermissions('Trust the workspace to see a diff.');
    const commits = this.readers.get(project.root) ?? new Commits(project.root);
    this.readers.set(project.root, commits);
    return commits;
  }

  /** Call this when no diff is open, to free what was read. */
  forget(): void {
    this.readers.clear();
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    if (!addressOf(uri)) throw vscode.FileSystemError.FileNotFound(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const address = addressOf(uri);
    const run = address && this.store.get(address.ref);
    if (!address || !run) throw vscode.FileSystemError.FileNotFound(uri);
    const { ref, range, page } = address;
    if (page.side === 'empty') return new Uint8Array();
    const commits = this.commitsOf(ref);
    const changes = await commits.changes(range.base, range.head);
    if (page.side === 'overview' || page.side === 'mirror') return Buffer.from(overviewText(run, range, changes));
    for (const change of changes) {
      const version = change[page.side];
      if (version?.path === page.path) return commits.content(change, version);
    }
    throw vscode.FileSystemError.FileNotFound(uri);
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
