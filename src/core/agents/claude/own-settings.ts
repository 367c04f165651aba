import { existsSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { namesIn, smallText } from '../../files';
import { pathWithin } from '../../path-within';
import { claudeConfigDir } from '../../sandbox/keys';
import { homeOf } from '../../sandbox/packages';
import { type Json, objectOf, objectsOf, parseObject, textOf } from '../json';

// Claude Code reads these files itself. Muster reads them only to see where they and its own launch would clash.

export interface SettingsFile {
  file: string;
  settings: Json;
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};
const MANAGED = MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';

/** Returns the person's settings and those of the project in `dir`. */
export function ownSettings(dir: string, env: NodeJS.ProcessEnv): SettingsFile[] {
  const inProject = ['settings.json', 'settings.local.json'].map((name) => join(dir, '.claude', name));
  return [join(claudeConfigDir(env), 'settings.json'), ...inProject].map(read);
}

/** Returns an organisation's settings, which beat all others. The last file is the copy of those from its server. */
export function managedSettings(env: NodeJS.ProcessEnv): SettingsFile[] {
  const dropIns = join(MANAGED, 'managed-settings.d');
  return [
    join(MANAGED, 'managed-settings.json'),
    ...namesIn(dropIns).flatMap((name) => (/^[^.].*\.json$/.test(name) ? join(dropIns, name) : [])),
    join(claudeConfigDir(env), 'remote-settings.json'),
  ].map(read);
}

export function hasManagedServers(): boolean {
  return existsSync(join(MANAGED, 'managed-mcp.json'));
}

export function hooksIn({ settings }: SettingsFile): Json[] {
  return Object.values(objectOf(settings.hooks)).flatMap((entries) =>
    objectsOf(entries).flatMap((each) => objectsOf(each.hooks)),
  );
}

export function commandOf({ command, args }: Json): string {
  return [command, ...(Array.isArray(args) ? args : [])].map(textOf).join(' ');
}

/** Lists the words of a hook's command that could be files, with `dir` and the home folder filled in. */
export function pathsIn(command: string, dir: string, env: NodeJS.ProcessEnv): string[] {
  return command
    .replaceAll(/["']/g, '')
    .split(/[\s;&|<>()]+/)
    .filter((word) => /[./]/.test(word))
    .map((word) =>
      word.replace(/^\$\{?CLAUDE_PROJECT_DIR\}?/, () => dir).replace(/^(~|\$\{?HOME\}?)(?=\/)/, () => homeOf(env)),
    );
}

function rulesOf(kind: 'deny' | 'ask', dir: string, env: NodeJS.ProcessEnv): string[] {
  return [...ownSettings(dir, env), ...managedSettings(env)]
    .flatMap(({ settings }) => objectOf(settings.permissions)[kind])
    .map(textOf);
}

/** Tells whether the first word of one of the person's "ask" rules is in this command line. */
export function mayAskAbout(line: string, dir: string, env: NodeJS.ProcessEnv): boolean {
  const words = rulesOf('ask', dir, env).flatMap((rule) => /^Bash(?:$|\([\s*]*([^\s:*)]*))/.exec(rule)?.slice(1) ?? []);
  return words.some((word = '') => line.includes(word));
}

/** A rule that names a path in the checkout in full would miss the same file in a worktree, so it gets a twin there. */
export function rulesInWorktree(
  kind: 'deny' | 'ask',
  checkout: string,
  worktree: string,
  env: NodeJS.ProcessEnv,
): string[] {
  if (relative(checkout, worktree) === '') return [];
  return rulesOf(kind, checkout, env).flatMap((rule) => {
    const [, tool, from, rest = ''] = /^(Read|Edit)\((\/|~)(\/.*)\)$/.exec(rule) ?? [];
    const named = from === '~' ? join(homeOf(env), rest) : sep === '/' ? rest : rest.replace(/^\/(\w)\//, '$1:/');
    const inside = tool && pathWithin(checkout, named);
    return inside ? `${tool}(${rulePath(join(worktree, inside))})` : [];
  });
}

/** A rule has an absolute path after a second slash, and on Windows with its drive as a folder: `//c/Users`. */
function rulePath(path: string): string {
  return `/${path.replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`).replaceAll(sep, '/')}`;
}

function read(file: string): SettingsFile {
  try {
    return { file, settings: parseObject(smallText(file).trim()) ?? {} };
  } catch {
    // Claude Code passes over a file that it may not read, too.
    return { file, settings: {} };
  }
}
