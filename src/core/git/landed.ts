import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../files';
import type { Range, RunSpec } from '../journal/events';
import { ownParts } from '../journal/parts';
import type { OwnPart, RunState } from '../journal/state';
import { currentBranch } from './checkout';
import { isCommitId } from './commit-id';
import {
  changesFrom,
  changesOf,
  contentOf,
  type FileChange,
  hasChange,
  isFile,
  RAW,
  type Version,
} from './file-changes';
import type { Git } from './git';
import { isBranchOfRun } from './refs';

// Whether work has landed is read from git, since the person can undo, rewrite or make a landing with git alone. The
// commands here run none of the repository's filters, drivers or hooks.

/** A part is looked for among this many of the commits that the target has gained since. */
const COMMITS_SEARCHED = 1000;
const VERSIONS_MERGED = 5;
const MOST_REMEMBERED = 5000;

/** Returns the runs with `landed`, and with their tasks' statuses, as git shows them now. It changes no given state. */
export async function withLandings(git: Git, runs: RunState[]): Promise<RunState[]> {
  const missing = await missingParts(
    git,
    runs.map((run) => [run, ownParts(run)]),
  );
  return runs.map((run, at) => withMissing(run, missing[at] ?? []));
}

export async function withLanding(git: Git, run: RunState): Promise<RunState> {
  return (await withLandings(git, [run]))[0] as RunState;
}

export function withMissing(run: RunState, missing: OwnPart[]): RunState {
  const [parts, { landed: recorded, head }] = [ownParts(run), run];
  if (parts.length === 0 || !head) return run;
  const form = recorded && recorded.form !== 'pr' ? recorded.form : !recorded && run.spec.snapshot ? 'edits' : 'merge';
  const undone = (recorded?.head === head || missing.some((part) => part.form)) && recorded?.form !== 'pr';
  const landed: RunState['landed'] = missing.length === 0 ? { ...recorded, form, head } : undone ? undefined : recorded;
  const [all, waiting] = [parts, missing].map((list) => new Set(list.flatMap((part) => part.runs)));
  const queue = run.queue.map((entry): RunState['queue'][0] =>
    all?.has(entry.run) ? { ...entry, status: waiting?.has(entry.run) ? 'awaiting-landing' : 'done' } : entry,
  );
  return { ...run, landed, queue };
}

/** For each run, returns those of the given parts that its target does not hold. */
export async function missingParts(git: Git, asked: [RunState, OwnPart[]][]): Promise<OwnPart[][]> {
  if (asked.every(([, parts]) => parts.length === 0)) return asked.map(() => []);
  const branches = await branchesIn(git);
  const targets = new Map<string | null, Promise<Target>>();
  const targetOf = (name: string | null): Promise<Target> => {
    // A branch that is gone may have been renamed or merged, so then any branch will do.
    const tip = branches.get(name ?? '');
    const parts = (): OwnPart[] => asked.flatMap(([run, own]) => (run.spec.target === name ? own : []));
    const target = targets.get(name) ?? readTarget(git, tip ? [tip] : [...new Set(branches.values())], parts());
    targets.set(name, target);
    return target;
  };
  const all: OwnPart[][] = [];
  for (const [run, parts] of asked) {
    const target = await targetOf(run.spec.target);
    const missing: OwnPart[] = [];
    const editedLater = new Set<string>();
    for (const part of parts.toReversed())
      if (!(await isHeld(git, target, part, { ...run.spec, editedLater }))) missing.unshift(part);
    all.push(missing);
  }
  return all;
}

interface Target {
  tips: string[];
  /** The tips' history has these of the commits asked about. */
  has: Set<string>;
  /** The repository no longer has these commits. */
  lost: Set<string>;
}

async function branchesIn(git: Git): Promise<Map<string, string>> {
  const lines = await git.run(['for-each-ref', '--format=%(refname:strip=2) %(objectname)', 'refs/heads']);
  const entries = lines.split('\n').map((line) => line.split(' ') as [string, string]);
  return new Map(entries.filter(([name]) => name && !isBranchOfRun(name)));
}

/** Two processes serve any number of runs, and none is needed where the target stands at the part's start or end. */
async function readTarget(git: Git, tips: string[], parts: OwnPart[]): Promise<Target> {
  const unclear = parts.filter((part) => !tips.includes((part.as ?? part).head) && !isUntouched(tips, part));
  const commits = [...new Set(unclear.flatMap(rangesOf).flatMap(({ base, head }) => [base, head]))];
  if (commits.length === 0) return { tips, has: new Set(tips), lost: new Set() };
  const ids = commits.filter(isCommitId);
  const known = await git.run(['cat-file', '--batch-check=%(objectname) %(objecttype)'], { input: lines(ids) });
  const present = new Set(known.match(/^\w+(?= commit$)/gm));
  const input = lines([...present, ...tips.map((tip) => `^${tip}`)]);
  const outside = new Set(present.size > 0 ? (await git.run(['rev-list', '--stdin'], { input })).split('\n') : []);
  return {
    tips,
    has: new Set([...tips, ...[...present].filter((commit) => !outside.has(commit))]),
    lost: new Set(commits.filter((commit) => !present.has(commit))),
  };
}

function isUntouched(tips: string[], { base, form }: OwnPart): boolean {
  return form !== 'edits' && tips.every((tip) => tip === base);
}

function rangesOf(part: OwnPart): Range[] {
  return part.as && (part.as.base !== part.base || part.as.head !== part.head) ? [part, part.as] : [part];
}

function lines(items: string[]): string {
  return items.map((item) => `${item}\n`).join('');
}

interface Checkout extends Pick<RunSpec, 'root' | 'target' | 'snapshot'> {
  /** Later parts changed these files again, so they say nothing about an earlier one. */
  editedLater: Set<string>;
}

async function isHeld(git: Git, { tips, has, lost }: Target, part: OwnPart, checkout: Checkout): Promise<boolean> {
  if (part.onGitHub || rangesOf(part).some(({ head }) => has.has(head))) return true;
  if (isUntouched(tips, part)) return false;
  const known = rangesOf(part).filter(({ base, head }) => !lost.has(base) && !lost.has(head));
  if (known.length === 0) return part.form !== undefined;
  const lacking = await lackingOf(git, tips, known);
  if (part.form !== 'edits') return lacking.length === 0 || (await areEditsIn(git, checkout, lacking));
  for (const change of lacking.filter(({ path }) => !checkout.editedLater.has(path)))
    if (await isUndoneIn(git, checkout.root, change)) return false;
  for (const { path } of lacking) checkout.editedLater.add(path);
  return true;
}

/** A file counts as it arrived, which differs after a conflict. One that the target had already counts as it was made. */
async function lackingOf(git: Git, tips: string[], [own, arrived]: Range[]): Promise<FileChange[]> {
  const lacking = own ? await lackingIn(git, tips, own) : [];
  if (lacking.length === 0 || !arrived) return lacking;
  const [brought, gone] = await Promise.all([changesOf(git, arrived), lackingIn(git, tips, arrived)]);
  const paths = new Set(brought.map(({ path }) => path));
  const unfound = new Set(lacking.map(({ path }) => path));
  return [...gone.filter(({ path }) => unfound.has(path)), ...lacking.filter(({ path }) => !paths.has(path))];
}

/** Commits never change, so what is known about them cannot go stale. */
const remembered = new Map<string, FileChange[]>();

/** Lists the changes of a range that no commit of the target holds, under the same id or another. */
async function lackingIn(git: Git, tips: string[], range: Range): Promise<FileChange[]> {
  const key = [range.base, range.head, ...tips].join(' ');
  if (remembered.size > MOST_REMEMBERED) remembered.clear();
  const lacking = remembered.get(key) ?? (await search(git, tips, range));
  remembered.set(key, lacking);
  return lacking;
}

async function search(git: Git, tips: string[], range: Range): Promise<FileChange[]> {
  const [changes, own, gained, [base], ...differences] = await Promise.all([
    changesOf(git, range),
    commitsIn(git, [range.head, `^${range.base}`], ['--no-merges']),
    commitsIn(git, [...tips, `^${range.base}`], ['--no-merges', `--max-count=${COMMITS_SEARCHED}`, ...RAW]),
    commitsIn(git, [range.base], ['--max-count=1']),
    ...(tips.length === 1 ? tips.map((head) => changesOf(git, { base: range.base, head })) : []),
  ]);
  // A rebase, an amend and a cherry-pick keep a commit's trailer, and a squash usually quotes it.
  const isCopied = ({ message, written }: Commit): boolean => {
    const step = /^Muster-Step: .*$/m.exec(message)?.[0];
    const subject = message.split('\n', 1)[0] ?? '';
    return gained.some((other) =>
      step
        ? other.message.includes(`${step}\n`)
        : other.written === written && other.message.startsWith(`${subject}\n`),
    );
  };
  if (own.length > 0 && own.every(isCopied)) return [];

  // A commit that was written before the base may be a rewritten one, with a version that the run went back to.
  const later = gained.filter(({ written }) => written > (base?.written ?? 0)).toReversed();
  const versions = new Map(changes.map(({ path }): [string, (Version | undefined)[]] => [path, []]));
  for (const { path, after } of [...differences.flat(), ...later.flatMap((commit) => commit.changes)])
    versions.get(path)?.push(after);
  const lacking: FileChange[] = [];
  for (const change of changes)
    if (!(await isAmong(git, change, versions.get(change.path) ?? []))) lacking.push(change);
  return lacking;
}

async function isAmong(git: Git, { before, after }: FileChange, versions: (Version | undefined)[]): Promise<boolean> {
  if (versions.some((version) => version?.object === after?.object && version?.mode === after?.mode)) return true;
  if (!isFile(before) || !isFile(after)) return false;
  const fitting = versions.filter(isFile).filter(({ mode }) => before.mode === after.mode || mode === after.mode);
  for (const version of fitting.slice(0, VERSIONS_MERGED)) {
    const texts = await Promise.all([contentOf(git, version), contentOf(git, before), contentOf(git, after)]);
    if (await hasChange(git, ...texts)) return true;
  }
  return false;
}

/** Edits whose landing was never recorded, as after a crash, count only if each is whole in the target's checkout. */
async function areEditsIn(git: Git, { root, target, snapshot }: Checkout, changes: FileChange[]): Promise<boolean> {
  if (!snapshot) return false;
  for (const { path, before, after } of changes) {
    const entry = unlessMissing(() => lstatSync(join(root, path)));
    if (!after && !entry) continue;
    if (!entry?.isFile() || !isFile(after) || before?.object === after.object) return false;
    const [old, edited] = await Promise.all([isFile(before) ? contentOf(git, before) : '', contentOf(git, after)]);
    if (!(await hasChange(git, lf(readFileSync(join(root, path), 'latin1')), lf(old), lf(edited)))) return false;
  }
  return (await currentBranch(git.at(root))) === target;
}

function lf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** Edits that the person has gone on working with are still there. Only a file that is back as it was is not. */
async function isUndoneIn(git: Git, root: string, { path, before, after }: FileChange): Promise<boolean> {
  const entry = unlessMissing(() => lstatSync(join(root, path)));
  if (!entry || !after) return after ? true : entry?.isDirectory() === false;
  if (!entry.isFile() || !isFile(before) || !isFile(after) || before.object === after.object) return false;
  const [old, edited] = await Promise.all([contentOf(git, before), contentOf(git, after)]);
  return lf(old) !== lf(edited) && hasChange(git, lf(readFileSync(join(root, path), 'latin1')), lf(edited), lf(old));
}

interface Commit {
  /** This is the author's date, which a rewrite keeps. */
  written: number;
  message: string;
  changes: FileChange[];
}

async function commitsIn(git: Git, revisions: string[], flags: string[]): Promise<Commit[]> {
  // No message or path holds a NUL, or is empty, so a row of them can only start a commit.
  const format = '--format=%x00%x00%x00%at %B%n%x00';
  const log = await git.run(['log', '--no-show-signature', '--root', format, ...flags, '--stdin'], {
    input: lines(revisions),
  });
  return log
    .split(/\0{3}(?=\d+ )/)
    .slice(1)
    .map((entry) => ({
      written: Number.parseInt(entry, 10),
      message: entry.slice(entry.indexOf(' ') + 1, entry.indexOf('\0')),
      changes: changesFrom(entry.slice(entry.indexOf('\0'))),
    }));
}
