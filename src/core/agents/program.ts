import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../problem';
import { pathVariable } from '../processes/environment';
import { runProgram } from '../processes/shell-command';
import { findGitBash, shimTarget } from '../processes/windows';
import { installCommand, RECIPE_NAMES, recipeOf } from '../settings/recipes';
import type { AgentDefinition } from '../settings/settings';
import { handshake } from './acp/handshake';
import { isInExtension } from './claude/editor-extension';
import type { AgentProgram } from './driver';
import { locate } from './program-search';

/**
 * This is the first version whose cost total carries on across a resume, which budgets depend on. It also honours
 * `client_composed` (2.1.248), without which an `@path` in one agent's report is read into the next prompt.
 */
const OLDEST_CLAUDE = '2.1.277';

const VERSION_MS = 30_000;

/** The editor names its own setting for Claude Code's command in this variable. That setting overrides all others. */
export const SETTING_VARIABLE = 'MUSTER_AGENT_SETTING';

interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Finds an agent's command and proves that it starts. Throws an `InputError` that says what to do. */
export async function findProgram(definition: AgentDefinition, { cwd, env }: ProcessOptions): Promise<AgentProgram> {
  const advice = adviceFor(definition, env[SETTING_VARIABLE]);
  const { file, path } = await locate(definition.command, cwd, { ...env, ...definition.env }, advice);
  let found = { ...definition, command: file, env: { ...definition.env, ...(path && { [pathVariable(env)]: path }) } };
  if (process.platform === 'win32') found = await forWindows(found, { cwd, env });

  if (found.protocol === 'acp') {
    const { agentInfo } = await handshake(found, { cwd, env });
    return { ...found, version: agentInfo?.version ?? 'unknown' };
  }

  const { exitCode, timedOut, output } = await runProgram({
    command: found.command,
    args: [...found.args, '--version'],
    cwd,
    env: { ...env, ...found.env },
    mark: 'probe',
    timeoutMs: VERSION_MS,
  });
  if (exitCode !== 0) {
    const outcome = timedOut ? `gave no answer in ${VERSION_MS / 1000} seconds` : 'failed';
    throw new InputError(`"${file} --version" ${outcome}. ${advice}\n${output.trim()}`.trim());
  }
  const version = /(\d+\.\d+\.\d+)\S* \(Claude Code\)/.exec(output)?.[1];
  if (version && version.localeCompare(OLDEST_CLAUDE, 'en', { numeric: true }) < 0) {
    const update = isInExtension(file) ? 'Update the Claude Code extension in your editor' : 'Run "claude update"';
    throw new InputError(
      `Claude Code ${version} at ${file} is too old: Muster needs ${OLDEST_CLAUDE} or newer. ${update}.`,
    );
  }
  return { ...found, version: version ?? (output.trim().split(/\r?\n/)[0]?.slice(0, 80) || 'unknown') };
}

function adviceFor(definition: AgentDefinition, setting: string | undefined): string {
  const recipe = recipeOf(definition);
  if (recipe?.command === definition.command)
    return `Install ${recipe.title} with "${installCommand(recipe)}", or put its folder on PATH.`;
  if (definition.protocol === 'acp')
    return 'Install it, or give its full path as its command under "agents" in .formation/config.yaml.';
  const where = setting
    ? `in the setting ${setting}`
    : 'as agent.command in .formation/config.yaml or in MUSTER_AGENT_COMMAND';
  return (
    'Install Claude Code (npm install -g @anthropic-ai/claude-code) or its VS Code extension, or give its full path ' +
    `${where}. For all but a legion, any of ${RECIPE_NAMES.join(', ')} will do instead.`
  );
}

async function forWindows(found: AgentDefinition, { cwd, env }: ProcessOptions): Promise<AgentDefinition> {
  const whole = { ...env, ...found.env };
  const bash = found.protocol === 'claude' ? findGitBash(whole) : undefined;
  const program = { ...found, env: { ...found.env, ...(bash && { CLAUDE_CODE_GIT_BASH_PATH: bash }) } };
  const target = /\.cmd$/i.test(found.command) && shimTarget(found.command, readFileSync(found.command, 'utf8'));
  if (!target) return program;
  if (/\.exe$/i.test(target)) return { ...program, command: target };
  const beside = join(dirname(found.command), 'node.exe');
  const node = existsSync(beside) ? beside : (await locate('node', cwd, whole, 'Install Node.js.')).file;
  return { ...program, command: node, args: [target, ...found.args] };
}
