import { join } from 'node:path';
import { digest } from '../digest';
import { checkoutGit, pathsBetween } from '../git/checkout';
import { GitError } from '../git/failure';
import type { Git } from '../git/git';
import { commitTree } from '../git/merge';
import { type Check, logOf } from '../github/checks';
import { PullRequestReader, type PullRequestState } from '../github/feedback';
import { Gh, GitHubError } from '../github/gh';
import { readNews } from '../github/news';
import { fetchPushed, push, pushRemotes } from '../github/push';
import { replyOnce } from '../github/replies';
import { remotesOf } from '../github/repository';
import type { Range } from '../journal/events';
import { branchOf } from '../journal/paths';
import type { Finding } from '../journal/state';
import { InputError } from '../problem';
import { CommandOutput } from '../processes/command-output';
import { userEnvironment } from '../processes/environment';
import { compose } from '../prompts/sections';
import { replyText } from '../reports/pull-request-text';
import { configuresAgents } from '../scopes/judges';
import { pathProblem } from '../scopes/scope';
import { oneLine, plain, short } from '../wording';
import type { Feedback, Fetched, PullRequest, Refused, Request } from '../workflows/syncing';
import type { RunBranch } from '../workflows/world';
import type { RunContext } from './context';

type Context = Pick<
  RunContext,
  'project' | 'paths' | 'state' | 'env' | 'git' | 'halt' | 'sandbox' | 'secrets' | 'copies'
>;

const ADOPTING = 'Merge the pull request as it is now into';

/** Says whether a range goes back to commits that someone has since removed from the pull request by force. */
export async function holdsRemoved(git: Git, { base, head }: Range): Promise<boolean> {
  return (await git.run(['rev-list', '--merges', '--max-count=1', `--grep=^${ADOPTING} `, `${base}..${head}`])) !== '';
}

/** Reaches the run's pull request with the person's own gh and git. */
export class GitHubPullRequest implements PullRequest {
  constructor(
    private readonly context: Context,
    private readonly branch: RunBranch,
  ) {}

  fetch(trusted?: string): Promise<Fetched | Refused> {
    return this.attempt(async (reader, git) => {
      const { state } = this.context;
      const pull = await reader.state();
      if (pull.state !== 'OPEN') return { state: pull.state === 'MERGED' ? 'merged' : 'closed' };
      const remote = await this.remoteOf(git, pull);
      const tip = await fetchPushed(git, remote, pull.headRefName, `refs/muster/${state.id}/pull-request`);
      const { head } = this.branch;
      const [isKnown, hasPushed] = await Promise.all([
        git.contains(head, tip),
        git.contains(tip, state.landed?.head ?? head),
      ]);
      const isTrusted = isKnown || (trusted && tip.startsWith(trusted));
      const refused = isTrusted ? undefined : await this.refuseStrangers(reader, git, pull, tip);
      if (refused) return refused;
      return { state: 'open', branch: `${remote}/${pull.headRefName}`, tip, isKnown, isAhead: isKnown && hasPushed };
    });
  }

  read(tip: string): Promise<Feedback | Refused> {
    return this.attempt(async (reader, git) => {
      const { remarks, failed, settled, notes } = await readNews(reader, this.context.state, tip);
      const requests: Request[] = [];
      for (const { text: problem, file, line, commit = tip, ...from } of remarks) {
        // A rebase on GitHub may have taken the comment's commit away.
        const place = (await git.commitOf(commit)) ? { line, commit } : { commit: tip };
        requests.push({ problem, from, ...(file && !pathProblem(file) ? { file, ...place } : { commit: tip }) });
      }
      for (const check of failed) {
        const from = { key: check.key, url: check.url, check: check.name };
        requests.push({ problem: await this.failureOf(reader, check), commit: tip, from });
      }
      return { requests, settled, notes };
    });
  }

  async adopt(from: string, to: string): Promise<string | undefined> {
    const { git, state } = this.context;
    const { head } = this.branch;
    const isSame = (await git.find(['diff-tree', '--quiet', head, to])) === '';
    if (isSame && (await git.contains(head, to))) return head;
    if (head !== from) return undefined;
    const message = `${ADOPTING} ${branchOf(state)}`;
    const next = (await git.contains(to, from)) ? to : await commitTree(git, `${to}^{tree}`, [from, to], message);
    return (await this.branch.move({ from, head: next })) ? next : undefined;
  }

  push(commit: string): Promise<boolean | Refused> {
    return this.attempt(async (reader, git) => {
      // A push would bring back the branch of a pull request that has been merged meanwhile.
      const pull = await reader.state();
      return pull.state === 'OPEN' && push(git, await this.remoteOf(git, pull), pull.headRefName, commit);
    });
  }

  reply(finding: Finding, commit: string): Promise<Refused | undefined> {
    return this.attempt(async (reader) => {
      if (finding.from) await replyOnce(reader, finding.from, replyText(this.context.state, finding, commit));
      return undefined;
    });
  }

  private async attempt<T>(action: (reader: PullRequestReader, git: Git) => Promise<T>): Promise<T | Refused> {
    const { project, state, env, halt } = this.context;
    const limits = { signal: halt.stopSignal };
    try {
      const reader = new PullRequestReader(new Gh(project.root, userEnvironment(env), limits), state.landed?.url ?? '');
      // A push runs only the person's own hook, on their own files.
      return await action(reader, checkoutGit(project.root, env, limits));
    } catch (error) {
      if (!(error instanceof InputError || error instanceof GitError)) throw error;
      const mayPass = error instanceof GitHubError && error.mayPass;
      return { refusal: error.message, cause: mayPass ? { kind: 'github-away' } : undefined };
    }
  }

  private async remoteOf(git: Git, { headRepository }: PullRequestState): Promise<string> {
    const wanted = headRepository?.nameWithOwner;
    const [remotes, usual] = await Promise.all([
      remotesOf(git),
      pushRemotes(git, this.context.state.spec.target ?? ''),
    ]);
    const found =
      remotes.find(({ pushes }) => pushes !== undefined && pushes === wanted?.toLowerCase()) ??
      // The repository may have been renamed since the remote was added.
      usual.flatMap((name) => remotes.find((remote) => remote.name === name) ?? [])[0];
    if (!found) throw new InputError(`No remote pushes to ${wanted}. Add one with "git remote add", and sync again.`);
    return found.name;
  }

  /** Only someone with write access can push, but they may push what a stranger wrote. */
  private async refuseStrangers(
    reader: PullRequestReader,
    git: Git,
    pull: PullRequestState,
    tip: string,
  ): Promise<Refused | undefined> {
    const { sandbox, state, copies } = this.context;
    const { head } = this.branch;
    const { outside, writable, sockets } = state.settings.sandbox;
    const isTight = sandbox && !sockets && [...outside, ...writable, ...copies].length === 0;
    const changed = await pathsBetween(git, (await git.find(['merge-base', head, tip])) ?? head, tip);
    if (isTight && !changed.some(configuresAgents)) return undefined;
    if (pull.headRefOid !== tip)
      throw new GitHubError('offline', 'GitHub has not caught up with a push yet. Sync again.');
    const commits = (await git.run(['rev-list', `${head}..${tip}`])).split('\n');
    const strangers = await reader.strangersAmong(commits, pull.viewer);
    if (strangers.length === 0) return undefined;
    return {
      refusal: `The pull request has commits by ${oneLine(strangers.join(', '))}, who may not have write access, and no sandbox would fully confine them here. Read them with "git diff ${short(head)}...${short(tip)}".`,
      cause: { kind: 'strangers', tip },
    };
  }

  /** A long log goes to a file, and the finding gets the lines that look like failures. */
  private async failureOf(reader: PullRequestReader, { name, summary, job }: Check): Promise<string> {
    const { paths, secrets } = this.context;
    const log = job === undefined ? undefined : await logOf(reader, job);
    const output = new CommandOutput(join(paths.dir, 'output', `github-${digest(`${job}`)}.log`), secrets);
    output.add(Buffer.from(log ?? 'Its log cannot be read.'));
    return compose(`The check "${oneLine(name)}" fails.`, plain(summary).slice(0, 4000), output.text());
  }
}
