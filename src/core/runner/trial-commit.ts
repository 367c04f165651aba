import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { digest } from '../digest';
import { textOf } from '../files';
import { commitFailure } from '../git/commit';
import { gitOutput } from '../git/git';
import { branchInTheWay, putOnBranch } from '../git/refs';
import { headOf } from '../git/status';
import { guessMend } from '../sandbox/mend';
import { homeOf } from '../sandbox/packages';
import { mendText } from '../settings/settings';
import { plain } from '../wording';
import type { Worktree } from '../worktrees/worktree';
import type { RunContext } from './context';

const TRIED = 'trial-commit.json';
/** A hook that demands a pattern of branch names nearly always accepts one of these. */
const USUAL_PREFIXES = ['feature/', 'feat/', 'chore/', 'fix/'].map((kind) => `${kind}muster-`);
const SHARED_BRANCH = /^(main|master|trunk|dev|develop|development|staging|production|release)\b/;
const ABOUT_BRANCH =
  /^(?=.*\bbranch(\b|_))(?=.*(name|match|pattern|start|begin|convention|prefix|format|invalid|allowed|ticket))(?!.*\|.*\|.*%)/im;
const MISSING_PROGRAM = /command not found|(\d|`): .*not found$|` not found\b|^(\/usr\/bin\/)?env: .*No such file/im;

/** The run's folder keeps this, so that a later runner need not try again. */
interface Tried {
  /** This is a digest of the settings that the commit was tried with. */
  settings: string;
  prefix: string;
  passed: boolean;
}

/**
 * Makes one empty commit and drops it, so that hooks or a signer that would refuse every commit are found before an agent
 * is paid. It also finds a name for the worktrees' branches that the hooks accept.
 */
export class TrialCommit {
  branchPrefix: string;
  private readonly file: string;
  private readonly settings: string;
  private readonly earlier?: Tried;
  private trying?: Promise<void>;

  constructor(private readonly context: Pick<RunContext, 'state' | 'paths' | 'env' | 'logs' | 'sandbox'>) {
    const { worktrees, sandbox, permissions } = context.state.settings;
    this.file = join(context.paths.dir, TRIED);
    this.settings = digest(JSON.stringify([worktrees, sandbox, permissions, this.prefixes()]));
    const tried: Tried | undefined = JSON.parse(textOf(this.file) || 'null') ?? undefined;
    this.earlier = tried?.settings === this.settings ? tried : undefined;
    this.branchPrefix = this.earlier?.prefix ?? this.prefixes()[0] ?? '';
  }

  /** `worktree` is set up, and holds no work. */
  once(worktree: Worktree): Promise<void> {
    this.trying ??= this.earlier?.passed ? Promise.resolve() : this.tryIn(worktree);
    return this.trying;
  }

  /** The person's own branch has a name that their hooks accept, and may hold the ticket that a hook reads from it. */
  private prefixes(): string[] {
    const { spec, settings } = this.context.state;
    if (settings.branchPrefix) return [settings.branchPrefix];
    const { target } = spec;
    return [...(target && !SHARED_BRANCH.test(target) ? [`${target}-`] : []), 'muster-', ...USUAL_PREFIXES];
  }

  private async tryIn(worktree: Worktree): Promise<void> {
    if (!worktree.branch && (await worktree.git.find(['config', '--type=bool', 'commit.gpgSign'])) !== 'true') return;
    this.context.logs.note('Set-up', 'Trying your commit hooks and signing on an empty commit');
    const [first = '', ...others] = this.prefixes();
    let refusal = await this.commit(worktree, first);
    for (const prefix of others) {
      if (!refusal || !ABOUT_BRANCH.test(refusal)) break;
      if (await branchInTheWay(worktree.git, prefix)) continue;
      refusal = await this.commit(worktree, prefix);
    }
    // The hook's words are only read by guess, so a person who has been told once decides.
    const advice = refusal && !this.earlier ? this.adviceOn(refusal) : undefined;
    if (refusal && ABOUT_BRANCH.test(refusal)) this.branchPrefix = first;
    const tried: Tried = { settings: this.settings, prefix: this.branchPrefix, passed: !advice };
    await writeFileAtomic(this.file, JSON.stringify(tried));
    if (advice) throw new Error(`${advice} A resume with the same settings goes on regardless.\n${refusal}`);
  }

  /** Returns what the hooks said, if they refused. */
  private async commit(worktree: Worktree, prefix: string): Promise<string | undefined> {
    const { git } = worktree;
    const head = await headOf(git);
    this.branchPrefix = prefix;
    await putOnBranch(git, worktree.branch);
    const result = await git.attempt(['commit', '--quiet', '--allow-empty', '-m', 'chore: try the commit hooks']);
    await worktree.resetTo(head);
    if (result.exitCode !== 0 && result.exitCode !== 1) throw commitFailure(result);
    return result.exitCode === 0 ? undefined : plain(gitOutput(result));
  }

  /** Returns undefined for what an agent may put right, such as a red test or the wording of a message. */
  private adviceOn(refusal: string): string | undefined {
    const { sandbox, env } = this.context;
    const reload =
      'in .formation/config.yaml, and resume with --reload-settings, or with Resume with Current Settings in the editor.';
    if (ABOUT_BRANCH.test(refusal)) {
      return `A commit hook refuses the names of Muster’s branches. Set branchPrefix to a beginning that it accepts, such as "team/", ${reload}`;
    }
    const mend = sandbox && mendText(guessMend(refusal, homeOf(env)));
    if (mend) {
      return `The sandbox seems to stop a commit hook. Set ${mend}, or name the hook under sandbox.outside, ${reload}`;
    }
    if (!MISSING_PROGRAM.test(refusal)) return undefined;
    return `A commit hook needs a program that a worktree lacks. Install it, or have worktrees.setup install it ${reload}`;
  }
}

/** Returns the start of a branch name that the run has found the hooks to accept, if it has tried one. */
export function acceptedBranchPrefix({ dir }: RunContext['paths']): string | undefined {
  const tried: Tried | null = JSON.parse(textOf(join(dir, TRIED)) || 'null');
  return tried?.passed ? tried.prefix : undefined;
}
