import { join } from 'node:path';
import { runEnvironment } from '../agents/program-search';
import { smallText } from '../files';
import { findSecrets } from '../find-secrets';
import { checkoutGit, currentBranch, filesToCopy, snapshot, uncommittedPaths } from '../git/checkout';
import { branchInTheWay } from '../git/refs';
import type { RunSpec } from '../journal/events';
import { pathWithin } from '../path-within';
import { InputError } from '../problem';
import { pathVariable } from '../processes/environment';
import { isProgram } from '../processes/shell-command';
import type { Project } from '../project';
import { isDotenv } from '../secrets';
import type { Settings } from '../settings/settings';
import { firstProgram } from '../shell/missing-command';
import { count, oneLine } from '../wording';
import { agentFilesIn } from '../worktrees/agent-files';
import { worktreesRoot } from '../worktrees/location';
import { Cancelled, type Host } from './host';
import type { RunRequest } from './request';

const FILES_SHOWN = 30;

export interface Checkout {
  head: string | null;
  target: string | null;
  branchPrefix?: string;
  /** Lists the uncommitted files that a worktree would not hold. It is empty for a run that only reads. */
  uncommitted: string[];
}

/** Looks at the user's checkout, and throws an `InputError` where a run cannot start from it. */
export async function inspectCheckout(
  project: Project,
  writing: boolean,
  request: RunRequest,
  settings: Settings,
  host: Host,
): Promise<Checkout> {
  const git = checkoutGit(project.root, host.env);
  // An attached file that git does not track is no part of the person's work, so no snapshot commits it.
  const attached = (request.attach ?? []).flatMap((path) => pathWithin(project.root, path) || []);
  const [head = null, target, changed, copies, agentFiles, identity, inTheWay] = await Promise.all([
    git.commitOf('HEAD'),
    currentBranch(git),
    writing ? uncommittedPaths(git) : [],
    writing ? filesToCopy(git, [...settings.worktrees.copy, ...attached]) : [],
    // An agent gets copies of these. They join the work only if the person asks for that.
    writing && request.dirty !== 'include' ? agentFilesIn(git, host.env) : [],
    writing ? git.attempt(['var', 'GIT_COMMITTER_IDENT']) : undefined,
    branchInTheWay(git, settings.branchPrefix ?? 'muster/'),
  ]);
  if (writing && inTheWay && settings.branchPrefix) {
    throw new InputError(
      `Git cannot make branches under ${settings.branchPrefix} while there is a branch ${inTheWay}. Rename that branch, or set another branchPrefix.`,
    );
  }
  const branchPrefix = settings.branchPrefix ?? (inTheWay && 'muster-');
  if (!writing) return { head, target, branchPrefix, uncommitted: [] };
  if (!head)
    throw new InputError(
      'This repository has no commit yet, and a run that writes needs one to start from. Commit your files first.',
    );
  const onlyReports = request.review?.ref !== undefined && !request.review.fix;
  if (identity?.exitCode !== 0 && !onlyReports) {
    throw new InputError(
      'Git does not know who you are, so nothing could be committed. Set user.name and user.email with "git config".',
    );
  }
  if (request.land && target === null)
    throw new InputError(
      'HEAD is detached, so there is no branch to land on. Finish any rebase that is under way, or switch to a branch.',
    );
  const root = worktreesRoot(project, settings, host.env);
  if (pathWithin(project.root, root) !== undefined) {
    throw new InputError(
      `Worktrees would be in ${root}, inside the repository, where its tests would find them. Set worktrees.root or MUSTER_HOME to a folder outside it.`,
    );
  }
  // Git lists a linked folder as one file.
  const linked = changed.filter((path) => agentFiles.some((file) => file.startsWith(`${path}/`)));
  const ignored = new Set([
    ...copies,
    ...agentFiles,
    ...linked,
    request.plan && pathWithin(project.root, request.plan),
  ]);
  return {
    head,
    target,
    branchPrefix,
    uncommitted: changed.filter((path) => !ignored.has(path) && !isDotenv(path) && !path.endsWith('/')),
  };
}

/** Refuses a `setup` or `check` that cannot even start. A `setup` may itself install what `check` needs. */
export async function requirePrograms(root: string, settings: Settings, host: Host): Promise<void> {
  const { setup } = settings.worktrees;
  const line = setup || settings.check;
  const name = line && firstProgram(line);
  const env = runEnvironment(host.env, settings);
  if (!name || (await isProgram(name, { cwd: root, env, mark: 'probe' }))) return;
  throw new InputError(
    `The ${setup ? 'set-up command' : 'check'} "${oneLine(line)}" needs ${name}, which is not on PATH. Install it, or ` +
      'change the command in .formation/config.yaml. If it works in your terminal, start Muster from there, or quit ' +
      `the editor and start it from there.\nPATH is ${env[pathVariable(env)] ?? 'not set'}`,
  );
}

/** Returns the commit that the run builds on. It includes uncommitted work only if the person says so. */
export async function chooseBase(
  project: Project,
  { head, uncommitted }: Checkout,
  request: RunRequest,
  host: Host,
): Promise<Pick<RunSpec, 'base' | 'snapshot'>> {
  if (!head || uncommitted.length === 0) return { base: head };
  const more = uncommitted.length > FILES_SHOWN ? [`…and ${uncommitted.length - FILES_SHOWN} more`] : [];
  const list = [...uncommitted.slice(0, FILES_SHOWN).map((path) => oneLine(path, 200)), ...more]
    .map((line) => `  ${line}`)
    .join('\n');
  const text = `Your checkout has ${count(uncommitted.length, 'uncommitted file')}, which the agents’ worktrees would not hold.`;
  if (!request.dirty && !host.person)
    throw new InputError(`${text}\n${list}\nCommit them, or pass --dirty include or --dirty ignore.`);
  const choices = [
    { id: 'include', label: 'Include Them' },
    { id: 'ignore', label: 'Ignore Them' },
  ];
  const choice = request.dirty ?? (await host.person?.choose({ text, detail: list, choices }));
  if (choice === undefined) throw new Cancelled();
  if (choice === 'ignore') return { base: head };
  const secrets = findSecrets(host.env, [smallText(join(project.root, '.env'))]);
  const leak = uncommitted.find((path) =>
    secrets.some((secret) => smallText(join(project.root, path)).includes(secret)),
  );
  if (leak)
    throw new InputError(
      `${leak} holds the value of a key, so it cannot be included. Have git ignore it, and list it under worktrees.copy.`,
    );
  const commit = await snapshot(checkoutGit(project.root, host.env), head, uncommitted);
  return { base: commit, snapshot: commit };
}
