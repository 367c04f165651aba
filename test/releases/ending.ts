import type { TestProject } from '../support/project';
import { journalsIn } from './journals';

/** A run records each of these facts equally often, however often it is interrupted. */
const COUNTED = /^(work\.(committed|reviewed|rebased|merged)|task\.|finding\.|round\.ended|plan\.approved|run\.landed)/;

/**
 * Describes how a run has ended, given its `--json` output. It leaves out Muster's own wording, which may change, and
 * all that differs between two runs of one scenario, such as times and commit ids.
 */
export function endingOf(p: TestProject, { status, branch, landed, tasks, members, findings }) {
  const lines = (...args: string[]) => p.git(...args).split('\n');
  const events = journalsIn(p.root).flatMap((journal) => journal.events);
  const facts = events.flatMap((event) => event.facts ?? []).filter(({ kind }) => COUNTED.test(kind));
  const commits = lines('log', '--format=%p:%s', branch ?? 'main');
  return {
    status,
    landed: landed?.form ?? null,
    parts: [...tasks, ...members].map(({ id, status, fixRounds = 0 }) => `${id} ${status} ${fixRounds}`),
    findings: findings.map(({ subject, id, state }) => `${subject} ${id} ${state}`).sort(),
    facts: facts.map(({ kind, subject = '' }) => `${kind} ${subject}`.trim()).sort(),
    commits: commits.filter((line) => !/^\w+ /.test(line)).length,
    trees: lines('rev-parse', 'main^{tree}', `${branch ?? 'main'}^{tree}`),
    uncommitted: lines('status', '--porcelain', '--untracked-files=all'),
    worktrees: p.worktrees().length,
  };
}
