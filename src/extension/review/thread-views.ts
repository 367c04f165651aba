import type { Finding, RunState } from '../../core/journal/state';
import { groupBy, joined } from '../lists';
import { codeBlock, labelled, literalMarkdown } from './comment-text';
import type { Commits } from './commits';
import type { Draft } from './drafts';
import { authorName, capital, findingName, isDismissible, locationOf, raiserName, stateName } from './finding-words';
import { type Anchor, type DiffPosition, OVERVIEW, patchAt, positionOf } from './placement';
import { type ReviewRange, rangeOf } from './ranges';

export interface ThreadView {
  key: string;
  place: DiffPosition;
  label: string;
  resolved: boolean;
  expanded: boolean;
  /** The manifest's menus look for these words. */
  traits: ('unsent' | 'fixed' | 'dismissible')[];
  /** A reply in the thread is about this. */
  about: Pick<Draft, 'subject' | 'finding' | keyof Anchor>;
  comments: CommentView[];
}

export interface CommentView {
  author: string;
  label?: string;
  markdown: string;
  draft?: Draft;
}

const PATCH_LINES = 24;

export function findingKey({ subject, id }: Pick<Finding, 'subject' | 'id'>): string {
  return `finding ${subject} ${id}`;
}

/** A diff shows its subject's findings and unsent comments. The whole run's diff shows those of every subject. */
export function threadViews(
  run: RunState,
  drafts: Draft[],
  range: ReviewRange,
  commits: Commits,
): Promise<ThreadView[]> {
  const whole = range.subject === '' && range.round === undefined;
  const belongs = ({ subject }: { subject: string }): boolean => whole || subject === range.subject;
  const unsent = groupBy(drafts.filter(belongs), ({ subject, finding, commit, file, line }) =>
    finding ? findingKey({ subject, id: finding }) : JSON.stringify([subject, commit, file, line]),
  );
  const findings = run.findings.filter(belongs).map((finding) => {
    const replies = unsent.get(findingKey(finding)) ?? [];
    unsent.delete(findingKey(finding));
    return findingThread(run, { ...finding }, replies, range, commits);
  });
  return Promise.all([...findings, ...[...unsent].map(([key, own]) => draftThread(key, own, range, commits))]);
}

async function findingThread(
  run: RunState,
  finding: Finding,
  replies: Draft[],
  range: ReviewRange,
  commits: Commits,
): Promise<ThreadView> {
  const { subject, id, commit, file, line, state, settledIn, by } = finding;
  const fix =
    state === 'addressed' && settledIn !== undefined ? rangeOf(run, { subject, round: settledIn }) : undefined;
  const place = await positionOf(commits, range, finding);
  const patch = fix && by === 'person' ? await patchAt(commits, fix, finding) : '';
  const resolved = state === 'addressed' || state === 'parked';
  const severity = by === 'person' ? undefined : capital(finding.severity);
  const suggestion = finding.fix ? labelled('Suggested fix', finding.fix) : '';
  return {
    key: findingKey(finding),
    place,
    label: joined(findingName(finding), severity, stateName(finding), whereNote(finding, place)),
    resolved,
    expanded: !resolved || by === 'person' || replies.length > 0 || (place === OVERVIEW && state === 'parked'),
    traits: [
      ...(replies.length > 0 ? (['unsent'] as const) : []),
      ...(fix ? (['fixed'] as const) : []),
      ...(isDismissible(finding) ? (['dismissible'] as const) : []),
    ],
    about: { subject, finding: id, commit, file, line },
    comments: [
      { author: raiserName(finding), markdown: literalMarkdown(finding.problem) + suggestion },
      ...outcomesOf(finding, patch),
      ...replies.map(draftComment),
    ],
  };
}

function outcomesOf(finding: Finding, patch: string): CommentView[] {
  const { ruling, state, evidence, reply } = finding;
  const outcomes: CommentView[] = [];
  if (reply && state === 'open')
    outcomes.push({ author: 'Fixer', label: 'Not done', markdown: literalMarkdown(reply) });
  if (ruling) {
    const cost = ruling.costIfWrong ? labelled('If this is wrong', ruling.costIfWrong) : '';
    const label = state === 'parked' ? stateName(finding) : 'Ruling';
    outcomes.push({ author: authorName(ruling.by), label, markdown: literalMarkdown(ruling.why) + cost });
  }
  if (state === 'addressed') {
    const lines = patch.replace(/^@@.*/gm, '…').trimEnd().split('\n').slice(1);
    const excerpt = [...lines.slice(0, PATCH_LINES), ...(lines.length > PATCH_LINES ? ['…'] : [])].join('\n');
    const markdown = [literalMarkdown(evidence ?? 'Addressed.'), patch && codeBlock(excerpt, 'diff')].join('\n\n');
    outcomes.push({ author: 'Muster', label: stateName(finding), markdown });
  }
  return outcomes;
}

async function draftThread(
  key: string,
  drafts: [Draft, ...Draft[]],
  range: ReviewRange,
  commits: Commits,
): Promise<ThreadView> {
  const [{ subject, commit, file, line }] = drafts;
  const anchor = { commit, file, line };
  const place = (await oldSideOf(commits, range, anchor)) ?? (await positionOf(commits, range, anchor));
  return {
    key,
    place,
    label: joined(subject, 'Unsent until you request changes', whereNote(anchor, place)),
    resolved: false,
    expanded: true,
    traits: ['unsent'],
    about: { subject, ...anchor },
    comments: drafts.map(draftComment),
  };
}

/** A comment that was written on the old side stays there until it is sent. */
async function oldSideOf(commits: Commits, range: ReviewRange, anchor: Anchor): Promise<DiffPosition | undefined> {
  if (anchor.commit !== range.base) return undefined;
  const changes = await commits.changes(range.base, range.head);
  const path = changes.find(({ before }) => before && before.path === anchor.file)?.before?.path;
  return path ? { side: 'before', path, line: anchor.line ?? 1, changed: false } : undefined;
}

function draftComment(draft: Draft): CommentView {
  return { author: 'You', label: 'Unsent', markdown: literalMarkdown(draft.text), draft };
}

/** Returns a note if the thread's place does not show what it is about. */
function whereNote(anchor: Anchor, place: DiffPosition): string | undefined {
  if (place.changed) return 'Line has changed';
  const elsewhere = place === OVERVIEW || (place.line === 1 && (anchor.line ?? 1) !== 1);
  return elsewhere ? locationOf(anchor) : undefined;
}
