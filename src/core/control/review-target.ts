import { checkoutGit, pathsBetween } from '../git/checkout';
import type { Git } from '../git/git';
import { forkPoint } from '../git/trunk';
import type { RunSpec } from '../journal/events';
import { InputError } from '../problem';
import type { Project } from '../project';
import { givenChangeText } from '../prompts/given-change';
import { configuresAgents } from '../scopes/judges';
import type { Skill } from '../skills/skill';
import { oneLine, short } from '../wording';
import type { Host } from './host';
import type { ReviewedChange } from './request';
import { type Checkout, chooseBase } from './start-checks';

type Target = Pick<RunSpec, 'skill' | 'base' | 'snapshot' | 'target' | 'review' | 'assignment'>;

interface Tip {
  head: string;
  /** A person would call it this. */
  name: string;
  /** This is the full name of its ref, if it has one. */
  ref?: string;
  snapshot?: string;
}

/** Pins a review to its two commits. The run builds on the reviewed one, and its fixes land on that one's branch. */
export async function reviewTarget(
  project: Project,
  skill: Skill,
  checkout: Checkout,
  change: ReviewedChange,
  host: Host,
): Promise<Target> {
  const git = checkoutGit(project.root, host.env);
  const { fix, context, untrusted } = change;
  const tip = change.ref === undefined ? await ownWork(project, checkout, host) : await tipOf(git, change.ref);
  const { head, name, ref, snapshot } = tip;
  const base = await baseOf(git, tip, change.base);
  const paths = await pathsBetween(git, base, head);
  if (paths.length === 0) {
    const why = change.ref === undefined && !snapshot ? `nothing is uncommitted, and ${name}` : name;
    const text = `There is nothing to review: ${why} has no change since ${change.base ?? short(base)}.`;
    throw new InputError(text, [], { kind: 'name-base' });
  }
  if (untrusted) refuseAgentSettings(paths, head);
  const what = snapshot && change.base ? `the work since ${change.base}` : name;
  return {
    // Lists and logs name a run by its skill.
    skill: {
      ...skill,
      name: 'review',
      ...(untrusted && paths.some(instructsAgents) && { projectInstructions: false }),
    },
    base: head,
    snapshot,
    target: ref?.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null,
    review: { base, fix, untrusted, pullRequest: change.pullRequest },
    assignment: {
      title: oneLine(change.title ?? `Review ${what}`),
      text: givenChangeText(what, { base, head }, context),
    },
  };
}

async function ownWork(project: Project, checkout: Checkout, host: Host): Promise<Tip> {
  const { base, snapshot } = await chooseBase(project, checkout, { dirty: 'include' }, host);
  const { target } = checkout;
  const ref = target === null ? undefined : `refs/heads/${target}`;
  return { head: base ?? '', name: snapshot ? 'the uncommitted work' : (target ?? 'HEAD'), ref, snapshot };
}

async function tipOf(git: Git, given: string): Promise<Tip> {
  // Git would take a tag of the same name, and a review is for a branch.
  const branch = `refs/heads/${given}`;
  const isBranch = (await git.attempt(['show-ref', '--quiet', '--verify', branch])).exitCode === 0;
  const head = await commitNamed(git, isBranch ? branch : given);
  const symbolic = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', given];
  return { head, name: given === head ? short(head) : given, ref: isBranch ? branch : await git.find(symbolic) };
}

/** A change begins where it left its base, so what the base has gained since is no part of it. */
async function baseOf(git: Git, { head, name, ref, snapshot }: Tip, given: string | undefined): Promise<string> {
  if (given === undefined && snapshot) return git.run(['rev-parse', `${snapshot}^`]);
  const base =
    given === undefined
      ? await forkPoint(git, head, ref)
      : await git.find(['merge-base', head, await commitNamed(git, given)]);
  if (base) return base;
  if (given === undefined)
    throw new InputError(`Found no main branch that ${name} was started from.`, [], { kind: 'name-base' });
  throw new InputError(
    `${name} and ${given} have no commit in common. In a shallow clone, run "git fetch --unshallow" first.`,
  );
}

async function commitNamed(git: Git, name: string): Promise<string> {
  const { stdout } = await git.attempt(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
  if (/^[0-9a-f]+$/.test(stdout.trim())) return stdout.trim();
  const [, from, to] = /^(.+?)\.{2,3}(.*)$/.exec(name) ?? [];
  const wayOn = from
    ? `For that range, review "${to || 'HEAD'}" with "--base ${from}".`
    : '"git branch --all" lists them.';
  throw new InputError(`There is no branch or commit "${oneLine(name)}". ${wayOn}`);
}

/** A stranger must not write the reviewer's instructions. */
function instructsAgents(path: string): boolean {
  return /(^|\/)((claude(\.local)?|agents)\.md$|\.claude\/)/i.test(path);
}

/** An agent obeys the settings in its working folder before any sandbox holds, and they can name programs. */
function refuseAgentSettings(changed: string[], commit: string): void {
  const path = changed.find(configuresAgents);
  if (path === undefined) return;
  throw new InputError(
    `The change at ${short(commit)} edits ${oneLine(path)}, which can make an agent start programs outside the sandbox. Read the change yourself.`,
    [],
    { kind: 'review-commit', commit: short(commit) },
  );
}
