import { execFileSync } from 'node:child_process';
import { constants, copyFileSync, existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { userEnvironment } from '../../processes/environment';
import { type Confined, runConfined } from './confined';

const EDITS_MESSAGE = ['prepare-commit-msg', 'commit-msg'];
const STAGES_FILES = ['pre-commit', 'pre-merge-commit'];

/** Runs a hook, and then lists in the file `$1` the paths that it has staged in its copy of the git folder. */
const LISTING_STAGED = `list=$1 before=$2; shift 2; "$@" || exit
[ ! -e "$MUSTER_GIT_COPY" ] || git diff-index --cached --name-only --no-renames -z "$before" >"$list"`;

/** Runs a git hook in the sandbox. A hook cannot write git's folder, so what it staged or reworded is carried over. */
export async function runHook({ argv: [path = '', ...args], ...given }: Confined): Promise<number> {
  const { cwd, env, temp } = given;
  const hook = resolve(cwd, path);
  const git = (command: string[], input?: Buffer): string =>
    execFileSync(env.MUSTER_GIT ?? 'git', command, { cwd, env, input, encoding: 'utf8' }).trim();
  // A shell starts the hook, which like git also takes a script with no "#!" line.
  const run = (script: string, ...argv: string[]): Promise<number> =>
    runConfined({ ...given, env: userEnvironment(env), argv: ['/bin/sh', '-c', script, 'sh', ...argv] });
  const result = join(temp, 'result');
  // The hook could have made it a link to a file that it may not read itself.
  const readResult = (): Buffer => readFileSync(openSync(result, constants.O_RDONLY | constants.O_NOFOLLOW));

  if (EDITS_MESSAGE.includes(basename(hook))) {
    const message = resolve(cwd, args[0] ?? '');
    copyFileSync(message, result);
    const code = await run('"$@"', hook, result, ...args.slice(1));
    if (code === 0) writeFileSync(message, readResult());
    return code;
  }
  if (!STAGES_FILES.includes(basename(hook))) return run('"$@"', hook, ...args);
  const code = await run(LISTING_STAGED, result, git(['write-tree']), hook, ...args);
  if (code === 0 && existsSync(result)) git(['update-index', '--add', '--remove', '-z', '--stdin'], readResult());
  return code;
}
