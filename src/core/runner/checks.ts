import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { headOf } from '../git/status';
import type { CheckResult } from '../journal/events';
import { isPersonsOwn } from '../journal/review';
import { factsOf } from '../journal/state';
import { CommandOutput } from '../processes/command-output';
import { isProgram, runShell } from '../processes/shell-command';
import { mendAdvice } from '../prompts/retries';
import { homeOf } from '../sandbox/packages';
import type { ConfinedLine } from '../sandbox/standby';
import { mendText, type SandboxMend } from '../settings/settings';
import { findMissing } from '../shell/missing-command';
import { count, oneLine, plain } from '../wording';
import { isSlow, takenAsGreen } from '../workflows/stages/integration';
import { SetupFailure, type Worktree } from '../worktrees/worktree';
import { lineFor } from './command-line';
import type { RunContext } from './context';
import { GreenTrees } from './green-trees';
import { Halted } from './halt';
import { findMend } from './sandbox-diagnosis';
import { conditionsOf } from './supply';

type Context = Pick<
  RunContext,
  'project' | 'state' | 'halt' | 'env' | 'git' | 'sandbox' | 'mark' | 'paths' | 'secrets' | 'copies'
> & { logs: Pick<RunContext['logs'], 'note' | 'whileRunning'> };

type Ran = Omit<CheckResult, 'commit' | 'flaky'>;

type InFreshWorktree = <T>(commit: string, use: (worktree: Worktree) => Promise<T>) => Promise<T>;

/** The check of `head` runs beside a proof. When it ends, `limit` says for how many more milliseconds the proof may run. */
export interface Rival {
  head: string;
  limit: Promise<number>;
}

const GREEN_OUTPUT_CHARS = 2000;
const MAX_REMOVED = 20;
const WHOLE_CHECKS_AT_ONCE = 2;

/** Runs the project's own commands: set-up, `verify` and `check`. */
export class Checks {
  private readonly lanes: Record<'check' | 'verify', LimitFunction>;
  private readonly greenTrees: GreenTrees;
  /** This holds the green results of each command. */
  private readonly greens = new Map<string, CheckResult[]>();
  private readonly trees = new Map<string, string>();
  /** Worktrees are set up side by side, and one diagnosis serves them all. */
  private setupMend?: Promise<SandboxMend | undefined>;
  /** Each of these ends the proof that runs beside the check of a commit. */
  private readonly endProof = new Map<string, () => Promise<unknown>>();
  private serial = 0;

  constructor(
    protected readonly context: Context,
    private readonly inFreshWorktree?: InFreshWorktree,
  ) {
    const { maxChecks, maxParallel } = context.state.settings.limits;
    const verify = pLimit(maxChecks ?? 2 * maxParallel);
    this.lanes = { verify, check: maxChecks === null ? pLimit(WHOLE_CHECKS_AT_ONCE) : verify };
    this.greenTrees = new GreenTrees(context.project, () => conditionsOf(context));
    for (const { result } of factsOf(context.state, 'work.checked')) {
      if (result.green && !result.remembered) this.remember(result);
    }
  }

  async setUp(worktree: Worktree): Promise<void> {
    try {
      await worktree.setUp((command) => {
        this.context.logs.note('Set-up', oneLine(command));
        return this.shell(worktree, command);
      });
    } catch (error) {
      const { setup: command } = this.context.state.settings.worktrees;
      if (!(error instanceof SetupFailure) || error.output === undefined || !command) throw error;
      this.setupMend ??= this.mendFor(await headOf(worktree.git), { command, output: error.output });
      const mend = await this.setupMend;
      if (!mend) throw error;
      throw new SetupFailure(`${mendAdvice(`The set-up command "${command}" fails`, mend)}\n${error.output.trim()}`);
    }
  }

  /** Sets up a spare worktree, until it is `givenUp`. Whoever needs the worktree looks into a failure. */
  async setUpAhead(worktree: Worktree, givenUp: AbortSignal): Promise<void> {
    givenUp.throwIfAborted();
    await worktree.setUp((command) => this.shell(worktree, command, undefined, [givenUp]));
  }

  /** Finds the setting that makes a command pass on the run's base, if the sandbox is why it is red there. */
  async mendFor(
    commit: string,
    { command, output }: Pick<Ran, 'command' | 'output'>,
  ): Promise<SandboxMend | undefined> {
    const { sandbox, state, env, logs, project } = this.context;
    const { inFreshWorktree } = this;
    if (!inFreshWorktree || !isPersonsOwn(state, commit) || !sandbox?.command(command, project.root)) return undefined;
    // No agent has left anything in a fresh worktree. A scheduler's base holds agents' work, and is never unconfined.
    const attempt = (mend: SandboxMend): Promise<Ran> =>
      inFreshWorktree(commit, async (worktree) => {
        logs.note('Sandbox', `Trying your own commit with ${mendText(mend)}, to see if the sandbox makes it red`);
        const isSetup = command === state.settings.worktrees.setup;
        await worktree.setUp(async (setup) => (isSetup ? { green: true, output: '' } : this.shell(worktree, setup)));
        return this.shell(worktree, command, mend);
      });
    return findMend({ command, output, home: homeOf(env), trusted: !state.spec.parent, attempt }).catch((error) => {
      if (error instanceof SetupFailure) return undefined;
      throw error;
    });
  }

  /** Returns the first red result, or one green one for all. `commands` is not empty, and `commit` is checked out. */
  async run(worktree: Worktree, commit: string, commands: string[]): Promise<CheckResult> {
    const known = await this.greenAt(commit, commands);
    const unknown = commands.filter((command) => !known.has(command));
    const results = unknown.length > 0 ? await this.runEach(worktree, commit, unknown) : [];
    for (const result of results) await this.noteForLaterRuns(result);
    const last = results.at(-1) ?? { ...([...known.values()][0] as CheckResult), commit, flaky: false, ms: 0 };
    if (!last.green || commands.length === 1) return last;
    const ms = results.reduce((sum, result) => sum + result.ms, 0);
    return {
      ...last,
      command: count(commands.length, 'verify command'),
      flaky: results.some(({ flaky }) => flaky),
      ms,
    };
  }

  /** Runs the commands up to the first that is red, whatever is known of them. */
  async runEach(worktree: Worktree, commit: string, commands: string[]): Promise<CheckResult[]> {
    const results: CheckResult[] = [];
    if (worktree.stale) await worktree.restore(commit);
    const removed = (await worktree.removeUntracked()).slice(0, MAX_REMOVED);
    const broken = await this.setUp(worktree).catch((error) => this.setupResult(error, commit));
    if (broken) return [broken];
    worktree.clean = false;
    for (const command of commands) {
      if (results.length > 0) await this.undoCommand(worktree, commit);
      const result = { ...(await this.inTurn(command, () => this.twiceIfRed(worktree, commit, command))), commit };
      results.push(result.green || removed.length === 0 ? result : { ...result, removed });
      if (!result.green) break;
      this.remember(result);
    }
    await worktree.restore(commit);
    return results;
  }

  async knownGreen(commit: string, command: string): Promise<CheckResult | undefined> {
    return (await this.greenAt(commit, [command])).get(command);
  }

  /** Returns a green result if an earlier run found the project's check green on this commit's tree. */
  async greenBefore(commit: string, command: string): Promise<CheckResult | undefined> {
    const ms = this.greenTrees.isEmpty ? undefined : this.greenTrees.timeOf(await this.treeOf(commit), command);
    return ms === undefined ? undefined : { ...takenAsGreen(command, commit, ms), remembered: true };
  }

  /** Runs a command once on a tree that may be wanted later. Only a green result counts, and only for that tree. */
  async ahead(worktree: Worktree, commit: string, command: string, givenUp: AbortSignal): Promise<void> {
    if (await this.knownGreen(commit, command)) return;
    await worktree.removeUntracked();
    await this.setUpAhead(worktree, givenUp);
    const ran = await this.inTurn(command, async () =>
      givenUp.aborted ? undefined : this.shell(worktree, command, undefined, [givenUp]),
    );
    if (ran?.outputFile) rmSync(ran.outputFile, { force: true });
    if (!ran?.green || givenUp.aborted) return;
    const result = { ...ran, commit, flaky: false };
    this.remember(result);
    await this.noteForLaterRuns(result);
  }

  /** Runs a command once for a proof, and leaves nothing behind. Returns undefined if it had to give way to `rival`. */
  async once(worktree: Worktree, commit: string, command: string, rival?: Rival): Promise<CheckResult | undefined> {
    await worktree.removeUntracked();
    const broken = await this.setUp(worktree).catch((error) => this.setupResult(error, commit));
    worktree.clean = false;
    if (broken) return broken;
    const ran = await this.inTurn(command, () =>
      rival ? this.beside(rival, worktree, command) : this.shell(worktree, command),
    );
    const missing = ran && !ran.green && !ran.timedOut ? await this.missingFrom(worktree, ran) : undefined;
    await worktree.restore(commit);
    await worktree.removeUntracked();
    if (!ran) return undefined;
    const { outputFile, ...result } = ran;
    if (outputFile) rmSync(outputFile, { force: true });
    return { ...result, commit, flaky: false, ...(missing && { missing }) };
  }

  private async beside({ head, limit }: Rival, worktree: Worktree, command: string): Promise<Ran | undefined> {
    const [cut, late, ended] = [new AbortController(), new AbortController(), new AbortController()];
    const running = this.shell(worktree, command, undefined, [cut.signal, late.signal]);
    this.endProof.set(head, () => {
      cut.abort();
      return Promise.allSettled([running]);
    });
    limit
      .then((ms) => sleep(ms, undefined, { signal: ended.signal }))
      .then(
        () => late.abort(),
        () => cut.abort(),
      );
    try {
      const ran = await running;
      if (cut.signal.aborted && ran.outputFile) rmSync(ran.outputFile, { force: true });
      return cut.signal.aborted ? undefined : { ...ran, timedOut: ran.timedOut || late.signal.aborted };
    } finally {
      this.endProof.delete(head);
      ended.abort();
    }
  }

  /** Unless `limits.maxChecks` is set, a task's own tests never wait behind the project's whole suite. */
  private inTurn<T>(command: string, run: () => Promise<T>): Promise<T> {
    return this.lanes[command === this.context.state.settings.check ? 'check' : 'verify'](run);
  }

  protected async noteForLaterRuns(result: CheckResult): Promise<void> {
    const { settings, spec } = this.context.state;
    if (result.command !== settings.check || spec.review?.untrusted) return;
    if (isSlow(result) || !this.greenTrees.isEmpty) this.greenTrees.note(await this.treeOf(result.commit), result);
  }

  private treeOf(commit: string): Promise<string> {
    return this.context.git.run(['rev-parse', `${commit}^{tree}`]);
  }

  protected remember(result: CheckResult): void {
    this.greens.set(result.command, [...(this.greens.get(result.command) ?? []), result]);
  }

  /** Finds the commands that have been green on this commit's tree. It asks git only if it must compare trees. */
  private async greenAt(commit: string, commands: string[]): Promise<Map<string, CheckResult>> {
    const earlier = commands.flatMap((command) => this.greens.get(command) ?? []);
    const unread = [...new Set([commit, ...earlier.map((result) => result.commit)])].filter(
      (id) => !this.trees.has(id),
    );
    if (earlier.some((result) => result.commit !== commit) && unread.length > 0) {
      const input = unread.map((id) => `${id}^{tree}\n`).join('');
      const trees = await this.context.git.run(['cat-file', '--batch-check=%(objectname)'], { input });
      for (const [index, tree] of trees.split('\n').entries()) this.trees.set(unread[index] ?? '', tree);
    }
    const treeOf = (id: string): string => this.trees.get(id) ?? id;
    return new Map(
      earlier.filter((result) => treeOf(result.commit) === treeOf(commit)).map((result) => [result.command, result]),
    );
  }

  /** Where a change of lockfile breaks the set-up, that change is what is red. */
  private setupResult(error: unknown, commit: string): CheckResult {
    if (!(error instanceof SetupFailure)) throw error;
    const command = this.context.state.settings.worktrees.setup ?? '';
    return {
      command,
      commit,
      green: false,
      flaky: false,
      timedOut: false,
      exitCode: null,
      output: error.message,
      ms: 0,
    };
  }

  private async twiceIfRed(worktree: Worktree, commit: string, command: string): Promise<Omit<CheckResult, 'commit'>> {
    const first = await this.shell(worktree, command);
    if (first.green || first.timedOut) return { ...first, flaky: false };
    // The proof may hold a port or a database that the command needs.
    await this.endProof.get(commit)?.();
    await this.undoCommand(worktree, commit);
    const second = await this.shell(worktree, command);
    if (first.outputFile && !second.green) rmSync(first.outputFile, { force: true });
    const missing = second.green || second.timedOut ? undefined : await this.missingFrom(worktree, second);
    return { ...second, flaky: second.green, ...(missing && { missing }) };
  }

  /** The next command must not pass because of what the last one left behind. */
  private async undoCommand(worktree: Worktree, commit: string): Promise<void> {
    await worktree.restore(commit);
    await worktree.removeUntracked();
    worktree.clean = false;
  }

  private async missingFrom(
    { dir, git }: Worktree,
    { command, exitCode, output }: Ran,
  ): Promise<CheckResult['missing']> {
    const { env, mark } = this.context;
    const exists = (name: string): Promise<boolean> => isProgram(name, { cwd: dir, env, mark });
    const missing = await findMissing({ line: command, dir, exitCode, output, isProgram: exists });
    if (!missing?.file) return missing;
    const { name, file } = missing;
    if (file.includes('node_modules/')) return { name, file: file.replace(/node_modules\/.*/, 'package.json') };
    // No task can commit a file that git ignores, or one outside the repository.
    const { exitCode: code } = await git.attempt(['check-ignore', '--quiet', '--', `./${file}`]);
    return code === 1 ? missing : { name };
  }

  private async shell(worktree: Worktree, command: string, mend?: SandboxMend, ends: AbortSignal[] = []): Promise<Ran> {
    const { env, mark, state, halt, sandbox, project, paths, secrets } = this.context;
    const policy = sandbox?.command(command, worktree.dir, mend);
    const folders = { checkout: project.root, worktree: worktree.dir, home: homeOf(env) };
    const serial = this.serial++;
    const kept = new CommandOutput(join(paths.dir, 'output', `${Date.now()}-${serial}.log`), secrets);
    const began = performance.now();
    const line = lineFor(command, command === state.settings.worktrees.setup, folders);
    const run = (confined: ConfinedLine): ReturnType<typeof runShell> =>
      runShell({
        command: confined.command,
        output: kept,
        cwd: worktree.dir,
        env: { ...env, ...confined.env, CI: 'true', PORT: worktree.ports?.name },
        mark: `${mark}/command-${serial}`,
        timeoutMs: state.settings.limits.checkMinutes * 60_000,
        signal: AbortSignal.any([halt.stopSignal, ...ends]),
      });
    const running =
      sandbox && policy
        ? sandbox.launchers.confine(policy, line, (text) => kept.add(Buffer.from(text)), run)
        : run({ command: line, env: {} });
    const { exitCode, timedOut, output } = await this.context.logs.whileRunning(command, running);
    if (halt.stopSignal.aborted) throw new Halted();
    const green = exitCode === 0 && !timedOut;
    const text = plain(output);
    const ms = Math.round(performance.now() - began);
    if (green) kept.removeFile();
    const outputFile = kept.file;
    return {
      command,
      green,
      timedOut,
      exitCode,
      output: green ? lastLines(text) : text,
      ms,
      ...(outputFile && { outputFile }),
    };
  }
}

/** Keeps the end of a green command's output, where its totals are. */
function lastLines(text: string): string {
  return text.length > GREEN_OUTPUT_CHARS ? text.slice(-GREEN_OUTPUT_CHARS).replace(/^.*\n(?=.)/, '') : text;
}
