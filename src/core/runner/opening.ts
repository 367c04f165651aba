import type { Call } from '../journal/state';
import { interruptedPrompt } from '../prompts/retries';
import { compose } from '../prompts/sections';
import type { AgentCall } from '../workflows/run';
import type { Seat } from './workbench';

/** How a process begins: the conversation that it goes on with, if any, and its prompt. */
export interface Opening {
  resume?: string;
  prompt: string;
}

/** `calls` are the same agent's earlier calls, less those in conversations that it has lost. */
export function openingOf(key: string, call: AgentCall, seat: Seat, calls: Call[], wasCutOff: boolean): Opening {
  const whole = call.continues ? compose(call.continues.recap, call.prompt) : call.prompt;
  const broken = calls.findLast((earlier) => earlier.key === key && earlier.resumable !== false);
  const last = broken ?? calls.findLast(({ conversation }) => conversation === call.continues?.conversation);
  if (!last) {
    const editsRemain = wasCutOff && call.access === 'write' && !seat.emptied;
    return { prompt: editsRemain ? compose(whole, 'An earlier attempt was cut off: its edits are in place.') : whole };
  }
  // The conversation is full of paths into its old worktree, which another task may have by now.
  const moved = last.cwd !== undefined && last.cwd !== seat.dir;
  const place = moved && `You now work in ${seat.dir}. Use no path in ${last.cwd}: that folder is no longer yours.`;
  // A broken call may have died before its prompt arrived, so it gets the prompt again.
  const request = last.conversation === call.continues?.conversation ? call.prompt : whole;
  const prompt = broken || place ? compose(place, broken && interruptedPrompt(!!seat.emptied), request) : request;
  return { resume: last.conversation, prompt };
}
