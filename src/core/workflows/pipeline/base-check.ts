import { redText } from '../../prompts/retries';
import type { Run } from '../run';

/**
 * Runs `check` on the base, and says whether to go on. A red base is asked about, and is checked again on each resume
 * until it is green or there is an answer. If the person goes on, the tasks' `verify` commands stand in for the check.
 */
export function checkBase(run: Run, commit: string): Promise<boolean> {
  return run.step('base-check', async ({ state, bench, answer, note, ask }) => {
    if (answer()) return answer()?.choice === 'continue';
    const { check } = state.settings;
    const result = await bench.check({ commit }, check ? [check] : []);
    if (!result) return true;
    note({ kind: 'work.checked', subject: '', round: 0, of: 'base', result });
    if (result.green) return true;
    const { choice } = await ask({
      kind: 'red-base',
      subject: '',
      text: `The check "${check}" is already red before any work. Go on, tested by each task's verify alone?`,
      detail: redText(result),
      choices: [
        { id: 'continue', label: 'Go On' },
        { id: 'cancel', label: 'End the Run' },
      ],
    });
    return choice === 'continue';
  });
}
