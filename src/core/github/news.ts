import { keysRaised, MOST_FIXES_FOR_A_CHECK } from '../journal/pull-request';
import type { RunState } from '../journal/state';
import { oneLine } from '../wording';
import { type Check, readChecks } from './checks';
import type { PullRequestReader, Remark } from './feedback';

/** This is what a pull request has that its run has not taken up. */
export interface News {
  remarks: Remark[];
  failed: (Check & { key: string })[];
  /** These open findings have been settled on GitHub. */
  settled: { id: string; why: string }[];
  /** These say what is left alone, and why. */
  notes: string[];
}

/** Checks count only if they ran on `tip`, since GitHub takes a moment to learn of a push. */
export async function readNews(reader: PullRequestReader, run: RunState, tip: string): Promise<News> {
  const known = keysRaised(run);
  const [{ remarks, resolvedThreads, strangers }, all] = await Promise.all([
    reader.discussion(known),
    readChecks(reader),
  ]);
  const checks = all.filter(({ commit }) => commit === tip).map((check) => ({ ...check, key: `${tip}/${check.name}` }));
  const red = checks.filter(({ result, key }) => result === 'failed' && !known.has(key));
  const isGivenUp = ({ name }: Check): boolean =>
    run.findings.filter(({ from }) => from?.check === name).length >= MOST_FIXES_FOR_A_CHECK;

  const settled = run.findings.flatMap(({ id, from, state }) => {
    if (!from || state !== 'open') return [];
    if (from.thread && resolvedThreads.includes(from.thread)) return { id, why: 'Its thread was resolved on GitHub.' };
    const now = checks.find(({ name }) => name === from.check);
    if (now?.result === 'passed') return { id, why: 'The check passes now.' };
    return now && red.includes(now) && !isGivenUp(now) ? { id, why: 'The check has run on a later commit.' } : [];
  });
  const notes = red
    .filter(isGivenUp)
    .map(({ name }) => `"${oneLine(name)}" fails again after ${MOST_FIXES_FOR_A_CHECK} tries, and is left to you.`);
  if (strangers.length > 0) {
    notes.push(
      `Comments by ${oneLine(strangers.join(', '), 200)} start no work, as that takes write access. To have one done, reply in its thread, or write a comment that begins with /muster.`,
    );
  }
  return { remarks, failed: red.filter((check) => !isGivenUp(check)), settled, notes };
}
