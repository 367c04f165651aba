import { spawnSync } from 'node:child_process';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { WEB_TOOLS } from '../agents/claude/tools';
import type { AgentSandbox, ToolUse, Verdict } from '../agents/driver';
import { createGuard, type GuardRules } from '../agents/guard';
import { attachedPaths } from '../journal/attached';
import { gitProgram } from '../processes/path-search';
import { isAmongRoles } from '../skills/agent-choice';
import { scopesOf } from '../workflows/grants';
import type { AgentCall } from '../workflows/run';
import { howToAsk } from '../workflows/stages/report-forms';
import { permissionsOf, type RunContext } from './context';

/** Returns a call's rules as they stand now, since a person can widen them while the agent works in `root`. */
export function rulesFor(
  context: Pick<RunContext, 'project' | 'state' | 'sandbox'>,
  call: AgentCall,
  root: string,
  allowed: string[],
  sandbox?: AgentSandbox,
): GuardRules {
  const { state } = context;
  const { allow, check, worktrees, agent } = state.settings;
  const asks = howToAsk(call);
  return {
    root,
    access: call.access,
    scopes: scopesOf(state, call.subject, call.scopes ?? []),
    teammates:
      call.teammates && Object.fromEntries(call.teammates.map(({ id, scope }) => [id, scopesOf(state, id, [scope])])),
    trust: permissionsOf(context) === 'trust',
    allow: () => [...allow, ...allowed],
    exact: [...(call.commands ?? []), check, worktrees.setup].filter((command) => command !== undefined),
    sandbox: sandbox?.policy,
    isGiven: (tool) =>
      isAmongRoles(WEB_TOOLS.includes(tool) ? agent.web : tool.startsWith('mcp__') ? agent.mcp : [], call.role),
    attached: attachedPaths(context.project, state.spec),
    advice: asks
      ? `If the work needs it, finish what you can and ${asks}. Muster then grants it if it can, and you go on.`
      : undefined,
  };
}

/** `copied` lists the person's own files that are in `root` only for this call. */
export function guardFor(
  env: NodeJS.ProcessEnv,
  root: string,
  rules: () => GuardRules,
  copied: string[] = [],
): (use: ToolUse) => Verdict {
  const committable = new Set<string>();

  /** An edit that no commit can hold would pass the tests here and then be lost. */
  const whyLost = (given: string): string | undefined => {
    const path = relative(root, resolve(root, given));
    if (committable.has(path) || isAbsolute(path)) return undefined;
    if (copied.includes(path.replaceAll(sep, '/')))
      return `${path} is a copy of the user's own file, which git does not track, so no edit of it is kept. Say in your reply what should change.`;
    const { status, stderr } = spawnSync(gitProgram(env), ['check-ignore', '--quiet', '--', `./${path}`], {
      cwd: root,
      env: { ...env, LANGUAGE: 'en' },
      encoding: 'utf8',
      windowsHide: true,
    });
    if (status === 0)
      return `Git ignores ${path}, so it would never be committed. Put it elsewhere, or stop ignoring it. Make scratch files with the shell, in $TMPDIR.`;
    if (stderr?.includes('in submodule')) return `${path} is in a submodule, whose changes cannot be committed here.`;
    committable.add(path);
    return undefined;
  };

  return (use) => {
    const verdict = createGuard(rules())(use);
    const allowed = use.kind === 'write' && verdict !== 'ask' && verdict.allow;
    const reason = allowed && use.paths.map(whyLost).find(Boolean);
    return reason ? { allow: false, reason } : verdict;
  };
}
