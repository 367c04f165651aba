import type { Settings } from '../settings/settings';
import type { Plan } from './plan';

/** Lists every command that a person lets Muster run by approving a plan. */
export function commandsOf({ tasks }: Plan, { check, worktrees }: Settings): string[] {
  const verifies = tasks.filter(({ readonly }) => !readonly).map(({ verify }) => verify);
  return [...new Set([worktrees.setup, ...verifies, check].flatMap((command) => command || []))];
}
