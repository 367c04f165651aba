import { basename, delimiter, join } from 'node:path';
import { forOtherAgent } from '../../sandbox/other-agents';
import { SCRIPTS } from '../../sandbox/policy';
import { launcherVariables } from '../../sandbox/tools';
import { recipeOf } from '../../settings/recipes';
import { runsOutside } from '../../shell/command-patterns';
import { shellLine } from '../../shell/syntax';
import type { AgentRequest } from '../driver';

/** The agent runs in the sandbox, unless `sandbox.outside` names its command. */
export function launchFor({ sandbox, program, env, cwd }: Pick<AgentRequest, 'sandbox' | 'program' | 'env' | 'cwd'>): {
  args: string[];
  env: NodeJS.ProcessEnv;
  through?: string[];
} {
  const line = shellLine([basename(program.command), ...program.args]);
  const recipe = recipeOf(program);
  const defaults = Object.fromEntries(
    Object.entries(recipe?.defaults ?? {}).filter(([name]) => (program.env[name] ?? env[name]) === undefined),
  );
  if (!sandbox || runsOutside(line, sandbox.policy.outside, cwd)) return { args: [], env: defaults };
  // The launcher needs the real bubblewrap, so this PATH is set only inside.
  const first = [SCRIPTS.unnested, SCRIPTS.bin].map((folder) => join(sandbox.tools, folder));
  const path = [...first, program.env.PATH ?? env.PATH].join(delimiter);
  return {
    args: [],
    env: {
      ...defaults,
      ...launcherVariables(forOtherAgent(sandbox.policy, program, env), env),
      // Node's fetch would not use the sandbox's proxy otherwise.
      NODE_USE_ENV_PROXY: '1',
    },
    through: [
      join(sandbox.tools, SCRIPTS.confine),
      'run',
      ...(recipe?.ownSandbox ? ['/usr/bin/env', `PATH=${path}`] : []),
    ],
  };
}
