import type { Part, Range } from '../journal/events';
import type { Git } from './git';

/** This says what a run has to bring to its target. Journals of version 1 hold only the first three fields. */
export interface Standing {
  /** The target stands at this commit. For work that lands as edits, it holds the uncommitted work too. */
  tip: string;
  /** The target is not what the run's branch was built on. */
  moved: boolean;
  /** The target already has all of the run's work. */
  holdsWork: boolean;
  /** The target lacks these parts of the run's own change. */
  missing?: Range[];
  /** To merge these changes, in this order, brings those parts. */
  parts?: Range[];
  /** The person has brought this part in by hand. */
  found?: Range;
  /** The target no longer has the commit that the run started from. */
  rewritten?: boolean;
}

/** `missing` are the parts that the target lacks, and `head` is the head of the run's branch. */
export async function standingOf(
  git: Pick<Git, 'contains'>,
  tip: string,
  head: string,
  missing: Part[],
): Promise<Standing> {
  const parts: Range[] = [];
  for (const { merged, ...own } of missing) {
    const last = parts.at(-1);
    if (merged && merged.head === last?.head) continue;
    // An earlier merge leaves out what the target had then, so it serves only while the target still has that.
    const { base, head } = merged && (await git.contains(tip, merged.base)) ? merged : own;
    if (last?.head === base) last.head = head;
    else parts.push({ base, head });
  }
  const [only = { base: head, head }, second] = parts;
  const isWhole = !second && only.head === head;
  const follows =
    isWhole && (await Promise.all([git.contains(tip, only.base), git.contains(head, tip)])).every(Boolean);
  return {
    tip,
    moved: !follows,
    holdsWork: parts.length === 0,
    parts,
    missing: missing.map(({ base, head }) => ({ base, head })),
  };
}

/**
 * Narrows a part to the run's own change where the person has merged the target into the run's branch, or has rebased
 * that branch.
 */
export async function withoutTarget(git: Git, { base, head }: Range, target: string, tip: string): Promise<Range> {
  if (!(await git.contains(head, base))) return { base: (await git.find(['merge-base', head, tip])) ?? base, head };
  const search = [
    '--first-parent',
    '--merges',
    '--fixed-strings',
    `--grep=Merge branch '${target}' into `,
    '--parents',
  ];
  const [, , merged] = (await git.run(['rev-list', '--max-count=1', ...search, `${base}..${head}`])).split(' ');
  return { base: merged && (await git.contains(merged, base)) ? merged : base, head };
}
