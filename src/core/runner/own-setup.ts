import { appendFileSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hookLogsAmong, hookTexts } from '../agents/claude/hook-logs';
import { smallText } from '../files';
import { checkoutGit } from '../git/checkout';
import { Git, onPaths } from '../git/git';
import { changesIn } from '../git/status';
import { redact } from '../secrets';
import { agentFilesIn, copyIn, lackedBy, takeOut } from '../worktrees/agent-files';
import type { RunContext } from './context';

type Context = Pick<RunContext, 'project' | 'paths' | 'state' | 'env' | 'secrets' | 'copies' | 'sandbox'> & {
  logs: Pick<RunContext['logs'], 'note'>;
};

/** Brings the person's own agent set-up into a worktree for one call, and takes it and its hooks' logs out again. */
export class OwnSetup {
  private listed?: Promise<string[]>;
  private readonly told = new Set<string>();

  constructor(private readonly context: Context) {}

  /** Returns the paths of the copies. */
  async enter(git: Git): Promise<string[]> {
    const paths = await this.filesFor(git);
    copyIn(this.context.project.root, git.dir, paths);
    return paths;
  }

  /** Says whether the person has hooks, which may have left other files too. It is safe to repeat. */
  async leave(dir: string, prompt: string): Promise<boolean> {
    const { project, env, sandbox } = this.context;
    // A stop ends the run's own git, and an agent that finishes just then must leave nothing for its commit.
    const git = new Git(dir, env, { hooks: sandbox?.hooks });
    takeOut(git.dir, await this.filesFor(git));
    const hooks = hookTexts(project.root, env);
    if (hooks.length > 0) await this.moveLogs(git, hooks, prompt);
    return hooks.length > 0;
  }

  private async filesFor(git: Git): Promise<string[]> {
    const { project, env } = this.context;
    this.listed ??= agentFilesIn(checkoutGit(project.root, env), env);
    return lackedBy(git, await this.listed);
  }

  private async moveLogs(git: Git, hooks: string[], prompt: string): Promise<void> {
    const { state, paths, secrets, logs, copies } = this.context;
    const { dir } = git;
    const changes = (await changesIn(git)).filter(
      ({ path }) => !copies.includes(path) && lstatSync(join(dir, path), { throwIfNoEntry: false })?.isFile(),
    );
    const streams = state.calls
      .filter(({ cwd }) => cwd === dir)
      .map(({ stream }) => join(paths.streams, `${stream}.jsonl`));
    const found = hookLogsAmong(
      changes.map(({ path }) => path),
      { hooks, dir, prompt, streams },
    );
    const kept = join(paths.dir, 'output', 'hooks.log');
    for (const path of found) {
      mkdirSync(dirname(kept), { recursive: true });
      appendFileSync(kept, `==> ${path} <==\n${redact(smallText(join(dir, path)), secrets)}\n`);
      if (!this.told.has(path)) logs.note('Hooks', `${path} is taken for a hook's log, and is moved to ${kept}`);
      this.told.add(path);
    }
    const added = await lackedBy(git, found);
    takeOut(dir, added);
    const tracked = found.filter((path) => !added.includes(path));
    if (tracked.length > 0) await git.run(...onPaths(['restore', '--source=HEAD', '--staged', '--worktree'], tracked));
  }
}
