import { openQuestions } from '../../journal/state';
import { openComments, wantedTasks } from '../../journal/words';
import { correctAll, subjectsToCorrect } from '../changes';
import { unlessPast } from '../new-turn';
import type { Run } from '../run';
import { replies } from '../stages/comments';
import { replan } from './replan';
import { runTasks } from './schedule';

/**
 * Acts on all that a person has said, and waits a while for the answer to an agent's question. This comes before the
 * step `next`, where the pipeline decides by itself on a replan or the final review.
 */
export async function heed(run: Run, name: string, next: string): Promise<void> {
  for (let pass = 1; ; pass++) {
    const nested = run.nested(`${name}/${pass}`);
    const said = await unlessPast(run, `${name}/${pass}/said`, next, ({ state }) => ({
      words: state.words,
      wanted: wantedTasks(state).length > 0,
      subjects: subjectsToCorrect(state, true),
      large: openComments(state).filter(({ large }) => large),
      asking: openQuestions(state).some(({ kind }) => kind === 'decision'),
    }));
    if (!said) return;
    if (said.wanted) await runTasks(nested);
    else if (said.subjects.length > 0) await correctAll(nested, said.subjects);
    else if (said.large.length > 0) {
      const unplanned = await replan(nested.nested('plan'));
      if (unplanned)
        nested.record('unplanned', ...replies(said.large, `No plan was made for it: ${unplanned.blocked}`));
      else await runTasks(nested);
    } else if (!said.asking || !(await nested.step('wait', ({ awaitWord }) => awaitWord(said.words)))) return;
  }
}
