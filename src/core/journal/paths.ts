import { join } from 'node:path';
import { pathWithin } from '../path-within';
import { type Project, privateGitDir } from '../project';
import type { RunState } from './state';

export const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{4}$/;

export interface RunPaths {
  dir: string;
  journal: string;
  /** The run's one writer holds this lock. */
  owner: string;
  /** This file names the last runner. */
  runner: string;
  inbox: string;
  /** This folder holds what each agent process printed, in a file for each call. */
  streams: string;
  /** The transcript holds every log line of the run in order, each after its log's name and a tab. */
  transcript: string;
  /** This file says what each working agent is doing now. */
  activity: string;
  /** This folder holds patches of edits that were taken out. */
  attachments: string;
  /** This exists only while a landing writes to a checkout. */
  landing: string;
}

export function runsDir(project: Project): string {
  return join(project.gitDir, 'muster', 'runs');
}

export function runPaths(project: Project, id: string): RunPaths {
  const dir = join(runsDir(project), id);
  return {
    dir,
    journal: join(dir, 'journal.jsonl'),
    owner: join(dir, 'owner'),
    runner: join(dir, 'runner'),
    inbox: join(dir, 'inbox'),
    streams: join(dir, 'streams'),
    transcript: join(dir, 'transcript.log'),
    activity: join(dir, 'activity.json'),
    attachments: join(dir, 'attachments'),
    landing: join(dir, 'landing'),
  };
}

/** Returns the checkout that the run was started in, or this one if that has been moved or removed. */
export function checkoutOf(project: Project, run: RunState): string {
  const { root } = run.spec;
  if (root === project.root) return root;
  // Another repository may stand there by now.
  const there = privateGitDir(root);
  return there && pathWithin(project.gitDir, there) !== undefined ? root : project.root;
}

export function reportsDir(project: Project, run: RunState): string {
  return join(checkoutOf(project, run), '.formation', 'reports', run.id);
}

/** `log` is a member's id or a step's name, and empty for a run's only agent. */
export function logFile(project: Project, run: RunState, log: string): string {
  const { formation, name } = run.spec.skill;
  const file = `${[name, log, run.id].filter(Boolean).join('_')}.log`;
  return join(checkoutOf(project, run), '.formation', 'logs', formation, file);
}

/** A run whose journal cannot be read has only its id. */
export interface RunName {
  id: string;
  spec?: { branchPrefix?: string };
}

export function branchOf({ id, spec }: RunName): string {
  return `${spec?.branchPrefix ?? 'muster/'}${id}`;
}

/** A lead may call a teammate anything, and the name becomes part of a log's file name. */
export function teammateId(name: string): string {
  return name.replace(/[^\w-]+/g, '-').slice(0, 60);
}
