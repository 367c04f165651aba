import { checkoutGit, currentBranch } from '../git/checkout';
import type { Git } from '../git/git';
import { withLanding } from '../git/landed';
import type { Fact, Job, LandingForm } from '../journal/events';
import { isAside } from '../journal/jobs';
import { branchOf, checkoutOf } from '../journal/paths';
import { pullRequestOf } from '../journal/pull-request';
import { readRun, schedulerOf } from '../journal/runs';
import { awaitsLanding, isLive, type RunState } from '../journal/state';
import { InputError } from '../problem';
import type { Project } from '../project';
import { hasChanges, whyNotRevert } from '../reports/run-view';
import { pathProblem } from '../scopes/scope';
import { sessionFor } from './agents';
import { editedWorktrees } from './by-hand';
import { choose, type Host } from './host';
import { withJournal, withRunner } from './launch';
import { actOn } from './resume';
import { sandboxFor } from './sandbox';

// Each request here becomes a job, so it is journalled, has one owner and survives a crash.

export async function landRun(
  project: Project,
  id: string,
  { form, yes = false, into, draft }: { form: LandingForm; yes?: boolean; into?: string; draft?: boolean },
  host: Host,
): Promise<void> {
  const run = idleRun(project, id);
  const git = checkoutGit(checkoutOf(project, run), host.env);
  const afterPullRequest = run.landed?.form === 'pr' && form !== 'pr';
  if (!hasChanges(run)) throw new InputError(`Run ${run.id} has made no changes to land.`);
  const isElsewhere = into !== undefined && into !== run.spec.target;
  // A landing whose runner died has its end to record, even where the work has arrived.
  const wasCutOff = run.status === 'interrupted' && run.jobs.at(-1)?.job.kind === 'land';
  const isWanted = awaitsLanding(run) || afterPullRequest || isElsewhere || wasCutOff;
  if (!isWanted && !awaitsLanding(await withLanding(git, run))) {
    const url = pullRequestOf(run);
    const where = url ? ` in a pull request: ${url}. Sync the run to answer its review` : '';
    throw new InputError(`Run ${run.id} has already landed${where}.`);
  }
  const target = await chooseTarget(git, run, form, into, host);
  if (form === 'pr' && run.spec.snapshot && !yes) {
    const text = 'The branch holds a snapshot of your uncommitted work, which a pull request would publish.';
    if (!host.person) throw new InputError(`${text} Pass --yes to publish it.`);
    await choose(host.person, { text, choices: [{ id: 'publish', label: 'Publish It' }] });
  }
  for (const { dir, branch } of await editedWorktrees(project, run, host.env))
    host.notify(`Your edits in ${dir ?? branch} have not been taken into the run, so they stay there and do not land.`);
  await startJob(project, run, { kind: 'land', form, draft: draft || undefined }, { yes, target }, host);
}

/** Returns the branch to land on, if that is not the run's own target. */
async function chooseTarget(
  git: Git,
  { id, spec }: RunState,
  form: LandingForm,
  into: string | undefined,
  { person }: Host,
): Promise<string | undefined> {
  const exists = async (branch: string | null): Promise<boolean> =>
    branch !== null && (await git.attempt(['show-ref', '--quiet', '--verify', `refs/heads/${branch}`])).exitCode === 0;
  if (into !== undefined) {
    if (into === branchOf({ id, spec }))
      throw new InputError(`${into} is the run's own branch. Name the branch that should get its work.`);
    if (!(await exists(into))) throw new InputError(`There is no branch "${into}". "git branch" lists them.`);
    return into === spec.target ? undefined : into;
  }
  const current = person && (await currentBranch(git));
  if (!current || current === spec.target || current === branchOf({ id, spec })) return undefined;
  const isGone = !(await exists(spec.target));
  if (!isGone && (!spec.snapshot || form === 'pr')) return undefined;
  const why = isGone
    ? `The branch ${spec.target} no longer exists.`
    : `The work lands as edits, and your checkout has left ${spec.target}.`;
  const text = `${spec.target === null ? 'The run started on a detached HEAD.' : why} Land on ${current}?`;
  await choose(person, { text, choices: [{ id: 'land', label: `Land on ${current}` }] });
  return current;
}

export async function revertTask(project: Project, id: string, name: string, host: Host): Promise<void> {
  const run = idleRun(project, id);
  const task = run.tasks.find((known) => known.id.toLowerCase() === name.toLowerCase());
  if (!task) throw new InputError(`Run ${run.id} has no task ${name}.`);
  const refusal = whyNotRevert(run, task);
  if (refusal) throw new InputError(refusal);
  await startJob(project, run, { kind: 'revert', task: task.id }, {}, host);
}

export interface Comment {
  /** This is a task's or member's id, or empty for the whole run. */
  subject: string;
  /** `file` and `line` refer to this commit. */
  commit: string;
  file?: string;
  line?: number;
  text: string;
  /** The comment replies to this finding of `subject`. */
  replyTo?: string;
}

/** The comments become findings. A task that is still being fixed handles its own at once, and the rest follow. */
export async function requestChanges(project: Project, id: string, comments: Comment[], host: Host): Promise<void> {
  const run = readRun(project, id);
  if (run.head === undefined && !run.history.some(({ kind }) => kind === 'work.committed')) {
    throw new InputError(`Run ${run.id} has made no changes to comment on.`);
  }
  if (run.spec.parent && run.status === 'done' && awaitsLanding(run)) {
    throw new InputError(
      `This work is on the branch of its scheduler, so request the changes on run ${run.spec.parent}.`,
    );
  }
  if (comments.length === 0 || comments.some(({ text }) => text.trim() === ''))
    throw new InputError('A comment needs words.');
  const facts = comments.map(({ subject, commit, file, line, text: problem, replyTo }): Fact => {
    if (file !== undefined && pathProblem(file)) throw new InputError(`The file "${file}" ${pathProblem(file)}.`);
    const known = [...run.tasks, ...run.members].find((part) => part.id === subject && part.status !== 'superseded');
    const round = run.tasks.find((task) => task.id === subject)?.fixRounds ?? 0;
    const about = { subject: known?.id ?? '', replyTo: known || !subject ? replyTo : undefined };
    return {
      kind: 'finding.raised',
      finding: { ...about, severity: 'important', problem, file, line, commit, round, by: 'person' },
    };
  });
  await actOn(project, run, { type: 'record', facts, job: jobForComments(run, comments) }, {}, host);
}

/** A comment sends its blocked task on, and needs no other job. */
export function jobForComments({ tasks }: RunState, comments: Pick<Comment, 'subject'>[]): Job | undefined {
  const blocked = tasks.filter(({ status }) => status === 'blocked').map(({ id }) => id);
  return comments.every(({ subject }) => blocked.includes(subject)) ? undefined : { kind: 'changes', onlyNew: true };
}

export function idleRun(project: Project, id: string): RunState {
  const run = readRun(project, id);
  if (isLive(run)) throw new InputError(`Run ${run.id} is still running. Wait for it, or stop it first.`);
  const scheduler = schedulerOf(project, run);
  if (scheduler) throw new InputError(`The scheduler ${scheduler.id} is in the middle of this run. Resume that first.`);
  return run;
}

export function startJob(
  project: Project,
  run: RunState,
  job: Job,
  { yes = false, target }: { yes?: boolean; target?: string },
  host: Host,
): Promise<void> {
  const { id, settings } = run;
  return withRunner(project, host, async (runner) => {
    const sandbox = await sandboxFor(checkoutOf(project, run), settings, host, run.spec.review?.untrusted);
    await runner.take(project, id, () =>
      withJournal(project, id, (journal) => {
        const { jobs } = journal.state;
        const last = jobs.at(-1);
        const goesOn =
          !target &&
          last &&
          !last.outcome &&
          JSON.stringify({ ...last.job, onlyNew: undefined }) === JSON.stringify(job);
        for (const [number, earlier] of jobs.entries()) {
          const replaced = isAside(earlier.job) && !earlier.outcome && !(goesOn && earlier === last);
          if (replaced) journal.append({ type: 'job.ended', job: number, outcome: { ok: false, message: 'Replaced' } });
        }
        journal.append({ type: 'run.started' });
        if (target) journal.append({ type: 'facts.recorded', facts: [{ kind: 'target.changed', target }] });
        if (!goesOn) journal.append({ type: 'job.added', job });
        return { ...sessionFor(host), yes, programs: {}, sandbox, job: jobs.length - 1 };
      }),
    );
  });
}
