import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { shellLine } from '../../shell/syntax';
import { insideVariables, inWorktree } from '../inside';
import { type Policy, refusedHostLine, runtimeRules, SCRIPTS, type ToConfine } from '../policy';

export type Confined = ToConfine & { env: NodeJS.ProcessEnv };

function configFor(policy: Policy): SandboxRuntimeConfig {
  const rules = runtimeRules(policy);
  return {
    ...rules,
    network: { ...rules.network, deniedDomains: [] },
    allowPty: true,
    // Ripgrep would only search this folder for the dotfiles that the library guards, so it need not be installed.
    ripgrep: { command: 'true' },
    seccomp: { applyPath: join(__dirname, `apply-seccomp-${process.arch}`) },
    javaAgentJarPath: join(__dirname, 'proxy-agent.jar'),
  };
}

/** Starts the sandbox's proxy, which tells `onRefused` of each connection that it refuses. */
export function startSandbox(policy: Policy, onRefused: (host: string) => void): Promise<void> {
  // The library guards dotfiles in its own working folder by putting devices in their place, which linters trip over.
  // It keeps its sockets in its temp folder, where the end of the run clears them.
  process.chdir(__dirname);
  process.env.TMPDIR = policy.temp;
  return SandboxManager.initialize(configFor(policy), async ({ host, port }) => {
    onRefused(port === 443 || port === 80 ? host : `${host}:${port}`);
    return false;
  });
}

/** Returns a line for bash that runs the program in the sandbox. */
export function confinedLine({ policy, argv, cwd, temp }: ToConfine): Promise<string> {
  process.env.CLAUDE_CODE_TMPDIR = temp;
  SandboxManager.updateConfig(configFor({ ...policy, writable: [...policy.writable, temp] }));
  const line = `cd ${shellLine([cwd])} && exec ${shellLine([join(__dirname, SCRIPTS.enter), ...argv])}`;
  return SandboxManager.wrapWithSandbox(line, '/bin/bash');
}

/** Runs a program with this process's streams, and returns its exit code. */
export async function runConfined({ policy: given, argv, cwd, env, temp }: Confined): Promise<number> {
  const policy = given.worktree ? given : inWorktree(given, cwd);
  const refused = new Set<string>();
  await startSandbox(policy, (host) => {
    if (!refused.has(host)) process.stderr.write(`${refusedHostLine(host)}\n`);
    refused.add(host);
  });
  try {
    const child = spawn('/bin/bash', ['-c', await confinedLine({ policy, argv, cwd, temp })], {
      env: { ...env, ...insideVariables(policy, __dirname, env, temp) },
      stdio: 'inherit',
    });
    // The library would stop its proxy at a signal, while the program may still be ending.
    for (const signal of ['SIGTERM', 'SIGINT'] as const) {
      process.removeAllListeners(signal).on(signal, () => child.kill(signal));
    }
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } finally {
    SandboxManager.cleanupAfterCommand();
    await SandboxManager.reset();
  }
}
