import { posix, resolve } from 'node:path';
import { smallText } from '../../files';
import { objectOf, objectsOf, textOf } from '../json';
import { readRawStream } from '../raw-stream';
import { commandOf, hooksIn, managedSettings, ownSettings, pathsIn } from './own-settings';
import { toolUseOf } from './tools';

// Hooks run between an agent's commands, so a file's time does not tell whose it is. A hook's log is known by what
// appends to it or by its name, and by the agent never having named it. What else a hook changes, as a formatter
// does, is part of the work.

const APPENDS = /(?:>>|\btee +(?:-a|--append)\b) *([^\n;&|<>)]+)/g;
const LOG_WORD = /(^|[/._-])(logs?|audit)[/._-]/i;
const DATA_FILE = /\.(txt|jsonl?|ndjson|[ct]sv)$/i;

/** Returns the text of each hook that can run in `dir`, with its scripts. A plugin's hooks count as an empty one. */
export function hookTexts(dir: string, env: NodeJS.ProcessEnv): string[] {
  const files = [...ownSettings(dir, env), ...managedSettings(env)];
  const commands = files.flatMap(hooksIn).map(commandOf);
  const scripts = commands.flatMap((command) => pathsIn(command, dir, env)).map((path) => scriptAt(resolve(dir, path)));
  const plugins = files.some(({ settings }) => Object.values(objectOf(settings.enabledPlugins)).includes(true));
  return [...commands, ...scripts, ...(plugins ? [''] : [])];
}

/** Picks the hooks' logs from the changed paths. `streams` are the raw streams of the agents that worked in `dir`. */
export function hookLogsAmong(
  paths: string[],
  { hooks, dir, prompt, streams }: { hooks: string[]; dir: string; prompt: string; streams: string[] },
): string[] {
  const targets = hooks.flatMap((text) => [...text.matchAll(APPENDS)].map(([, target = '']) => target));
  const appended = new Set(targets.flatMap((target) => target.split(/[\s"'/]+/)));
  const isAppended = (path: string): boolean => appended.has(posix.basename(path));
  const looksLikeLog = (path: string): boolean =>
    path.endsWith('.log') || (DATA_FILE.test(path) && (LOG_WORD.test(path) || /^\.claude[^/]*\//.test(path)));
  const suspects = paths.filter((path) => isAppended(path) || looksLikeLog(path));
  if (suspects.length === 0) return [];

  const edited = new Set<string>();
  const said = [prompt];
  for (const stream of streams) {
    for (const event of readRawStream(stream)) {
      for (const block of objectsOf(objectOf(event.message).content)) {
        const use = toolUseOf(textOf(block.name), objectOf(block.input), undefined);
        if (use.kind === 'write') for (const path of use.paths) edited.add(resolve(dir, path));
        if (use.kind === 'shell') said.push(use.command);
      }
    }
  }
  const isNamed = (path: string): boolean => said.some((text) => text.includes(posix.basename(path)));
  return suspects.filter((path) => !edited.has(resolve(dir, path)) && (isAppended(path) || !isNamed(path)));
}

function scriptAt(file: string): string {
  try {
    return smallText(file);
  } catch {
    return '';
  }
}
