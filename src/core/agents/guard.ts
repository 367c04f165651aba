import { homedir } from 'node:os';
import { dirname, isAbsolute, resolve, sep } from 'node:path';
import { pathWithin } from '../path-within';
import type { Policy } from '../sandbox/policy';
import { mayWrite } from '../scopes/lockfiles';
import { describeScopes, type Scope } from '../scopes/scope';
import { isAllowed, type Permitted, runsOutside } from '../shell/command-patterns';
import { gitRefusal } from '../shell/git-commands';
import type { Access, ToolUse, Verdict } from './driver';

export interface GuardRules {
  /** This is the agent's worktree. */
  root: string;
  access: Access;
  /** A write must be inside one of these. */
  scopes: Scope[];
  /** A named teammate's write must also be inside that teammate's scopes. */
  teammates?: Record<string, Scope[]>;
  trust: boolean;
  /** Returns patterns in which `*` stands for any arguments. It is a function because a person's answer can add one. */
  allow: () => string[];
  /** These commands are allowed only word for word. */
  exact: string[];
  /** This is set when commands run in the sandbox, so that nobody needs to be asked about them. */
  sandbox?: Pick<Policy, 'hidden' | 'outside'>;
  /** Tells whether the settings give a tool to this role. */
  isGiven?: (tool: string) => boolean;
  /** These files outside `root` may be read. */
  attached?: string[];
  /** This text follows the refusal of a write outside the scopes. */
  advice?: string;
}

export function createGuard(rules: GuardRules): (use: ToolUse) => Verdict {
  return (use) => {
    if (use.kind === 'shell') return judgeShell(rules, use.command.trim());
    if (use.kind === 'other') return judgeOther(rules, use);
    if (rules.access !== 'write') return refuse('Your role does not edit files. Say in your reply what should change.');
    if (use.paths.length === 0) return refuse('This edit names no file, so it cannot be checked against your scope.');
    const reason = use.paths.map((path) => writeRefusal(rules, path, use.teammate)).find(Boolean);
    return reason ? refuse(reason) : { allow: true };
  };
}

function refuse(reason: string): Verdict {
  return { allow: false, reason };
}

function writeRefusal(rules: GuardRules, path: string, teammate = ''): string | undefined {
  const { root, scopes, teammates = {}, advice = 'If the work needs this change, say so in your reply.' } = rules;
  const own = Object.hasOwn(teammates, teammate) ? teammates[teammate] : undefined;
  for (const reading of readingsOf(root, path)) {
    const file = pathWithin(root, reading);
    if (!file) return `${path} is outside your working folder. Write only below ${root}.`;
    if (/(^|\/)(\.git[. ]*|git~1)(\/|:|$)/i.test(file)) return `${file} is git's own data. Leave git to Muster.`;
    const broken = [own, scopes].find((each) => each && !mayWrite(each, file));
    if (!broken) continue;
    const unreserved = broken.map((scope) => ({ ...scope, reserved: [] }));
    return mayWrite(unreserved, file)
      ? `${file} configures the checks or the agents, so it needs a grant of its own. ${advice}`
      : `${file} is outside your scope (${describeScopes(broken) || 'nothing'}). ${advice}`;
  }
  return undefined;
}

/** A tool may or may not drop `link/..` before the system follows the link, so both readings must pass. */
function readingsOf(root: string, path: string): string[] {
  const expanded = path.replace(/^~(?=$|[\\/])/, homedir);
  const absolute = isAbsolute(expanded) ? expanded : root + sep + expanded;
  return [...new Set([absolute, resolve(absolute)])];
}

function judgeOther(rules: GuardRules, use: ToolUse & { kind: 'other' }): Verdict {
  const { root, trust, sandbox, isGiven, attached = [] } = rules;
  // An ACP agent names the path only in its request's title, and may ask for the whole folder.
  const wanted = resolve(root, use.reads ?? (use.tool === 'Read' || use.tool === 'Tool' ? use.detail : ''));
  if (attached.some((file) => wanted === file || wanted === dirname(file))) return { allow: true };
  if (trust || isGiven?.(use.tool)) return { allow: true };
  if (!sandbox) return 'ask';
  // The tools that read run outside the sandbox, where /proc shows each process's keys.
  const touches = (path: string) => (hidden: string) =>
    pathWithin(hidden, path) !== undefined ||
    (pathWithin(path, hidden) !== undefined && pathWithin(root, path) === undefined);
  const readings = use.reads === undefined ? [] : readingsOf(root, use.reads);
  if (!readings.some((path) => [...sandbox.hidden, '/proc'].some(touches(path)))) return { allow: true };
  return refuse(
    `${use.reads} is, or holds, a place where keys are kept, which the sandbox hides. Name a narrower path, or do without.`,
  );
}

/** Returns the rules that a command line is checked against when `permissions` is `ask`. */
export function permittedBy({ root, allow, exact }: Pick<GuardRules, 'root' | 'allow' | 'exact'>): Permitted {
  return { patterns: allow(), exact, root, owns: (path) => pathWithin(root, path) !== undefined };
}

function judgeShell(rules: GuardRules, command: string): Verdict {
  const { root, access, trust, sandbox, exact } = rules;
  if (access === 'read') return refuse('Your role has no shell. Read and search the files instead.');
  const permitted = permittedBy(rules);
  const isExact = exact.some((known) => command === known.trim() || command === `${known.trim()} 2>&1`);
  const reason = !isExact && gitRefusal(command, root, permitted.owns);
  if (reason) return refuse(reason);
  // An agent that only inspects must not change the work, and only the sandbox can ensure that.
  if (sandbox && access !== 'inspect' && runsOutside(command, sandbox.outside, root))
    return { allow: true, outside: true };
  return trust || sandbox || isAllowed(command, permitted) ? { allow: true } : 'ask';
}
