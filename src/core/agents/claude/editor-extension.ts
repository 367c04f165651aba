import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import which from 'which';
import { namesIn } from '../../files';

// Claude Code's extension for VS Code has a whole copy of the program, which it does not put on PATH.

/** The editor sets this to the folder of its extensions, which a portable or renamed editor keeps anywhere. */
export const EXTENSIONS_VARIABLE = 'MUSTER_EXTENSIONS';

const EDITORS = [
  '.vscode',
  '.vscode-insiders',
  '.vscode-oss',
  '.vscode-server',
  '.vscode-server-insiders',
  '.cursor',
  '.cursor-server',
  '.windsurf',
  '.local/share/code-server',
];
const EXTENSION = /^anthropic\.claude-code-(\d+\.\d+\.\d+)/i;
const PROGRAM = ['resources', 'native-binary', 'claude'];

/** Returns the newest copy. Its path has its version in it, so it must be looked for each time and never saved. */
export function claudeInExtension(env: NodeJS.ProcessEnv): string | undefined {
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  return [env[EXTENSIONS_VARIABLE] || [], EDITORS.map((editor) => join(home, editor, 'extensions'))]
    .flat()
    .flatMap((dir) => namesIn(dir).map((name) => ({ dir: join(dir, name), version: EXTENSION.exec(name)?.[1] ?? '' })))
    .filter(({ version }) => version)
    .sort((a, b) => b.version.localeCompare(a.version, 'en', { numeric: true }))
    .map(({ dir }) => which.sync(join(dir, ...PROGRAM), { nothrow: true }) ?? undefined)
    .find(Boolean);
}

export function isInExtension(file: string): boolean {
  return EXTENSION.test(basename(dirname(dirname(dirname(file)))));
}
