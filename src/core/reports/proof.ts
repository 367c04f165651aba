import type { Proof } from '../journal/events';
import { standingProofs } from '../journal/proofs';
import type { QueuedTask, RunState, Task } from '../journal/state';
import { count, oneLine } from '../wording';

const WORDS: Record<Proof['verdict'], string> = {
  'red-to-green': 'proven',
  'always-green': 'always green',
  none: 'no test command',
  inconclusive: 'not proven',
};

const MEANINGS: Record<Proof['verdict'], string> = {
  'red-to-green': 'the command fails without the change and passes with it',
  'always-green': 'the tests pass without the change too',
  none: 'nothing was run',
  inconclusive: 'the run without the change shows nothing',
};

type Part = Task | QueuedTask;

/** Returns the proof of a task's merged work. */
export function proofOf(run: RunState, part: Part): Proof | undefined {
  return isMerged(part) ? shownProofs(run).get(idOf(part)) : undefined;
}

/** Returns one proof for all of the run's work. It has a verdict only if that holds for each task that wrote. */
export function proofOfWhole(run: RunState): Proof | undefined {
  const [first, ...others] = proofsOf(run);
  if (!first?.subject || writersOf(run).length === 1) return first;
  const agree = others.filter(({ verdict }) => verdict === first.verdict).length === writersOf(run).length - 1;
  const verdict = agree ? first.verdict : 'inconclusive';
  return { ...first, verdict, why: verdict === 'inconclusive' ? proofTally(run) : undefined };
}

function shownProofs(run: RunState): Map<string, Proof> {
  return run.settings.proof ? standingProofs(run) : new Map();
}

function isMerged({ status }: Part): boolean {
  return status === 'done' || status === 'awaiting-landing';
}

function idOf(part: Part): string {
  return 'id' in part ? part.id : part.task;
}

function writersOf({ tasks, queue }: RunState): string[] {
  const writing = tasks.filter(({ head, reverted }) => head !== undefined && !reverted);
  return [...new Set([...writing, ...queue].filter(isMerged).map(idOf))];
}

export function proofWord({ verdict }: Proof): string {
  return WORDS[verdict];
}

export function proofMeaning({ verdict, why }: Proof): string {
  const reason = why && oneLine(why, 300);
  return verdict === 'inconclusive' && reason ? reason : `${MEANINGS[verdict]}${reason ? ` (${reason})` : ''}`;
}

export function proofText(proof: Proof): string {
  return `${proofWord(proof)}: ${proofMeaning(proof)}`;
}

/** Lists the run's proofs in the order of its tasks. */
export function proofsOf(run: RunState): Proof[] {
  const proofs = shownProofs(run);
  return ['', ...writersOf(run)].flatMap((subject) => proofs.get(subject) ?? []);
}

/** Returns a text such as "2 of 3 tasks proven; always green: T3". */
export function proofTally(run: RunState): string | undefined {
  const proofs = proofsOf(run);
  if (!proofs[0]?.subject) return proofs[0] && proofText(proofs[0]);
  const having = (wanted: string): string[] =>
    proofs.flatMap(({ verdict, subject }) => (verdict === wanted ? subject : []));
  const others = Object.entries(WORDS)
    .filter(([verdict]) => verdict !== 'red-to-green' && having(verdict).length > 0)
    .map(([verdict, word]) => `${word}: ${having(verdict).join(', ')}`);
  return [`${having('red-to-green').length} of ${count(writersOf(run).length, 'task')} proven`, ...others].join('; ');
}

/** `proof` is null wherever no verdict was reached, and `proofNote` may say why. */
export function proofJson(proof: Proof | undefined): { proof: string | null; proofNote?: string } {
  return { proof: !proof || proof.verdict === 'inconclusive' ? null : proof.verdict, proofNote: proof?.why };
}
