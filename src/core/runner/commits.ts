import { digest } from '../digest';
import { type CommitResult, commitWork, patchOfWork } from '../git/commit';
import { beginMerge, merge } from '../git/merge';
import { protectCommit, putOnBranch } from '../git/refs';
import { headOf } from '../git/status';
import { redact } from '../secrets';
import { listed } from '../wording';
import { scopesOf } from '../workflows/grants';
import type { Commit, Commits, LeasedWorktree } from '../workflows/world';
import type { RunContext } from './context';
import type { ScopeDecisions } from './scope-requests';
import type { GitWorktrees } from './worktrees';

/** Commits and merges in leased worktrees. */
export class GitCommits implements Commits {
  constructor(
    private readonly context: Pick<RunContext, 'state' | 'journal' | 'git' | 'secrets' | 'reports'>,
    private readonly worktrees: GitWorktrees,
    private readonly scopeRequests: ScopeDecisions,
  ) {}

  async commit(key: string, leased: LeasedWorktree, { subject, ...request }: Commit): Promise<CommitResult> {
    const { state, secrets, journal, reports, git } = this.context;
    const worktree = await this.worktrees.open(leased, request.parent);
    const patch = `out-of-scope-${subject || 'run'}-${digest(key, 6)}.patch`;
    const result = await commitWork(worktree.git, {
      ...request,
      scopes: scopesOf(state, subject, request.scopes),
      objection: async (path) => {
        const asker = { subject, scopes: request.scopes, dir: leased.dir, head: request.parent };
        if (!(await this.scopeRequests.changesChecksOf(asker, path))) return undefined;
        return `${path} was granted for its dependencies, and its scripts or its settings of tests and linters were changed too. Those judge the work. Undo that part, or ask for ${path} again, and a person decides.`;
      },
      message: redact(request.message, secrets),
      step: `${state.id}/${key}`,
      setupFiles: worktree.setupFiles,
      branch: worktree.branch,
      secrets,
      leaveOut: (paths) => {
        const text = `compiled files that git does not ignore, removed and not committed: ${listed(paths)}`;
        journal.append({ type: 'facts.recorded', facts: [{ kind: 'remark.made', subject, text }] });
      },
      setAside: (paths, text) => {
        if (state.steps.has(`${key}/set-aside`)) return;
        reports.attach(patch, text);
        const remark = `out of scope, taken out and saved as ${patch}: ${listed(paths)}`;
        const facts = [{ kind: 'remark.made' as const, subject, text: remark }];
        journal.append({ type: 'facts.recorded', key: `${key}/set-aside`, facts });
      },
    });
    worktree.stale ||= worktree.hasHooks;
    // Until the worktree is released its HEAD holds the commit, so nothing else waits for this.
    if (result.kind === 'committed')
      worktree.kept = protectCommit(git, state.id, result.head).then(
        () => true,
        () => false,
      );
    return result;
  }

  async catchUp(leased: LeasedWorktree, head: string, onto: string): Promise<string | undefined> {
    const worktree = await this.worktrees.open(leased, head);
    const { git } = worktree;
    if (await git.contains(onto, await headOf(git))) {
      // Git carries the edits over, or refuses and changes nothing.
      await git.attempt(['checkout', '--quiet', ...worktree.at(onto)]);
    } else if (await worktree.isAt(head)) {
      await putOnBranch(git, worktree.branch);
      await merge(git, onto, 'Merge the newer head into the work');
    }
    const now = await headOf(git);
    if (!(await git.contains(now, onto))) return undefined;
    worktree.kept = undefined;
    return now;
  }

  async beginMerge(leased: LeasedWorktree, onto: string, commit: string): Promise<string[]> {
    const worktree = await this.worktrees.open(leased, onto);
    worktree.clean = false;
    return beginMerge(worktree.git, onto, commit);
  }

  async abandonMerge(key: string, leased: LeasedWorktree, subject: string, onto: string): Promise<void> {
    const { reports } = this.context;
    const worktree = await this.worktrees.open(leased, onto);
    const patch = await patchOfWork(worktree.git, onto, worktree.setupFiles);
    if (patch) reports.attach(`failed-merge-${subject || 'run'}-${digest(key, 6)}.patch`, patch);
    await worktree.resetTo(onto);
  }
}
