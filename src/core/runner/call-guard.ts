import { spawnSync } from 'node:child_process';
import { isAbsolute, relative, resolve } from 'node:path';
import type { ToolUse, Verdict } from '../agents/driver';
import { createGuard } from '../agents/guard';
import type { AgentCall } from '../workflows/run';
import { type RunContext, withoutBacklog } from './context';

/** The guard of one call in the folder `root`. */
export function guardFor({ state, env }: RunContext, call: AgentCall, root: string): (use: ToolUse) => Verdict {
  const { allow, check, worktrees, permissions } = state.settings;
  const guard = createGuard({
    root,
    access: call.access,
    scopes: withoutBacklog(state, call.scopes ?? []),
    teammates: call.teammates && Object.fromEntries(call.teammates.map(({ id, scope }) => [id, scope])),
    trust: permissions === 'trust',
    allow: () => allow,
    exact: [...(call.commands ?? []), check, worktrees.setup].filter((command) => command !== undefined),
  });
  const committable = new Set<string>();

  /** An edit that no commit can hold would pass the tests here and then be lost. */
  const whyLost = (given: string): string | undefined => {
    const path = relative(root, resolve(root, given));
    if (committable.has(path) || isAbsolute(path)) return undefined;
    const { status, stderr } = spawnSync('git', ['check-ignore', '--quiet', '--', `./${path}`], {
      cwd: root,
      env: { ...env, LANGUAGE: 'en' },
      encoding: 'utf8',
      windowsHide: true,
    });
    if (status === 0)
      return `Git ignores ${path}, so it would never be committed. Put it elsewhere, or stop ignoring it.`;
    if (stderr?.includes('in submodule')) return `${path} is in a submodule, whose changes cannot be committed here.`;
    committable.add(path);
    return undefined;
  };

  return (use) => {
    const verdict = guard(use);
    const allowed = use.kind === 'write' && verdict !== 'ask' && verdict.allow;
    const reason = allowed && use.paths.map(whyLost).find(Boolean);
    return reason ? { allow: false, reason } : verdict;
  };
}
