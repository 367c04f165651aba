import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PRUNE, type TestProject } from '../support/project';
import type { Dice } from './dice';
import { PERSON, SHARED, TARGET } from './oracle';

/** Each writer adds lines under a heading of its own, far enough from the others for git to merge them. */
export const SHARED_TEXT = ['own', 'run', 'other']
  .map((heading) => `# ${heading}\n${[1, 2, 3, 4].map((number) => `${heading} filler ${number}\n`).join('')}`)
  .join('');

export const addedUnder = (heading: string, line: string, text: string) =>
  text.replace(`# ${heading}\n`, `# ${heading}\n${line}\n`);

const WRONG_BRANCH = /no longer exists|no longer on|is checked out|Switch back|deleted meanwhile/;
const EDITS_IN_THE_WAY = /Commit, stash or move that|would be overwritten/;

export const asksSomething = (refusal: string) => WRONG_BRANCH.test(refusal) || EDITS_IN_THE_WAY.test(refusal);

export type Person = ReturnType<typeof personAt>;

/** Someone who uses git in their checkout with no thought for Muster. Each action says what it did, if git let it. */
export function personAt(repo: Pick<TestProject, 'root' | 'git' | 'read' | 'write'>, dice: Dice) {
  const { read, write } = repo;
  const start = repo.git('rev-parse', 'HEAD');
  let serial = 0;
  const pick = <T>(choices: T[]) => choices[dice.roll(choices.length)];
  // A new name each time gives a rewritten commit a new id, even within the same second.
  const git = (...args: string[]) => {
    try {
      return repo.git('-c', `user.name=${PERSON}-${++serial}`, ...args);
    } catch {
      return undefined;
    }
  };
  const did = (...args: string[]) => (git(...args) === undefined ? undefined : args.join(' ').replace(start, 'START'));
  const list = (...args: string[]) => (git(...args) ?? '').split('\n').filter(Boolean);
  const branch = () => read('.git/HEAD').trim().replace('ref: refs/heads/', '');
  const runBranches = () => list('for-each-ref', '--format=%(refname:short)', 'refs/heads/muster');
  const commitsSinceStart = () => list('rev-list', '--first-parent', `${start}..HEAD`).length;
  const giveUpOnConflicts = () => {
    if (existsSync(join(repo.root, '.git', 'rebase-merge'))) git('rebase', '--abort');
    if (git('ls-files', '--unmerged')) git('reset', '--hard');
  };
  /** What the person commits on a run's branch becomes the run's work, which the oracle does not model. */
  const onOwnBranch = (action: () => string | undefined) => () =>
    branch().startsWith('muster/') ? undefined : action();

  const edit = () => {
    const line = `own line ${++serial}`;
    const path = pick([`own-${serial}.txt`, `own-${serial}.txt`, 'notes.txt', SHARED]);
    if (path !== SHARED) write({ [path]: `${line}\n` });
    const heading = path === SHARED && pick(['own', 'own', 'run']);
    if (heading) write({ [path]: addedUnder(heading, line, read(path)) });
    return { path, told: heading === 'run' ? `${path} where the run writes` : path };
  };
  const commit = () => {
    const { path, told } = edit();
    const all = pick([true, false]);
    git('add', all ? '--all' : path);
    return did('commit', '-m', `Own ${serial}`, ...(all ? [] : [path])) && `${told}${all ? ' and all else' : ''}`;
  };

  const actions = {
    edit: () => {
      const { path, told } = edit();
      return pick([true, false]) && did('add', path) ? `${told}, staged` : told;
    },
    commit: onOwnBranch(commit),
    amend: onOwnBranch(() => {
      if (commitsSinceStart() === 0) return undefined;
      const [mistake] = list('diff', '--name-only', '--diff-filter=A', 'HEAD~', 'HEAD', '--', 'own-*');
      const path = mistake ?? edit().path;
      git(...(mistake ? ['rm', '--force'] : ['add']), path);
      return did('commit', '--amend', '--no-edit', '--allow-empty', path) && `${mistake ? 'remove' : 'add'} ${path}`;
    }),
    rebase: onOwnBranch(() => {
      const count = commitsSinceStart();
      if (count === 0) return undefined;
      const dropped = `HEAD~${dice.roll(count)}`;
      const how = pick([['--force-rebase', start], ['--onto', `${dropped}~`, dropped], ['side']]);
      const told = did('rebase', '--autostash', ...how);
      giveUpOnConflicts();
      return told;
    }),
    reset: onOwnBranch(() => {
      const back = Math.min(commitsSinceStart(), pick([1, 1, 2]));
      return did('reset', pick(['--hard', '--hard', '--mixed', '--soft']), `HEAD~${back}`);
    }),
    stash: () => did('stash', ...pick([['-u'], ['-u'], []])),
    'stash pop': () => {
      const told = did('stash', 'pop');
      giveUpOnConflicts();
      return told;
    },
    clean: () => git('clean', '-fdx') && 'clean -fdx',
    gc: () => did(...PRUNE) && 'prune',
    switch: () =>
      branch() === TARGET ? (did('switch', 'side') ?? did('switch', '-c', 'side')) : did('switch', TARGET),
    "switch to a run's branch": () => did('switch', pick(runBranches()) ?? ''),
    'delete a branch': () => did('branch', '-D', 'side'),
    "delete a run's branch": () => did('branch', '-D', pick(runBranches()) ?? ''),
    'rename the target': () => did('branch', '-m', TARGET, 'trunk'),
  };

  const putAway = () => (git('status', '--porcelain') ? did('stash', '-u') : undefined);
  const backToTarget = () => {
    const renamed = did('branch', '-m', 'trunk', TARGET);
    if (branch() === TARGET) return renamed;
    return did('switch', TARGET) ?? (putAway() && did('switch', TARGET) && `stash -u, switch ${TARGET}`);
  };

  return {
    actions,
    backToTarget,
    /** Resets to before the first commit with any of these files, or stashes them if they are in none. */
    takeBack: (paths: string[]) => {
      const [first] = list('rev-list', '--first-parent', '--reverse', 'HEAD', '--', ...paths);
      return first ? did('reset', '--hard', `${first}~`) && 'reset --hard to before it' : putAway();
    },
    hasUncommittedWork: () => !!git('status', '--porcelain', '--', '.', ':!.collaboration', ':!.formation'),
    /** Does what a refusal asks for. Gives nothing if it asks for nothing, or for what is already so. */
    heed: (refusal: string) => {
      if (WRONG_BRANCH.test(refusal)) return backToTarget();
      return EDITS_IN_THE_WAY.test(refusal) ? putAway() : undefined;
    },
  };
}
