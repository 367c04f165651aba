import { join } from 'node:path';
import { runEnvironment } from '../agents/program-search';
import { Git } from '../git/git';
import { describeProblem, errorsIn, type Problem, type Remedy } from '../problem';
import { findProject, type Project } from '../project';
import { findSandbox, type SandboxSupport } from '../sandbox/tools';
import { loadSettings, settingsPath } from '../settings/reader';
import { resolveSettings } from '../settings/resolve';
import { DEFAULT_AGENT, type Settings } from '../settings/settings';
import { definitionOf } from '../skills/agent-choice';
import { listSkills } from '../skills/catalog';
import { count } from '../wording';
import { billingOf } from './agents';
import { checkAgents } from './doctor-agents';
import type { Host } from './host';
import { sandboxGaps } from './sandbox';
import { check, type SetupCheck, type Verdict } from './setup-check';
import { installedAgents } from './stand-in';
import { requirePrograms } from './start-checks';

/** This is the first version whose `rev-parse` takes `--end-of-options`. */
const OLDEST_GIT = '2.30';

/** Call this only in a trusted folder, because it starts git and each configured agent. It calls no model. */
export async function checkSetup(dir: string, host: Host): Promise<SetupCheck[]> {
  const project = findProject(dir);
  const root = project?.root ?? dir;
  const file = loadSettings(root);
  const settings = resolveSettings({ file: file.value, env: host.env });
  const env = runEnvironment(host.env, settings);
  const git = new Git(root, env);
  const [installed, sandbox] = await Promise.all([
    installedAgents(root, settings, file.value, host.env),
    settings.permissions === 'sandbox' ? findSandbox(host.installation, env) : undefined,
  ]);
  const checks = await Promise.all([
    check('Git', () => gitVerdict(git)),
    check('Repository', () => repositoryVerdict(git, project)),
    check('Settings', async () => {
      await requirePrograms(root, settings, host);
      return settingsVerdict(root, settings, file.problems);
    }),
    check('Skills', () => skillsVerdict(root, host)),
    checkAgents(installed, { root, env, settings, sandbox }),
    check('Sandbox', () => sandboxVerdict(root, settings, sandbox, env)),
    check('Billing', () => billingVerdict(settings, installed.standIns, env)),
  ]);
  return checks.flat();
}

function billingVerdict(settings: Settings, standIns: string[], env: NodeJS.ProcessEnv): Verdict {
  if (standIns.length > 0 || settings.agent.default !== DEFAULT_AGENT)
    return { ok: true, detail: 'Each agent uses the account or the key that it is signed in with.' };
  return { ok: true, detail: billingOf({ ...env, ...definitionOf(settings, DEFAULT_AGENT).env }).description };
}

async function gitVerdict(git: Git): Promise<Verdict> {
  const detail = await git.run(['--version']);
  const version = /\d+\.\d+/.exec(detail)?.[0] ?? '0';
  if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return { ok: true, detail };
  return { ok: false, detail, advice: `Install git ${OLDEST_GIT} or newer.` };
}

async function repositoryVerdict(git: Git, project: Project | undefined): Promise<Verdict> {
  if (!project) {
    return { ok: false, detail: `${git.dir} is not in a git repository.`, advice: 'Run "git init", and commit.' };
  }
  const { root } = project;
  if (!(await git.commitOf('HEAD'))) {
    return { ok: false, detail: `${root} has no commit yet.`, advice: 'Make a first commit: agents build on one.' };
  }
  if ((await git.attempt(['var', 'GIT_COMMITTER_IDENT'])).exitCode !== 0) {
    const advice = 'Set user.name and user.email with "git config": Muster commits as you.';
    return { ok: false, detail: `Git does not know who commits in ${root}.`, advice };
  }
  const branch = await git.find(['symbolic-ref', '--quiet', '--short', 'HEAD']);
  if (branch) return { ok: true, detail: `${root}, on ${branch}` };
  return { ok: true, detail: `${root}, on a detached HEAD`, advice: 'Check out a branch for runs to land on.' };
}

function withProblems(summary: string, problems: Problem[]): Verdict {
  return { ok: errorsIn(problems).length === 0, detail: [summary, ...problems.map(describeProblem)].join('\n') };
}

function settingsVerdict(root: string, { check: command }: Settings, problems: Problem[]): Verdict {
  if (errorsIn(problems).length > 0) return withProblems(`${settingsPath(root)} cannot be used.`, problems);
  if (command) return withProblems(`Results are tested with: ${command}`, problems);
  const remedy: Remedy = { kind: 'set-check' };
  return { ...withProblems('There is no "check" command, so results are untested.', problems), remedy };
}

function skillsVerdict(root: string, host: Host): Verdict {
  const entries = listSkills(root, join(host.installation, 'skills'));
  const own = entries.filter(({ builtIn }) => !builtIn).length;
  const problems = entries.flatMap((entry) => entry.problems);
  return withProblems(`${count(entries.length, 'skill')}, ${own} of them this project's own.`, problems);
}

/** A run works without one, so this check never fails. */
function sandboxVerdict(
  root: string,
  { permissions }: Settings,
  support: SandboxSupport | undefined,
  env: NodeJS.ProcessEnv,
): Verdict {
  if (!support) return { ok: true, detail: `Not used, since "permissions" is ${permissions}.` };
  if ('missing' in support) {
    const detail = `None works here: ${support.missing}. Agents ask before shell commands, and tests run unconfined.`;
    return { ok: true, detail, advice: support.advice };
  }
  return { ok: true, detail: ['Shell commands, tests and hooks run confined.', ...sandboxGaps(root, env)].join('\n') };
}
