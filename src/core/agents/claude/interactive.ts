import type { AgentProgram } from '../driver';

/** A program that a person works in. `env` adds to the person's own. */
export interface Interactive {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** Continues a conversation with the person's own tools and permissions. The model reads `note` first. */
export function interactiveLaunch(
  program: AgentProgram,
  conversation: string,
  note: string,
  model?: string,
): Interactive {
  // A resumed conversation keeps its first system prompt, and a prompt would start a paid turn. A hook's output does not.
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'printf %s "$MUSTER_NOTE"' }] }] };
  return {
    command: program.command,
    args: [
      ...program.args,
      '--resume',
      conversation,
      '--settings',
      JSON.stringify({ hooks }),
      ...(model ? ['--model', model] : []),
    ],
    env: { ...program.env, MUSTER_NOTE: note },
  };
}
