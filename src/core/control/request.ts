import { join } from 'node:path';
import { resolveAssignment } from '../backlog/lookup';
import { placesOf } from '../backlog/places';
import type { Assignment } from '../backlog/task';
import { knownName } from '../documents/spelling';
import type { RunSpec } from '../journal/events';
import { pathWithin } from '../path-within';
import { describeProblem, errorsIn, InputError, type Problem } from '../problem';
import { confined } from '../sandbox/untrusted';
import { withCount } from '../settings/attempts';
import { loadSettings, type SettingsFile } from '../settings/reader';
import { resolveSettings } from '../settings/resolve';
import type { Limits, Settings } from '../settings/settings';
import { definitionOf } from '../skills/agent-choice';
import { formationOf, listSkills, loadSkill } from '../skills/catalog';
import type { Formation, Skill } from '../skills/skill';
import { givenPlan, withPlan } from './given-plan';
import type { Host } from './host';

/** These are the flags of `muster run`. */
export interface RunRequest {
  formation?: Formation;
  skill?: string;
  /** This is an id or a text. Without it, the run takes the backlog's next task. */
  task?: string;
  mode?: string;
  /** This path is absolute. */
  plan?: string;
  /** These paths are absolute too. */
  attach?: string[];
  constraints?: string;
  yes?: boolean;
  land?: boolean;
  /** The work lands as a pull request. `draft` implies it. */
  pr?: boolean;
  draft?: boolean;
  dirty?: 'include' | 'ignore';
  limits?: Partial<Limits>;
  model?: string;
  attempts?: number;
  workers?: boolean;
  /** The run reviews this, and builds nothing new. */
  review?: ReviewedChange;
}

export interface ReviewedChange {
  /** This is a branch or a commit. Without it, the uncommitted work is reviewed, or else the current branch. */
  ref?: string;
  /** The change begins where `ref` left this. */
  base?: string;
  fix?: boolean;
  title?: string;
  /** This says what the change is for, as a pull request's text does. Agents get it as data. */
  context?: string;
  /** The code is a stranger's, and runs only in the sandbox. */
  untrusted?: boolean;
  /** The change is the pull request at this URL. */
  pullRequest?: string;
}

export interface Resolved {
  spec: Pick<
    RunSpec,
    'skill' | 'taskSkill' | 'assignment' | 'mode' | 'plan' | 'constraints' | 'model' | 'root' | 'folder'
  >;
  settings: Settings;
  file: SettingsFile;
}

/** Throws an `InputError` for anything that is wrong. It starts no program and writes nothing. */
export function resolveRequest(root: string, request: RunRequest, host: Host): Resolved {
  const builtIns = join(host.installation, 'skills');
  const named = request.skill === undefined ? undefined : formationOf(root, builtIns, request.skill);
  if (request.skill !== undefined && !named && !request.formation) {
    const known = listSkills(root, builtIns).map(({ name }) => name);
    throw new InputError(`There is no skill "${request.skill}". Known: ${known.join(', ')}.`);
  }
  const formation = request.formation ?? (request.plan ? 'pipeline' : (named ?? 'unit'));
  if (request.plan && formation !== 'pipeline')
    throw new InputError(`A plan runs as a pipeline, not as a ${formation}.`);
  if (request.task !== undefined && formation === 'legacy') {
    throw new InputError('The scheduler takes its tasks from the backlog, so it cannot be given one.');
  }
  const load = (kind: Formation, name?: string): Skill => {
    const { skill, warnings } = loadSkill(root, builtIns, kind, name);
    warn(host, warnings);
    return skill;
  };
  const skill = load(formation, request.skill);
  const taskSkill = skill.formation === 'legacy' ? load(skill.config.formation, skill.config.skill) : undefined;
  const file = settingsFileOf(root, host);
  const settings = settingsFor({ skill, taskSkill, review: request.review }, file, request.limits, host);
  settings.backlog = { ...settings.backlog, ...placesOf(root, settings.backlog) };
  const working = taskSkill ?? skill;
  if (request.attempts !== undefined) settings.attempts = withCount(settings.attempts, request.attempts);
  if (!request.review?.untrusted) settings.workers = request.workers ?? settings.workers;
  const competes = working.formation === 'pipeline' || (working.formation === 'unit' && !working.readonly);
  if ((request.attempts ?? 1) > 1 && !competes) {
    throw new InputError(
      `--attempts is for a pipeline or a unit that writes, and ${working.name} is a ${working.readonly ? 'read-only ' : ''}${working.formation}. Leave it out, or use the skill do or ship.`,
    );
  }
  if (working.formation === 'squad') for (const { agent } of working.members) if (agent) definitionOf(settings, agent);

  const given = request.plan === undefined ? undefined : givenPlan(root, request.plan, host);
  const task = (): Assignment => assignmentFor(root, request.task, settings, host);
  const work = given
    ? withPlan(given, request.task === undefined ? undefined : task())
    : { assignment: taskSkill ? { title: 'Work through the backlog', text: '' } : task() };
  const { constraints, model } = request;
  const folder = (host.cwd && pathWithin(root, host.cwd)) || undefined;
  const spec = { skill, taskSkill, ...work, mode: modeOf(working, request.mode), constraints, model, root, folder };
  return { spec, settings, file };
}

export function settingsFileOf(root: string, host: Host): SettingsFile {
  const { value, problems } = loadSettings(root);
  if (errorsIn(problems).length > 0) throw new InputError('The settings cannot be used.', errorsIn(problems));
  warn(host, problems);
  return value;
}

/** A scheduler's limits beat those of the skill that it runs. */
export function settingsFor(
  { skill, taskSkill, review }: Pick<RunSpec, 'skill' | 'taskSkill'> & { review?: { untrusted?: boolean } },
  file: SettingsFile,
  limits: Partial<Limits> | undefined,
  { env }: Host,
): Settings {
  const own = { ...skill, limits: { ...taskSkill?.limits, ...skill.limits } };
  const settings = resolveSettings({ file, skill: own, limits, env });
  return review?.untrusted ? confined(settings) : settings;
}

function assignmentFor(root: string, task: string | undefined, settings: Settings, host: Host): Assignment {
  const { assignment, warnings } = resolveAssignment(root, task, settings.backlog);
  for (const warning of warnings) host.notify(warning);
  return assignment;
}

function modeOf(skill: Skill, asked: string | undefined): string | undefined {
  const modes = skill.formation === 'squad' ? Object.keys(skill.modes) : [];
  if (asked === undefined) return modes[0];
  const mode = knownName(modes, asked);
  if (mode !== undefined) return mode;
  const known = modes.length > 0 ? `Its modes are ${modes.join(', ')}.` : 'It has no modes.';
  throw new InputError(`The skill ${skill.name} has no mode "${asked}". ${known}`);
}

function warn(host: Host, problems: Problem[]): void {
  for (const problem of problems) host.notify(describeProblem(problem));
}
