import { existsSync } from 'node:fs';
import { win32 } from 'node:path';
import { pathVariable } from './environment';

/** This never returns the `bash` on PATH, which on Windows usually starts WSL. */
export function findGitBash(
  env: NodeJS.ProcessEnv,
  exists: (file: string) => boolean = existsSync,
): string | undefined {
  const gitFolders = (env[pathVariable(env, 'win32')] ?? '')
    .split(';')
    .filter((folder) => win32.isAbsolute(folder) && exists(win32.join(folder, 'git.exe')));
  const installations = [
    // git.exe is in Git\cmd, Git\bin or Git\mingw64\bin.
    ...gitFolders.flatMap((folder) => [win32.join(folder, '..'), win32.join(folder, '..', '..')]),
    win32.join(env.ProgramFiles ?? 'C:\\Program Files', 'Git'),
    ...(env.LOCALAPPDATA ? [win32.join(env.LOCALAPPDATA, 'Programs', 'Git')] : []),
  ];
  const candidates = installations.map((folder) => win32.join(folder, 'bin', 'bash.exe'));
  return [env.CLAUDE_CODE_GIT_BASH_PATH, ...candidates].find((file) => file && exists(file));
}

/**
 * Returns the program or script that a `.cmd` shim of npm, pnpm or yarn starts. Starting that directly keeps the
 * arguments away from cmd.exe, which reinterprets quotes, `%` and `&`.
 */
export function shimTarget(shim: string, text: string): string | undefined {
  const target = [...text.matchAll(/"%(?:dp0%|~dp0)\\?([^"%]+\.(?:exe|[cm]?js))" +%\*/gi)].at(-1)?.[1];
  return target && win32.join(win32.dirname(shim), target);
}
