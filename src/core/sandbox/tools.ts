import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { dataDir } from '../data-dir';
import { messageOf } from '../problem';
import { runProgram } from '../processes/shell-command';
import { oneLine } from '../wording';
import { POLICY_VARIABLE, type Policy, SCRIPTS } from './policy';

/** This holds the folder of a launcher that works, or else why there is none and how to get one. */
export type SandboxSupport = { tools: string } | { missing: string; advice: string };

const PROBE_MS = 60_000;
const INSTALL = 'Install bubblewrap and socat, as with "sudo apt install bubblewrap socat".';
const NAMESPACES =
  'Bubblewrap needs user namespaces. On Ubuntu 24.04 and later, give it an AppArmor profile that allows "userns". ' +
  'A container must be started so that it may make them.';

/** Proves that a command can be confined on this machine, by confining one. */
export async function findSandbox(installation: string, env: NodeJS.ProcessEnv): Promise<SandboxSupport> {
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    return { missing: 'there is none for this system', advice: 'On Windows, run Muster in WSL 2.' };
  }
  const needed = process.platform === 'linux' ? ['bwrap', 'socat'] : [];
  const absent = needed.filter((name) => !which.sync(name, { path: env.PATH, nothrow: true }));
  if (absent.length > 0) return { missing: `${absent.join(' and ')} cannot be found`, advice: INSTALL };

  const temp = mkdtempSync(join(env.TMPDIR || tmpdir(), 'muster-'));
  try {
    const tools = installTools(installation, env);
    const policy = { temp, writable: [], readOnly: [], hidden: [], hosts: [], outside: [], sockets: false, unset: [] };
    const { exitCode, output } = await runProgram({
      command: join(tools, SCRIPTS.confine),
      args: ['run', 'true'],
      cwd: temp,
      env: { ...env, ...launcherVariables(policy, env) },
      mark: 'probe',
      timeoutMs: PROBE_MS,
    });
    if (exitCode === 0) return { tools };
    const advice = process.platform === 'linux' ? NAMESPACES : 'Start Muster outside any other sandbox.';
    return { missing: `a test command failed in it (${oneLine(output, 300)})`, advice };
  } catch (error) {
    return { missing: messageOf(error), advice: `Check that ${dataDir(env)} can be written.` };
  } finally {
    rmSync(temp, { recursive: true, force: true });
  }
}

/** Returns the variables that the scripts need to start the launcher with this policy. */
export function launcherVariables(policy: Policy, env: NodeJS.ProcessEnv): Record<string, string> {
  return {
    [POLICY_VARIABLE]: JSON.stringify(policy),
    MUSTER_NODE: process.execPath,
    // A Muster that runs inside another's sandbox has inherited the stand-in for git, and the real one's path.
    MUSTER_GIT: env.MUSTER_GIT || (which.sync('git', { path: env.PATH, nothrow: true }) ?? 'git'),
  };
}

/** A run outlives an update, which may remove the installation, so it uses a copy that is named for its content. */
function installTools(installation: string, env: NodeJS.ProcessEnv): string {
  const built = join(installation, 'dist', 'sandbox');
  const copies = join(dataDir(env), 'sandbox');
  const tools = join(copies, readFileSync(join(built, 'digest'), 'utf8'));
  if (existsSync(tools)) return tools;
  mkdirSync(copies, { recursive: true });
  const draft = mkdtempSync(join(copies, 'draft-'));
  try {
    cpSync(built, draft, { recursive: true });
    // A .vsix does not keep the mode of a file.
    for (const path of readdirSync(draft, { recursive: true, encoding: 'utf8' })) chmodSync(join(draft, path), 0o755);
    renameSync(draft, tools);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(tools)) throw error;
  }
  return tools;
}
