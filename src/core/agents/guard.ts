import { readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { describeScope, inScope, type Scope } from '../scope';
import type { Access, ToolUse, Verdict } from './driver';
import { gitRefusal } from './git-commands';
import { parseShell, type ShellLine } from './shell-syntax';

export interface GuardRules {
  /** The agent's worktree. */
  root: string;
  access: Access;
  /** A write must be inside one of these. */
  scopes: Scope[];
  /** A named teammate's write must also be inside its own. */
  teammates?: Record<string, Scope>;
  trust: boolean;
  /** Patterns in which `*` stands for any arguments. Read at each call, since a person's answer can add one. */
  allow: () => string[];
  /** Commands that pass only word for word. */
  exact: string[];
}

const MOST_LINKS = 40;

export function createGuard(rules: GuardRules): (use: ToolUse) => Verdict {
  return (use) => {
    if (use.kind === 'shell') return judgeShell(rules, use.command.trim());
    if (use.kind === 'other') return rules.trust ? { allow: true } : 'ask';
    if (rules.access !== 'write') return refuse('Your role does not edit files. Say in your reply what should change.');
    if (use.paths.length === 0) return refuse('This edit names no file, so it cannot be checked against your scope.');
    const reason = use.paths.map((path) => writeRefusal(rules, path, use.teammate)).find(Boolean);
    return reason ? refuse(reason) : { allow: true };
  };
}

function refuse(reason: string): Verdict {
  return { allow: false, reason };
}

function writeRefusal({ root, scopes, teammates = {} }: GuardRules, path: string, teammate = ''): string | undefined {
  const expanded = path.replace(/^~(?=$|[\\/])/, homedir);
  const absolute = isAbsolute(expanded) ? expanded : root + sep + expanded;
  const own = Object.hasOwn(teammates, teammate) ? teammates[teammate] : undefined;
  // A tool may or may not drop `link/..` before the system follows the link, so both readings must pass.
  for (const reading of new Set([absolute, resolve(absolute)])) {
    const file = pathWithin(root, reading);
    if (!file) return `${path} is outside your working folder. Write only below ${root}.`;
    if (/(^|\/)(\.git[. ]*|git~1)(\/|:|$)/i.test(file)) return `${file} is git's own data. Leave git to Muster.`;
    const broken =
      own && !inScope(own, file) ? [own] : scopes.some((scope) => inScope(scope, file)) ? undefined : scopes;
    if (broken) {
      const scope = broken.map(describeScope).join('; or ') || 'nothing';
      return `${file} is outside your scope (${scope}). If the work needs this change, say so in your reply.`;
    }
  }
  return undefined;
}

/** Where a path really leads, relative to `root` and with forward slashes. Undefined outside it. */
function pathWithin(root: string, path: string): string | undefined {
  const [from, to] = [followLinks(root), followLinks(path)];
  if (!from || !to) return undefined;
  const inside = relative(from, to);
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? undefined : inside.replaceAll(sep, '/');
}

/** As `realpath`, for a path whose end need not exist, and through links to nothing. Undefined for a loop of links. */
function followLinks(path: string, links = { left: MOST_LINKS }): string | undefined {
  const missing: string[] = [];
  let known = path;
  let real = orUndefined(() => realpathSync.native(known));
  while (real === undefined && known !== dirname(known)) {
    const target = orUndefined(() => readlinkSync(known));
    if (target !== undefined && links.left-- === 0) return undefined;
    if (target === undefined) missing.unshift(basename(known));
    known = target === undefined ? dirname(known) : isAbsolute(target) ? target : dirname(known) + sep + target;
    real = orUndefined(() => realpathSync.native(known));
  }
  if (real === undefined) return undefined;
  return missing.includes('..') ? followLinks(join(real, ...missing), links) : join(real, missing.join(sep));
}

function orUndefined(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function judgeShell({ root, access, trust, allow, exact }: GuardRules, command: string): Verdict {
  if (access === 'read') return refuse('Your role has no shell. Read and search the files instead.');
  if (exact.some((known) => command === known.trim() || command === `${known.trim()} 2>&1`)) return { allow: true };
  const reason = gitRefusal(command, root, (folder) => pathWithin(root, folder) !== undefined);
  if (reason) return refuse(reason);
  if (trust) return { allow: true };
  const line = parseShell(command);
  const allowed = allow().some((pattern) => pattern.trim() === command || fits(line, parseShell(pattern.trim())));
  return allowed ? { allow: true } : 'ask';
}

/** A `*` stands for arguments only: the line may have no operator, redirect or substitution that the pattern lacks. */
function fits(line: ShellLine, pattern: ShellLine): boolean {
  return (
    !line.dynamic &&
    line.operators.join('\0') === pattern.operators.join('\0') &&
    line.commands.length === pattern.commands.length &&
    pattern.commands.every((words, index) => {
      const [text, wanted] = [line.commands[index]?.join(' ') ?? '', words.join(' ')];
      return matches(text, wanted) || matches(text, wanted.replace(/ \*$/, ''));
    })
  );
}

function matches(text: string, pattern: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.slice(at).endsWith(last);
}
