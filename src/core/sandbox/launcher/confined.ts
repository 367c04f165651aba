import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import { shellLine } from '../../shell/syntax';
import { insideVariables, inWorktree } from '../inside';
import { type Policy, refusedHostLine, runtimeRules, SCRIPTS } from '../policy';

export interface Confined {
  policy: Policy;
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The program's own temp folder. */
  temp: string;
}

/** Runs a program with this process's streams, and returns its exit code. */
export async function runConfined({ policy: given, argv, cwd, env, temp }: Confined): Promise<number> {
  const policy = given.worktree ? given : inWorktree(given, cwd);
  const rules = runtimeRules({ ...policy, writable: [...policy.writable, temp] });
  // The library guards dotfiles in its own working folder by putting devices in their place, which linters trip over.
  // It keeps its sockets in its temp folder, where the end of the run clears them.
  process.chdir(__dirname);
  Object.assign(process.env, { TMPDIR: policy.temp, CLAUDE_CODE_TMPDIR: temp });

  const refused = new Set<string>();
  await SandboxManager.initialize(
    {
      ...rules,
      network: { ...rules.network, deniedDomains: [] },
      allowPty: true,
      // Ripgrep would only search this folder for those dotfiles, so it need not be installed.
      ripgrep: { command: 'true' },
      seccomp: { applyPath: join(__dirname, `apply-seccomp-${process.arch}`) },
      javaAgentJarPath: join(__dirname, 'proxy-agent.jar'),
    },
    async ({ host, port }) => {
      const name = port === 443 || port === 80 ? host : `${host}:${port}`;
      if (!refused.has(name)) process.stderr.write(`${refusedHostLine(name)}\n`);
      refused.add(name);
      return false;
    },
  );
  try {
    const line = `cd ${shellLine([cwd])} && exec ${shellLine([join(__dirname, SCRIPTS.enter), ...argv])}`;
    const child = spawn('/bin/bash', ['-c', await SandboxManager.wrapWithSandbox(line, '/bin/bash')], {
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
