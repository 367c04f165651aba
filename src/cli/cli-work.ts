import type { Command } from 'commander';
import { type Action, perform } from './action';

// This is the entry of dist/cli-work.js, which holds the commands that need large libraries and loads each on demand.

const ACTIONS = {
  run: async () => (await import('./commands/run')).run,
  resume: async () => (await import('./commands/resume')).resume,
  review: async () => (await import('./commands/review')).review,
  continue: async () => (await import('./commands/continue')).continueWith,
  dismiss: async () => (await import('./commands/continue')).dismiss,
  land: async () => (await import('./commands/follow-up')).land,
  sync: async () => (await import('./commands/sync')).sync,
  choose: async () => (await import('./commands/follow-up')).choose,
  revert: async () => (await import('./commands/follow-up')).revert,
  discard: async () => (await import('./commands/discard')).discard,
  open: async () => (await import('./commands/open')).open,
  takeover: async () => (await import('./commands/takeover')).takeover,
  diff: async () => (await import('./commands/diff')).diff,
  cost: async () => (await import('./commands/cost')).cost,
  worktrees: async () => (await import('./commands/worktrees')).worktrees,
  scope: async () => (await import('./commands/scope')).scope,
  skills: async () => (await import('./commands/skills')).skills,
  tasks: async () => (await import('./commands/tasks')).list,
  'tasks next': async () => (await import('./commands/tasks')).next,
  'tasks add': async () => (await import('./commands/tasks')).add,
  'tasks move': async () => (await import('./commands/tasks')).move,
  'plan check': async () => (await import('./commands/plan')).check,
  init: async () => (await import('./commands/init')).init,
  worker: async () => (await import('./commands/workers')).worker,
  workers: async () => (await import('./commands/workers')).workers,
  doctor: async () => (await import('./commands/doctor')).doctor,
  demo: async () => (await import('./commands/demo')).demo,
} satisfies Record<string, () => Promise<Action>>;

export type Work = keyof typeof ACTIONS;

/** Each bundle has its own copy of the error classes, so an error is caught in the bundle that threw it. */
export async function performWork(name: Work, command: Command): Promise<void> {
  await perform(await ACTIONS[name](), command);
}
