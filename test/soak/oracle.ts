import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from '../support/project';

// This file knows git and nothing of Muster. It notes how the person left the repository, and later judges all that
// has changed since, which can only be Muster's doing.

export const TARGET = 'main';
/** The person and the runs all add lines to this file. */
export const SHARED = 'shared.txt';
/** The name on each commit that the person makes or rewrites starts with this. */
export const PERSON = 'person';

/** What lands as one: a run's work, or a backlog task's. */
export interface Change {
  name: string;
  files: Record<string, string>;
  /** It adds this line to the shared file. */
  line?: string;
  /** Someone has asked for it to land, and that is not over yet. */
  asked: boolean;
  /** It was built on uncommitted work, and so lands in the checkout's files. */
  asEdits: boolean;
}

/** The text of each file in a commit, the index or the checkout. */
type Files = Record<string, string>;

const linesOf = (text = '') => text.split('\n').filter(Boolean);
const timesIn = (files: Files, line?: string) => linesOf(files[SHARED]).filter((each) => each === line).length;

/** The parts of a change that these files have. */
function partsIn(files: Files, change: Change) {
  const whole = Object.keys(change.files).filter((path) => files[path] === change.files[path]);
  return timesIn(files, change.line) > 0 ? [...whole, SHARED] : whole;
}

function isIn(files: Files, change: Change) {
  return partsIn(files, change).length === Object.keys(change.files).length + (change.line ? 1 : 0);
}

function without(files: Files, changes: Change[]): Files {
  const others = Object.entries(files).filter(([path]) => !changes.some((change) => path in change.files));
  const kept = linesOf(files[SHARED]).filter((line) => !changes.some((change) => change.line === line));
  return { ...Object.fromEntries(others), [SHARED]: kept.map((line) => `${line}\n`).join('') };
}

function expectSame(now: Record<string, string>, left: Record<string, string>, what: string) {
  const keys = [...new Set([...Object.keys(now), ...Object.keys(left)])].filter((key) => now[key] !== left[key]);
  const told = keys.map((key) => `${key} was ${JSON.stringify(left[key])} and is ${JSON.stringify(now[key])}`);
  check(keys.length === 0, `${what}: ${told.join(', ')}`);
}

function check(holds: boolean, otherwise: string) {
  if (!holds) throw new Error(otherwise);
}

export class Oracle {
  private readonly trees = new Map<string, Files>();
  private readonly takenBack = new Set<Change>();
  private left: ReturnType<Oracle['look']>;

  constructor(
    private readonly repo: Pick<TestProject, 'root' | 'git'>,
    private readonly changes: Change[],
    private readonly onLanding: (change: Change, where: string) => void,
  ) {
    this.left = this.look();
  }

  get onTarget() {
    return this.left.own.HEAD === `ref: refs/heads/${TARGET}\n`;
  }

  get tip(): string | undefined {
    return this.left.tip;
  }

  /** Whether the change is where it lands. There is no answer while that place is out of sight. */
  has(change: Change): boolean | undefined {
    const { tip, checkout } = this.left;
    if (!tip || (change.asEdits && !this.onTarget)) return undefined;
    return isIn(change.asEdits ? checkout : this.tree(tip), change);
  }

  wasTakenBack(change: Change) {
    return this.takenBack.has(change);
  }

  checkoutHas(change: Change) {
    return isIn(this.left.checkout, change);
  }

  /** Takes the repository as it is now for the way the person left it. Says whether they changed anything. */
  note() {
    const before = this.left;
    const there = this.changes.filter((change) => this.has(change) !== false);
    this.left = this.look();
    for (const change of there) if (this.has(change) === false) this.takenBack.add(change);
    return JSON.stringify(before) !== JSON.stringify(this.left);
  }

  /** Throws unless landings alone explain what has changed since the last look. */
  judge() {
    const { left, onTarget } = this;
    const now = this.look();
    expectSame(now.own, left.own, "the person's HEAD, stashes or other branches changed");
    check(!now.tip === !left.tip, 'the target was made or removed');
    if (now.tip !== left.tip) this.judgeCommits(left.tip, now.tip);
    const landing = this.changes.filter(({ asked }) => asked && onTarget);
    const staging = landing.filter(({ asEdits }) => !asEdits);
    this.judgeFiles(left.index, now.index, staging, 'the index');
    for (const change of this.judgeFiles(left.checkout, now.checkout, landing, 'the checkout'))
      if (change.asEdits) this.onLanding(change, 'as edits');
    this.left = now;
  }

  /** Only the changes that are landing may differ, and none of them twice. Gives those that have arrived. */
  private judgeFiles(left: Files, now: Files, landing: Change[], where: string) {
    expectSame(without(now, landing), without(left, landing), `${where} is not as the person left it`);
    for (const change of landing)
      check(timesIn(now, change.line) <= Math.max(1, timesIn(left, change.line)), `${where} has ${change.name} twice`);
    return landing.filter((change) => isIn(now, change) && !isIn(left, change));
  }

  private judgeCommits(left: string, now: string) {
    const { git } = this.repo;
    check(git('rev-list', `${now}..${left}`) === '', 'the target has lost commits');
    const history = linesOf(git('rev-list', left));
    const gained = linesOf(git('log', '--format=%H%x00%P%x00%an %cn%x00%s', `${left}..${now}`)).map((line) => {
      const [id, parents, names, subject] = line.split('\0');
      return { id, parents: parents.split(' '), names, subject };
    });
    this.readTrees([...history, ...gained.map(({ id }) => id)]);
    const ownLines = (id: string) =>
      Object.entries(without(this.tree(id), this.changes)).flatMap(([path, text]) =>
        linesOf(text).map((line) => `${path}: ${line}`),
      );
    const known = new Set(history.flatMap(ownLines));
    for (const { id, names, subject } of gained) {
      check(!names.includes(PERSON), `the person's commit "${subject}" has come to the target`);
      const foreign = ownLines(id).filter((line) => !known.has(line));
      check(foreign.length === 0, `"${subject}" brings what the target never had: ${foreign.join(', ')}`);
    }

    const [before, after] = [this.tree(left), this.tree(now)];
    const asked = this.changes.filter((change) => change.asked);
    const arrived = this.judgeFiles(before, after, asked, 'the target');
    check(arrived.length > 0, 'the target has moved, and no change has arrived');
    expectSame(without(after, arrived), without(before, arrived), 'the target has more than whole changes');
    for (const change of this.changes) {
      const added = gained.flatMap(({ id, parents }) =>
        partsIn(this.tree(id), change).filter((part) =>
          parents.every((parent) => !partsIn(this.tree(parent), change).includes(part)),
        ),
      );
      const parts = [...partsIn(before, change), ...added];
      check(new Set(parts).size === parts.length, `the target's history has ${change.name} twice`);
    }
    for (const change of arrived) this.onLanding(change, 'as commits');
  }

  private look() {
    const { root, git } = this.repo;
    const refs = linesOf(git('for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/stash'));
    const { [`refs/heads/${TARGET}`]: tip, ...others } = Object.fromEntries(
      refs.filter((line) => !line.startsWith('refs/heads/muster/')).map((line) => line.split(' ')),
    );
    const read = (path: string) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '');
    // The backlog and the reports, which Muster does write, are in folders.
    const names = readdirSync(root, { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? entry.name : []));
    return {
      tip: tip as string | undefined,
      own: { ...others, HEAD: read('.git/HEAD'), stashes: read('.git/logs/refs/stash') } as Record<string, string>,
      index: this.grep('--cached'),
      checkout: Object.fromEntries(names.map((name) => [name, read(name)])),
    };
  }

  private tree(id: string): Files {
    this.readTrees([id]);
    return this.trees.get(id);
  }

  private readTrees(ids: string[]) {
    const unread = ids.filter((id) => !this.trees.has(id));
    if (unread.length === 0) return;
    for (const id of unread) this.trees.set(id, {});
    for (const [name, text] of Object.entries(this.grep(...unread))) {
      const [id, path] = name.split(':');
      this.trees.get(id)[path] = text;
    }
  }

  /** One process reads every file of many commits. */
  private grep(...where: string[]): Files {
    const files: Files = {};
    for (const found of linesOf(this.repo.git('grep', '-z', '--threads=1', '-e', '', ...where))) {
      const [name, line] = found.split('\0');
      files[name] = `${files[name] ?? ''}${line}\n`;
    }
    return files;
  }
}
