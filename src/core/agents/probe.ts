import { userEnvironment } from '../processes/environment';
import { recipeFollowed } from '../settings/recipes';
import { resumeMethod } from './acp/connection';
import { handshake } from './acp/handshake';
import type { AgentProgram } from './driver';

/** Each entry completes "It can …", or for `lacks` "It cannot …". */
export interface AgentAbilities {
  abilities: string[];
  lacks: string[];
}

const RESUME = 'continue a conversation';
const CLAUDE_ONLY = ['lead a legion', 'read a message in the middle of a turn'];

/** Finds out what an agent can do, without a paid call. Throws an `InputError` if it does not answer. */
export async function probeAgent(
  program: AgentProgram,
  options = { cwd: process.cwd(), env: userEnvironment() },
): Promise<AgentAbilities> {
  if (program.protocol === 'claude') {
    return { abilities: [RESUME, 'have every write checked beforehand', 'report its cost', ...CLAUDE_ONLY], lacks: [] };
  }
  const resumes = resumeMethod(await handshake(program, options)) !== undefined;
  const recipe = recipeFollowed(program);
  const unknown = [
    'promise to ask before a write (scope is also enforced on the diff)',
    'promise to report its cost (a run says when it does not)',
  ];
  return {
    abilities: ['take any role', ...(resumes ? [RESUME] : [])],
    lacks: [
      ...(resumes ? [] : [RESUME]),
      ...(!recipe ? unknown : recipe.reportsCost ? [] : ['report its cost, so no budget counts its work']),
      ...CLAUDE_ONLY,
    ],
  };
}
