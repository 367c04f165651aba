import { isDiskFull } from '../problem';

/** Git failed for a reason that a person has to mend. The message says what failed and what to put right. */
export class GitError extends Error {}

/** These say what Muster does with each command. The others only read. */
const PURPOSES: [commands: string, purpose: string][] = [
  ['worktree', 'set up or remove a worktree'],
  ['checkout checkout-index read-tree reset restore switch clean', 'check out files'],
  ['add rm update-index hash-object write-tree mktree', 'record the changed files'],
  ['commit commit-tree', 'make a commit'],
  ['merge merge-tree merge-file cherry-pick apply', 'merge the work'],
  ['revert', 'revert the work'],
  ['update-ref branch', 'update a branch'],
  ['fetch', 'fetch commits'],
  ['push', 'push the work'],
];

type WayOn = [words: RegExp, wayOn: string];

/** Another git program causes these faults while it works, or leaves them behind when it is killed. */
const BUSY: WayOn[] = [
  [
    /\.lock': File exists|could not lock config file/,
    'Wait for any other git program to end. If none is running, delete the lock file.',
  ],
  // Git writes and removes its record of a worktree file by file, under no lock, and dies on reading half of one.
  [
    /worktrees\/[^/]+\/commondir: |bad object worktrees\/|worktrees(\/[^/]+)?('|\/locked' for writing): No such file/,
    'Wait for any other git program to end. If one was killed while it added a worktree, delete its half-made record in .git/worktrees.',
  ],
];

const WAYS_ON: WayOn[] = [
  ...BUSY,
  [
    /dubious ownership|unsafe repository/,
    'The repository belongs to another user. If you trust it, add it to git’s safe.directory setting.',
  ],
  [/failed to write commit object|failed to sign/, 'Unlock your key, or correct git’s signing settings.'],
  [
    /filter-process|external filter|(smudge|clean) filter/,
    'The repository needs a filter, such as Git LFS, that is missing or failed. Install it on PATH, or mend it.',
  ],
  [/unmerged files|not concluded/, 'Finish or abort the merge, rebase or cherry-pick that is under way.'],
];

export function purposeOf(args: string[]): string {
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
  return PURPOSES.find(([commands]) => commands.split(' ').includes(command))?.[1] ?? 'read the repository';
}

/** Tells whether git's output shows a fault that passes once another git program has finished. */
export function isBusy(output: string): boolean {
  return BUSY.some(([words]) => words.test(output));
}

/** Says what to put right, if git's output shows a fault that is well known. */
export function wayOn(output: string): string | undefined {
  if (isDiskFull(output)) return 'The disk is full. Make room.';
  return WAYS_ON.find(([words]) => words.test(output))?.[1];
}

/** Puts git's explanation below `text`, without its labels or its hints, which are about commands that nobody typed. */
export function quotingGit(text: string, output: string): string {
  const lines = output
    .split(/[\r\n]+/)
    .filter((line) => line.trim() && !line.startsWith('hint:'))
    .map((line) => `  ${line.replace(/^(fatal|error): /, '')}`);
  return [text, ...(lines.length > 0 ? ['Git said:', ...lines] : [])].join('\n');
}
