import { lstatSync } from 'node:fs';
import { dirname, join, resolve, win32 } from 'node:path';
import { quote } from '../documents/fields';
import { formationDir, yamlFilesIn } from '../documents/folder';
import { knownName, sameName } from '../documents/spelling';
import { readTextFile } from '../documents/text-file';
import { type Report, validate } from '../documents/validation';
import type { YamlPath } from '../documents/yaml-outline';
import { unlessMissing } from '../files';
import type { Problem } from '../problem';
import { ROLES } from '../roles';
import { agentMeant, agentNames, definitionFrom, RECIPE_NAMES, recipeNamed } from './recipes';
import { type SettingsFields, settingsSchema } from './schema';
import { type AgentDefinition, DEFAULT_AGENT } from './settings';

const MAX_SETTINGS_BYTES = 256 * 1024;

/** This holds what config.yaml sets, without defaults. A path is absolute or begins with `~`. */
export type SettingsFile = Omit<SettingsFields, 'agents'> & { agents?: Record<string, AgentDefinition> };

/** Returns the path of the project's settings file, or the path that a new one would get. */
export function settingsPath(root: string): string {
  const dir = formationDir(root);
  return yamlFilesIn(dir).find(({ name }) => name.toLowerCase() === 'config')?.file ?? join(dir, 'config.yaml');
}

/** A project with no settings file has no problems. If a problem is an error, `value` is empty. */
export function loadSettings(root: string): { value: SettingsFile; problems: Problem[] } {
  const file = settingsPath(root);
  if (!unlessMissing(() => lstatSync(file))) return { value: {}, problems: [] };
  const read = readTextFile(file, MAX_SETTINGS_BYTES);
  if ('problem' in read) return { value: {}, problems: [read.problem] };
  const { value = {}, problems } = readSettings(read.text, file);
  return { value, problems };
}

let schema: ReturnType<typeof settingsSchema> | undefined;

export function readSettings(text: string, file: string): { value?: SettingsFile; problems: Problem[] } {
  schema ??= settingsSchema();
  const root = dirname(dirname(file));
  return validate(text, file, {
    maxBytes: MAX_SETTINGS_BYTES,
    schema,
    build: (fields, report) => build(fields, root, report),
  });
}

function build({ agents, ...fields }: SettingsFields, root: string, report: Report): SettingsFile {
  const settings: SettingsFile = fields;
  const { agent, worktrees } = settings;
  if (agents) {
    const defined = Object.entries(agents).map(([name, written]) => [
      sameName(name, DEFAULT_AGENT) ? DEFAULT_AGENT : name,
      agentDefinition(name, written, root, report),
    ]);
    settings.agents = Object.fromEntries(defined);
  }
  if (agent?.command) agent.command = programPath(agent.command, root, ['agent', 'command'], report);
  if (worktrees?.root) worktrees.root = absolutePath(worktrees.root, root);
  const github = settings.backlog?.github;
  if (github && !github.label)
    report('warning', ['backlog', 'github'], 'No issue is listed until a label is named, as in "label: muster".');
  checkRoles(settings, report);
  return settings;
}

function agentDefinition(
  name: string,
  written: NonNullable<SettingsFields['agents']>[string],
  root: string,
  report: Report,
): AgentDefinition {
  const isDefault = sameName(name, DEFAULT_AGENT);
  const { protocol = isDefault ? 'claude' : 'acp', args = [], env = {} } = written;
  // An entry with a command is the person's own. One without adds to the recipe of its name.
  const recipe = written.command === undefined && protocol === 'acp' && recipeNamed(knownName(RECIPE_NAMES, name));
  if (recipe) return { ...definitionFrom(recipe), args: [...recipe.args, ...args], env: { ...recipe.env, ...env } };
  const [command = '', ...leading] = [written.command ?? (isDefault ? DEFAULT_AGENT : '')].flat();
  if (!command) report('error', ['agents', name], `The agent ${quote(name)} needs a "command": the program to start.`);
  if (isDefault && protocol !== 'claude') {
    const message = `"${DEFAULT_AGENT}" is the name of the default agent, Claude Code. Give this agent another name.`;
    report('error', ['agents', name], message);
  }
  return {
    protocol,
    command: programPath(command, root, ['agents', name, 'command'], report),
    args: [...leading, ...args],
    env,
  };
}

function programPath(command: string, root: string, path: YamlPath, report: Report): string {
  if (/^[^\s\\/]+\s/.test(command)) {
    report(
      'warning',
      path,
      `${quote(command)} is taken as the name of one program. Arguments go in an agent's "args".`,
    );
    return command;
  }
  return /[\\/]/.test(command) ? absolutePath(command, root) : command;
}

/** Agents start in worktrees, where a relative path would mean something else. */
function absolutePath(path: string, root: string): string {
  return path.startsWith('~') || win32.isAbsolute(path) ? path : resolve(root, path);
}

/** Checks the names of agents, and puts each in its known spelling. */
function checkRoles({ agent = {}, agents = {}, attempts }: SettingsFile, report: Report): void {
  const meant = (written: string, path: YamlPath): string | undefined => {
    const name = agentMeant(agents, written);
    const known = agentNames(agents).join(', ');
    if (name === undefined)
      report('error', path, `There is no agent ${quote(written)} under "agents". Known: ${known}.`);
    return name;
  };
  if (agent.default !== undefined) agent.default = meant(agent.default, ['agent', 'default']);
  for (const [index, entrant] of Array.isArray(attempts) ? attempts.entries() : []) {
    if (entrant.agent !== undefined) entrant.agent = meant(entrant.agent, ['attempts', index, 'agent']);
  }
  const { roles = {} } = agent;
  for (const role of ROLES) {
    const written = roles[role];
    if (written === undefined) continue;
    const path = ['agent', 'roles', role];
    const name = meant(written, path);
    if (role === 'lead' && name && name !== DEFAULT_AGENT && agents[name]?.protocol !== 'claude') {
      report('warning', path, `A legion stays with Claude Code, so ${quote(name)} will not lead one.`);
    }
    roles[role] = name;
  }
}
