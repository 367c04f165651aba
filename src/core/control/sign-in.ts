import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { signInRefusal } from '../agents/acp/handshake';
import type { AgentProgram } from '../agents/driver';
import { InputError } from '../problem';
import { keyFiles } from '../sandbox/keys';
import { homeOf, packageCaches, registries } from '../sandbox/packages';
import type { SandboxSupport } from '../sandbox/tools';
import type { Settings } from '../settings/settings';

export interface Surroundings {
  root: string;
  env: NodeJS.ProcessEnv;
  settings: Settings;
  sandbox: SandboxSupport | undefined;
}

/**
 * Throws an `InputError` if an ACP agent is not signed in, so that no other agent is paid for work that would then stop.
 * It is asked in the sandbox that it will work in, which hides a login that is kept in the system's keychain.
 */
export async function requireSignIn(name: string, program: AgentProgram, around: Surroundings): Promise<void> {
  if (program.protocol !== 'acp') return;
  const { root: cwd, env, sandbox } = around;
  const tools = sandbox && 'tools' in sandbox ? sandbox.tools : undefined;
  const confined = tools && (await refusalInSandbox(program, tools, around));
  if (tools && !confined) return;
  const refusal = await signInRefusal(program, { cwd, env });
  if (refusal) throw new InputError(`The agent ${name} is not signed in. ${refusal}`);
  if (!confined) return;
  throw new InputError(
    `The agent ${name} is signed in, but not in the sandbox, which hides the system's keychain and other tools' ` +
      `logins. Give it its key in a variable, or add "${basename(program.command)} *" to sandbox.outside to run it ` +
      `unconfined.\n${confined}`,
  );
}

async function refusalInSandbox(
  program: AgentProgram,
  tools: string,
  { root, env, settings }: Surroundings,
): Promise<string | undefined> {
  const temp = mkdtempSync(join(tmpdir(), 'muster-'));
  const { hosts, writable, outside, sockets } = settings.sandbox;
  const policy = {
    ...{ worktree: temp, temp, outside, sockets, readOnly: [], unset: [] },
    writable: [
      ...packageCaches(env),
      ...writable.map((path) =>
        resolve(
          root,
          path.replace(/^~(?=$|\/)/, () => homeOf(env)),
        ),
      ),
    ].filter(existsSync),
    hidden: keyFiles(env).filter(existsSync),
    hosts: [...registries(root, env), ...hosts],
  };
  try {
    return await signInRefusal(program, { cwd: root, env, sandbox: { policy, tools, temp } });
  } finally {
    rmSync(temp, { recursive: true, force: true, maxRetries: 3 });
  }
}
