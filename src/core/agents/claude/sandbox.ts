import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { insideVariables } from '../../sandbox/inside';
import { runtimeRules, SCRIPTS } from '../../sandbox/policy';
import { launcherVariables } from '../../sandbox/tools';
import type { AgentRequest, AgentSandbox } from '../driver';
import { type Json, textOf } from '../json';
import { addPlaceholders } from './placeholders';

/**
 * Claude Code confines its shell commands itself. The script `claude-shell` confines the rest of what it starts: hooks,
 * and the commands that the person's or the repository's settings exclude from its sandbox.
 */
export function sandboxLaunch({ sandbox, env, program, prompt, mcp }: AgentRequest): {
  settings: { env?: object; sandbox?: object };
  deny: string[];
  env: NodeJS.ProcessEnv;
} {
  if (!sandbox) return { settings: {}, deny: [], env: {} };
  const { policy, tools, temp } = sandbox;
  // The sandbox does not cover the tools that read.
  const deny = policy.hidden.flatMap((path) => [`Read(/${path})`, `Read(/${path}/**)`]);
  if (!policy.worktree) return { settings: {}, deny, env: {} };

  addPlaceholders(policy.worktree, prompt);
  const rules = runtimeRules({
    ...policy,
    writable: [...policy.writable, join(temp, 'git')],
    // The whole folder is read-only, so that nothing in it needs a placeholder.
    readOnly: [...policy.readOnly, join(policy.worktree, '.claude')],
  });
  const shell = { CLAUDE_CODE_SHELL: '/bin/bash', CLAUDE_CODE_SHELL_PREFIX: join(tools, SCRIPTS.shell) };
  const whole = { ...env, ...program.env };
  for (const dir of ['git', 'passes']) mkdirSync(join(temp, dir), { recursive: true });
  const own = join(temp, 'claude');
  mkdirSync(own, { recursive: true });
  // After a command, Claude Code has the shell write its working folder to a file here. Its settings are below.
  const forScript = {
    ...policy,
    writable: [...policy.writable, own],
    readOnly: [...policy.readOnly, join(own, `claude-${process.getuid?.()}`)],
  };
  return {
    deny,
    settings: {
      env: shell,
      sandbox: {
        ...rules,
        enabled: true,
        failIfUnavailable: true,
        // The guard allows each command. With this on, the CLI would pass over the person's "ask" rule for all of Bash.
        autoAllowBashIfSandboxed: false,
        // This is true by default. It is never set to that, so that the person's own `false` stands.
        ...(policy.outside.length === 0 && { allowUnsandboxedCommands: false }),
        network: { ...rules.network, strictAllowlist: true },
      },
    },
    env: {
      ...shell,
      ...launcherVariables(forScript, whole),
      ...insideVariables(policy, tools, whole, join(temp, 'git')),
      CLAUDE_CODE_TMPDIR: own,
      MUSTER_CALL: randomBytes(4).toString('hex'),
      MUSTER_PASSES: join(temp, 'passes'),
      MUSTER_MCP: mcp ? '1' : undefined,
      SANDBOX_RUNTIME: undefined,
    },
  };
}

/**
 * Returns a new input for a shell command, if it needs one: another would undo a rewrite by the person's own hook. Only
 * Muster decides whether a command leaves the sandbox, never the model.
 */
export function shellInput(input: Json, { temp }: AgentSandbox, outside: boolean): Json | undefined {
  if (!outside) return input.dangerouslyDisableSandbox ? { ...input, dangerouslyDisableSandbox: false } : undefined;
  const pass = `muster-pass-${randomBytes(16).toString('hex')}`;
  writeFileSync(join(temp, 'passes', pass), '');
  return { ...input, command: `# ${pass}\n${textOf(input.command)}`, dangerouslyDisableSandbox: true };
}
