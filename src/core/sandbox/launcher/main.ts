import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../problem';
import { runsOutside } from '../../shell/command-patterns';
import { POLICY_VARIABLE, type Policy } from '../policy';
import { runConfined } from './confined';
import { runHook } from './git-hook';
import { standBy } from './standby';

// The launcher runs one program in the sandbox. It is a process of its own, since the library holds one list of hosts.

async function main([mode, first = '', ...rest]: string[]): Promise<number> {
  const policy: Policy = JSON.parse(process.env[POLICY_VARIABLE] ?? '');
  if (mode === 'standby') return standBy(policy);
  const { MUSTER_NODE_OPTIONS, MUSTER_AS_NODE, ...inherited } = process.env;
  const env = {
    ...inherited,
    NODE_OPTIONS: MUSTER_NODE_OPTIONS || undefined,
    ELECTRON_RUN_AS_NODE: MUSTER_AS_NODE || undefined,
  };
  const cwd = process.cwd();
  const argv = mode === 'line' ? ['/bin/bash', '-c', first] : [first, ...rest];
  if (mode !== 'run' && runsOutside(mode === 'hook' ? basename(first) : first, policy.outside, cwd)) {
    return spawnSync('/bin/sh', ['-c', '"$@"', 'sh', ...argv], { env, stdio: 'inherit' }).status ?? 1;
  }
  mkdirSync(policy.temp, { recursive: true, mode: 0o700 });
  const temp = mkdtempSync(join(policy.temp, 't'));
  try {
    return await (mode === 'hook' ? runHook : runConfined)({ policy, argv, cwd, env, temp });
  } finally {
    rmSync(temp, { recursive: true, force: true, maxRetries: 3 });
  }
}

main(process.argv.slice(2)).then(
  (code) => process.exit(code),
  (error) => {
    process.stderr.write(`[sandbox] ${messageOf(error)}\n`);
    process.exit(126);
  },
);
