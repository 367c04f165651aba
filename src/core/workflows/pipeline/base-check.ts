import type { CheckResult, NewQuestion } from '../../journal/events';
import type { RunState } from '../../journal/state';
import { redText } from '../../prompts/retries';
import { mendText } from '../../settings/settings';
import type { Run } from '../run';
import { checkOnBase } from '../stages/integration';
import type { World } from '../world';

/**
 * Runs `check` on the base, and says whether to go on. A red base is asked about, and is checked again on each resume
 * until it is green or there is an answer. If the person goes on, the tasks' `verify` commands stand in for the check.
 */
export async function checkBase(run: Run): Promise<boolean> {
  const { check } = run.settings;
  // The step is named for the command, so that a check which a resume has changed is run on the base too.
  const outcome = await run.step(`base-check#${check}`, (world) => judgeBase(world, check));
  return outcome === 'mended' ? checkBase(run.nested('mended')) : outcome;
}

/** Says whether the person has ended the job of this step over a red base. A step's name starts with its job's. */
export function isCalledOff({ questions }: RunState, step: string): boolean {
  const job = `${step.split('/', 1)[0]}/`;
  return questions.some(
    ({ kind, key, answer }) => kind === 'red-base' && answer?.choice === 'cancel' && key?.startsWith(job),
  );
}

async function judgeBase(world: World, check: string | undefined): Promise<boolean | 'mended'> {
  const { state, worktrees, note, ask, mendSandbox } = world;
  const { base } = state.spec;
  let answer = world.answer();
  let result = checkOnBase(state);
  if (!answer) {
    const accepted = state.questions.some(({ kind, answer }) => kind === 'red-base' && answer?.choice === 'continue');
    if (!base || !check || result?.green || (result && accepted)) return true;
    result = (await worktrees.greenBefore(base, check)) ?? (await worktrees.check(base, [check]));
    if (!result) return true;
    note({ kind: 'work.checked', subject: '', round: 0, of: 'base', result });
    if (result.green) return true;
    answer = await ask(questionOn(result));
  }
  if (answer.choice !== 'mend') return answer.choice === 'continue';
  if (result?.mend) await mendSandbox(result.mend);
  return 'mended';
}

function questionOn({ mend, ...result }: CheckResult): NewQuestion {
  const red = `The check "${result.command}" is`;
  return {
    kind: 'red-base',
    subject: '',
    text: mend
      ? `${red} red only inside the sandbox, and passes with ${mendText(mend)}. Save that setting?`
      : `${red} already red before any work. Go on, tested by each task's verify alone?`,
    detail: redText(result),
    choices: [
      ...(mend ? [{ id: 'mend', label: 'Save the Setting and Go On' }] : []),
      { id: 'continue', label: mend ? 'Go On Without the Check' : 'Go On' },
      { id: 'cancel', label: 'End the Run' },
    ],
  };
}
