import { factsOf } from '../../journal/state';
import { redText } from '../../prompts/retries';
import type { Run } from '../run';

/**
 * Runs `check` on the base, and says whether to go on. A red base is asked about, and is checked again on each resume
 * until it is green or there is an answer. If the person goes on, the tasks' `verify` commands stand in for the check.
 */
export function checkBase(run: Run): Promise<boolean> {
  const { check } = run.settings;
  const { base } = run.spec;
  // Named for the command, so that one which a resume has changed is run on the base too.
  return run.step(`base-check#${check}`, async ({ state, bench, answer, note, ask }) => {
    if (answer()) return answer()?.choice === 'continue';
    const accepted = state.questions.some(({ kind, answer }) => kind === 'red-base' && answer?.choice === 'continue');
    const known = factsOf(state, 'work.checked').findLast(
      ({ of, result }) => of === 'base' && result.command === check,
    );
    if (!base || !check || known?.result.green || (known && accepted)) return true;
    const result = await bench.check({ commit: base }, [check]);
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
