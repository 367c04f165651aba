import { join } from 'node:path';
import { probeAgent } from '../agents/probe';
import { findProgram } from '../agents/program';
import { runEnvironment } from '../agents/program-search';
import { Git } from '../git/git';
import { describeProblem, errorsIn, messageOf, type Problem, type Remedy } from '../problem';
import { findProject, type Project } from '../project';
import { findSandbox } from '../sandbox/tools';
import { loadSettings, settingsPath } from '../settings/reader';
import { resolveSettings } from '../settings/resolve';
import { DEFAULT_AGENT, type Settings } from '../settings/settings';
import { definitionOf } from '../skills/agent-choice';
import { listSkills } from '../skills/catalog';
import { count } from '../wording';
import { billingOf } from './agents';
import type { Host } from './host';
import { sandboxGaps } from './sandbox';
import { requirePrograms } from './start-checks';

export interface SetupCheck {
  name: string;
  /** This is false if a run would be refused or would fail. */
  ok: boolean;
  /** This plain text may have several lines. It never holds a key. */
  detail: string;
  advice?: string;
  remedy?: Remedy;
}

type Verdict = Omit<SetupCheck, 'name'>;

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
  const agents = [...new Set([DEFAULT_AGENT, ...Object.keys(settings.agents)])];
  const agentEnv = (): NodeJS.ProcessEnv => ({ ...env, ...definitionOf(settings, DEFAULT_AGENT).env });
  return Promise.all([
    check('Git', () => gitVerdict(git)),
    check('Repository', () => repositoryVerdict(git, project)),
    check('Settings', async () => {
      await requirePrograms(root, settings, host);
      return settingsVerdict(root, settings, file.problems);
    }),
    check('Skills', () => skillsVerdict(root, host)),
    ...agents.map((name) => check(`Agent ${name}`, () => agentVerdict(settings, name, root, env))),
    check('Sandbox', () => sandboxVerdict(root, settings, { ...host, env })),
    check('Billing', () => ({ ok: true, detail: billingOf(agentEnv()).description })),
  ]);
}

/** A check that throws is reported as failed, so that the other checks still show. */
async function check(name: string, judge: () => Promise<Verdict> | Verdict): Promise<SetupCheck> {
  try {
    return { name, ...(await judge()) };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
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

async function agentVerdict(settings: Settings, name: string, cwd: string, env: NodeJS.ProcessEnv): Promise<Verdict> {
  const program = await findProgram(definitionOf(settings, name), { cwd, env });
  const { lacks } = await probeAgent(program, { cwd, env });
  const lines = [`${program.version}, at ${program.command}`, ...lacks.map((ability) => `It cannot ${ability}.`)];
  return { ok: true, detail: lines.join('\n') };
}

/** A run works without one, so this check never fails. */
async function sandboxVerdict(root: string, { permissions }: Settings, { installation, env }: Host): Promise<Verdict> {
  if (permissions !== 'sandbox') return { ok: true, detail: `Not used, since "permissions" is ${permissions}.` };
  const support = await findSandbox(installation, env);
  if ('missing' in support) {
    const detail = `None works here: ${support.missing}. Agents ask before shell commands, and tests run unconfined.`;
    return { ok: true, detail, advice: support.advice };
  }
  return { ok: true, detail: ['Shell commands, tests and hooks run confined.', ...sandboxGaps(root, env)].join('\n') };
}
