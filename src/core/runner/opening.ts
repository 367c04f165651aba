import { type Call, grantsOf, type RunState } from '../journal/state';
import { interruptedPrompt, movedPrompt } from '../prompts/retries';
import { compose } from '../prompts/sections';
import { type Abilities, budgetText, folderSection, toolsSection } from '../prompts/tools';
import { wordsSections } from '../prompts/words';
import type { AgentCall } from '../workflows/run';

/** An agent's process begins with a prompt, in a new conversation or in one that it resumes. */
export interface Opening {
  resume?: string;
  prompt: string;
}

interface Situation {
  folder: { dir: string; emptied?: boolean };
  /** These are the same agent's earlier calls, less those in conversations that it has lost. */
  earlier: Call[];
  /** A worker tells its agent of the tools itself. */
  abilities?: Abilities;
}

export function openingOf(state: RunState, key: string, call: AgentCall, situation: Situation): Opening {
  const { resume, prompt } = requestOf(state, key, call, situation);
  const granted = call.access === 'write' ? grantsOf(state, call.subject).map(({ path }) => path) : [];
  const grants =
    granted.length > 0 && `Besides your first scope, you have been granted: ${[...new Set(granted)].join(', ')}.`;
  const tools = resume
    ? call.toolBudget !== undefined && budgetText(call)
    : compose(
        folderSection(state.spec.folder),
        situation.abilities && toolsSection(situation.abilities, state.settings),
      );
  return { resume, prompt: compose(prompt, wordsSections(state, call.role, call.subject), grants, tools) };
}

function requestOf(state: RunState, key: string, call: AgentCall, { folder, earlier: calls }: Situation): Opening {
  const whole = call.continues ? compose(call.continues.recap, call.prompt) : call.prompt;
  const broken = calls.findLast((earlier) => earlier.key === key && earlier.resumable !== false);
  const last = broken ?? calls.findLast(({ conversation }) => conversation === call.continues?.conversation);
  if (!last) {
    const editsRemain =
      state.calls.some((earlier) => earlier.key === key) && call.access === 'write' && !folder.emptied;
    return { prompt: editsRemain ? compose(whole, 'An earlier attempt was cut off: its edits are in place.') : whole };
  }
  // The conversation is full of paths into its old worktree, which another task may have by now.
  const where = !last.worker && last.cwd !== undefined && last.cwd !== folder.dir && movedPrompt(folder.dir, last.cwd);
  // A broken call may have died before its prompt arrived, so it gets the prompt again.
  const request = last.conversation === call.continues?.conversation ? call.prompt : whole;
  const prompt = broken || where ? compose(where, broken && interruptedPrompt(!!folder.emptied), request) : request;
  return { resume: last.conversation, prompt };
}
