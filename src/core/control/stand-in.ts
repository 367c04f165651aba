import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { locate, runEnvironment } from '../agents/program-search';
import { dataDir } from '../data-dir';
import { textOf } from '../files';
import { InputError } from '../problem';
import type { SettingsFile } from '../settings/reader';
import { agentNames, installCommand, RECIPES, recipeNamed } from '../settings/recipes';
import { DEFAULT_AGENT, type Settings } from '../settings/settings';
import { agentsOf, definitionOf } from '../skills/agent-choice';
import type { Skill } from '../skills/skill';
import { choose, type Host } from './host';

// On a machine with no Claude Code, another agent stands in for it. That is the person's choice and not the project's,
// so it is kept in the data folder.

export interface Installed {
  /** Maps the name of each agent whose command was found to its file. */
  files: Map<string, string>;
  /** These could take Claude Code's roles. It is empty if Claude Code is here, or the settings insist on an agent. */
  standIns: string[];
  /** Says what to run, if Codex is here without the adapter through which it speaks ACP. */
  adapterAdvice?: string;
}

export interface StandIn {
  name: string;
  asked?: boolean;
}

/** Looks for each agent's file, and starts none. If the person has chosen a stand-in, that is the only one. */
export async function installedAgents(
  root: string,
  settings: Settings,
  file: SettingsFile,
  given: NodeJS.ProcessEnv,
): Promise<Installed> {
  const env = runEnvironment(given, settings);
  const find = (command: string, own = {}): Promise<string | undefined> =>
    locate(command, root, { ...env, ...own }, '').then(
      (found) => found.file,
      () => undefined,
    );
  const files = new Map<string, string>();
  for (const name of agentNames(settings.agents)) {
    const { command, env: own } = definitionOf(settings, name);
    const found = await find(command, own);
    if (found) files.set(name, found);
  }
  const settled = files.has(DEFAULT_AGENT) || file.agent?.default || settings.agent.command !== DEFAULT_AGENT;
  const saved = textOf(choiceFile(given))?.trim() ?? '';
  const lacksAdapter = !files.has('codex') && (await find('codex'));
  return {
    files,
    standIns: settled ? [] : files.has(saved) ? [saved] : [...files.keys()],
    ...(lacksAdapter && {
      adapterAdvice: `Codex is installed. For Muster to use it, run "${installCommand(RECIPES.codex)}".`,
    }),
  };
}

/** Chooses the agent that takes Claude Code's roles, or none. `earlier` is the one that a resumed run had. */
export async function chooseStandIn(
  root: string,
  { skill, settings, file, earlier }: { skill: Skill; settings: Settings; file: SettingsFile; earlier?: string },
  { env, person, notify }: Host,
): Promise<StandIn | undefined> {
  const { files, standIns, adapterAdvice } = await installedAgents(root, settings, file, env);
  const [first, ...others] = standIns;
  if (skill.formation === 'legion') return undefined;
  if (adapterAdvice && files.size === 0) notify(adapterAdvice);
  if (first === undefined) return undefined;
  if (earlier !== undefined && files.has(earlier)) return { name: earlier };
  if (first === textOf(choiceFile(env))?.trim()) return { name: first };
  // The settings may name an agent for each role of this run. A later job, such as a landing, can still need another.
  const named = agentsOf(skill, settings);
  if (`${named}` === `${agentsOf(skill, withStandIn(settings, { name: first }))}`)
    return { name: named.find((name) => files.has(name)) ?? first };

  if (person) {
    const name = await choose(person, {
      text: 'Claude Code was not found. Which agent should do the work?',
      detail: `Its own account pays. Your answer is kept in ${choiceFile(env)}; remove that file to be asked again.`,
      choices: standIns.map((id) => ({ id, label: `Use ${recipeNamed(id)?.title ?? id}` })),
    });
    return { name, asked: true };
  }
  if (others.length > 0) {
    throw new InputError(
      `Claude Code was not found, and these agents are installed: ${standIns.join(', ')}. Choose one, as with ` +
        `"agent: { default: ${first} }" in .formation/config.yaml, or start a run in a terminal to be asked.`,
    );
  }
  notify(`Claude Code was not found, so ${first} does the work.`);
  return { name: first };
}

export function withStandIn(settings: Settings, standIn: StandIn | undefined): Settings {
  return standIn ? { ...settings, agent: { ...settings.agent, default: standIn.name } } : settings;
}

/** Call this once the agent is known to work, so that a person whose choice fails is asked again. */
export function keepStandIn(standIn: StandIn | undefined, env: NodeJS.ProcessEnv): void {
  if (!standIn?.asked) return;
  mkdirSync(dataDir(env), { recursive: true });
  writeFileSync(choiceFile(env), `${standIn.name}\n`);
}

function choiceFile(env: NodeJS.ProcessEnv): string {
  return join(dataDir(env), 'agent');
}
