import { type Finding, openFindings } from '../../journal/state';
import { fixerRecap, fixPrompt } from '../../prompts/building';
import { budgetsOf } from '../../skills/skill';
import { oneLine } from '../../wording';
import { unlessPast } from '../new-turn';
import type { Run } from '../run';
import { findingsToFix, isComment, leaveOpen } from './comments';
import { judge } from './judge';
import { disagreement, reviewAfresh } from './no-change';
import { settleProofs } from './proof';
import { reportText } from './report-texts';
import { reReview } from './review';
import { blockIfUnrunnable, verify } from './verify';
import { grantFindingFiles } from './widen';
import type { Blocked, Work } from './work';
import { write } from './write';

const MAX_ROUNDS = 5;
/** The implementer fixes its own work for this many rounds. Later rounds get a new conversation. */
const OWN_ROUNDS = 3;

/** Takes written work through review and fixes until nothing is open. No reviewer is paid for work that is `red`. */
export async function reviewAndFix(run: Run, work: Work, red: string | undefined): Promise<Blocked | undefined> {
  if (red) return fixLoop(run, work, red);
  const open = work.reviewed ? await run.read('open-before', (state) => openFindings(state, work.subject)) : [];
  return (await lookAt(run, work, open)) ?? fixLoop(run, work);
}

export async function fixLoop(
  run: Run,
  work: Work,
  wasRed?: string,
  rounds = MAX_ROUNDS,
): Promise<Blocked | undefined> {
  const { subject } = work;
  const lastRound = work.firstRound + rounds;
  let red = wasRed;
  let open = await run.read('open', (state) => findingsToFix(state, work));
  const atFirst = open;

  while ((red || open.length > 0) && work.round < lastRound) {
    const unrunnable = red && (await blockIfUnrunnable(run.nested(`before-${work.round + 1}`), work));
    if (unrunnable) return unrunnable;
    const round = ++work.round;
    const nested = run.nested(`round-${round}`);
    const [base, before] = [work.head, open];
    const result = await fix(nested, work, open, red, false);
    if ('blocked' in result) return result;
    red = result.red;
    open = await nested.read('open', (state) => findingsToFix(state, work));
    if (!red) notePassed(work, atFirst, open);
    nested.record('ended', {
      kind: 'round.ended',
      subject,
      round,
      of: lastRound,
      addressed: before.filter(({ id }) => !open.some((still) => still.id === id)).length,
      open: [...(red ? [oneLine(red, 80)] : []), ...open.map(({ id, problem }) => `${id} ${oneLine(problem, 80)}`)],
      base,
      head: work.head,
    });
    // Another round would only get the same reply.
    const declined = open.filter((still) => isComment(still) && before.some(({ id }) => id === still.id));
    if (!red && work.head === base && declined.length > 0) {
      const next = round < lastRound ? `round-${round + 1}` : 'last';
      if (await unlessPast(run, `round-${round}/declined`, next, () => true))
        return leaveOpen(nested, work, declined, 'the fixer changed nothing');
    }
  }
  if (red) return { blocked: `still red after ${rounds} fix ${rounds === 1 ? 'round' : 'rounds'}: ${red}` };
  return open.length > 0 ? lastResort(run.nested('last'), work, open, atFirst) : undefined;
}

function notePassed(work: Work, atFirst: Finding[], open: Finding[]): void {
  const { head, base, reviewed, round } = work;
  const noneIsNew = open.every(({ id }) => atFirst.some((finding) => finding.id === id));
  if (head !== base && reviewed === head && noneIsNew && open.length < atFirst.length) work.passed = { head, round };
}

/** Calls one fixer, runs the tests, and has the change reviewed. */
async function fix(
  run: Run,
  work: Work,
  open: Finding[],
  red: string | undefined,
  last: boolean,
): Promise<{ red?: string } | Blocked> {
  const { skill } = run.spec;
  const own = work.round - work.firstRound <= OWN_ROUNDS && !last;
  const request = open.find((finding) => finding.request);
  const mayEscalate = work.mayEscalate && work.head === work.base && request !== undefined && !request.planned;
  await grantFindingFiles(run, work, open);
  const written = await write(run, work, {
    call: {
      role: 'fixer',
      prompt: fixPrompt(skill, open, red, work, last, mayEscalate),
      continues: {
        conversation: own ? work.conversation : undefined,
        recap: fixerRecap(skill, work.brief, work.history),
      },
      escalate: !own,
      toolBudget: budgetsOf(skill)[request ? 'writing' : 'fixing'],
    },
    mayEscalate,
    message:
      work.head === work.base ? work.title : `Fix ${open.map(({ id }) => id).join(', ') || 'the tests'}: ${work.title}`,
  });
  work.unmerged = undefined;
  if ('blocked' in written) return written;
  const points = [...(red ? ['red tests'] : []), ...open.map(({ id }) => id)].join(', ');
  work.history.push(`Round ${work.round}, on ${points}. The fixer said: ${written.report.summary.slice(0, 2000)}`);
  work.fixReport = reportText(written.report);
  work.fixSummary = written.report.summary;

  const disputed = work.reviewedUnchanged && work.head === work.base && !written.rejected && !red;
  const blocked = disputed && (await disagreement(run, work));
  if (blocked) return blocked;

  const stillRed = await verify(run, work, written.rejected);
  return stillRed ? { red: stillRed } : ((await lookAt(run, work, open)) ?? {});
}

/** The proof is confirmed while the reviewer reads. */
async function lookAt(run: Run, work: Work, open: Finding[]): Promise<Blocked | undefined> {
  const [blocked, proofs] = await Promise.all([
    reviewWhatIsNew(run, work, open),
    settleProofs(run, work.attempted?.attempts ?? [], work.subject, work.round),
  ]);
  work.proofs = [...(work.proofs ?? []), ...proofs];
  return blocked;
}

/** Work that no reviewer has seen gets a full review. With no change since the last one, there is nothing to look at. */
async function reviewWhatIsNew(run: Run, work: Work, open: Finding[]): Promise<Blocked | undefined> {
  if (work.reviewed !== undefined && !work.reviewedUnchanged)
    return work.reviewed === work.head ? undefined : reReview(run.nested('re-review'), work, work.reviewed, open);
  // A full review gives no verdict on a finding, so the comments that a writer has had get a look of their own.
  const comments = await unlessPast(run, 'comments', 'review', ({ state }) =>
    openFindings(state, work.subject).filter(
      (finding) => isComment(finding) && (finding.givenAt || open.some(({ id }) => id === finding.id)),
    ),
  );
  const blocked = await reviewAfresh(run, work);
  if (blocked || !comments?.length || work.head === work.base) return blocked;
  const report = work.fixReport ?? work.report;
  return reReview(run.nested('re-review'), { ...work, fixReport: report }, work.base, comments);
}

/** The rounds are used up: the judge parks each finding, stops the work, or allows one last fix. */
async function lastResort(run: Run, work: Work, findings: Finding[], atFirst: Finding[]): Promise<Blocked | undefined> {
  const others = await unlessPast(run, 'to-judge', 'judge', () => findings.filter((finding) => !isComment(finding)));
  const judged = others ?? findings;
  const why = 'The fix rounds are used up, and these findings are still open.';
  const stopped = judged.length > 0 && (await judge(run, work, judged, why));
  if (stopped) return stopped;
  const toFix = await run.read('to-fix', (state) => findingsToFix(state, work));
  if (toFix.length === 0) return undefined;
  work.round++;
  const result = await fix(run.nested('fix'), work, toFix, undefined, true);
  if ('blocked' in result) return result;
  if (result.red) return { blocked: `the last fix is red: ${result.red}` };
  const open = await run.read('left', (state) => findingsToFix(state, work));
  notePassed(work, atFirst, open);
  if (open.some(isComment)) return leaveOpen(run, work, open.filter(isComment), 'no fix has passed its review');
  const [left] = open;
  return left && { blocked: `${left.id} is still open after the last fix: ${oneLine(left.problem, 500)}` };
}
