import type { Fact, Job, Outcome } from '../journal/events';
import { ownParts } from '../journal/parts';
import { repliesOwed, unsettledFeedback } from '../journal/pull-request';
import { count, oneLine } from '../wording';
import { correctAll } from './changes';
import type { Run } from './run';
import { arrivalOf, catchUp } from './stages/catch-up';
import { roundsSoFar } from './stages/work';
import type { Feedback, Refused } from './syncing';

const MAX_EXCHANGES = 5;

type Sync = Extract<Job, { kind: 'sync' }>;

/** The run's branch and the pull request's have the same files, which are those of `tip`. */
interface InStep {
  tip: string;
  pushed: boolean;
  took: boolean;
}

/**
 * Takes in the pull request's commits, has its comments and failed checks fixed as a person's comments are, pushes, and
 * replies. What one sync could not finish, the next one reads from the run's state.
 */
export async function sync(run: Run, job: Sync): Promise<Outcome> {
  const before = await exchange(run.nested('before'), job);
  if ('ok' in before) return before;
  const feedback = await run.step('read', ({ pullRequest }) => pullRequest.read(before.tip));
  if ('refusal' in feedback) return refused(feedback);
  const round = await run.read('round', (state) => roundsSoFar(state, ''));
  run.record('feedback', ...factsOf(feedback, round));

  const open = await run.read('open', (state) => unsettledFeedback(state).map(({ id }) => id));
  const fixes = feedback.requests.length > 0 || (job.retry === true && open.length > 0);
  const { problems, cause } = fixes
    ? await correctAll(run.nested('changes'), [''], !job.retry)
    : { problems: [], cause: undefined };
  const declined = cause?.kind === 'comment' ? cause.ids.filter((id) => open.includes(id)) : [];
  run.record('declined', ...declined.map((id): Fact => ({ kind: 'feedback.handled', id, how: 'declined' })));
  const after = fixes ? await exchange(run.nested('after'), job) : before;
  if ('ok' in after) return after;

  const owed = await run.read('owed', repliesOwed);
  for (const finding of owed) {
    const { id } = finding;
    const refusal = await run.step(`reply-${id}`, ({ pullRequest }) => pullRequest.reply(finding, after.tip));
    if (refusal) return refused(refusal);
    run.record(`replied-${id}`, { kind: 'feedback.handled', id, how: 'replied' });
  }
  const fixed = await run.read(
    'fixed',
    ({ findings }) =>
      findings.filter(
        ({ id, from, state, unchanged }) => from && open.includes(id) && state === 'addressed' && !unchanged,
      ).length,
  );
  const done = [
    (before.took || after.took) && 'took in the commits of others',
    fixed > 0 && `fixed ${count(fixed, 'finding')}`,
    (before.pushed || after.pushed) && 'pushed',
    owed.length > 0 && `replied to ${count(owed.length, 'comment')}`,
  ].filter(Boolean);
  const result = done.length > 0 ? `Synced: ${done.join(', ')}.` : problems.length === 0 && 'Nothing is new.';
  const message = [result, ...problems, ...feedback.notes].filter(Boolean).join('\n');
  return { ok: problems.length === 0, message, cause };
}

function refused({ refusal, cause }: Refused): Outcome {
  return { ok: false, message: `Not synced: ${refusal}`, cause };
}

function factsOf({ requests, settled }: Feedback, round: number): Fact[] {
  return [
    ...settled.flatMap(({ id, why }): Fact[] => [
      { kind: 'ruling.made', ruling: { subject: '', finding: id, what: 'park', why, by: 'muster' } },
      { kind: 'finding.settled', subject: '', id, state: 'parked' },
    ]),
    ...requests.map(
      (request): Fact => ({
        kind: 'finding.raised',
        finding: { ...request, subject: '', severity: 'important', round, by: 'person' },
      }),
    ),
  ];
}

/** Brings each branch what the other has gained. An outcome means that the sync ends here. */
async function exchange(run: Run, job: Sync): Promise<InStep | Outcome> {
  for (let tries = 1; tries <= MAX_EXCHANGES; tries++) {
    const result = await exchangeOnce(run.nested(`try-${tries}`), job);
    if (result) return result;
  }
  return refused({ refusal: 'the branch keeps moving. Sync again once it is quiet.' });
}

/**
 * Only what the run has gained since its last push is merged into the pull request's branch. So commits that others have
 * added stay, and those that they have removed stay away. Returns undefined if either branch has moved meanwhile.
 */
async function exchangeOnce(run: Run, { trust }: Sync): Promise<InStep | Outcome | undefined> {
  const { fetched, own, url } = await run.step('fetch', async ({ pullRequest, state, branch }) => ({
    fetched: await pullRequest.fetch(trust),
    own: { base: state.landed?.head ?? branch.head, head: branch.head },
    url: state.landed?.url,
  }));
  if ('refusal' in fetched) return refused(fetched);
  if (fetched.state !== 'open') {
    if (fetched.state === 'merged') return finish(run, own.base, url);
    return { ok: false, message: `${url} was closed. Reopen it and sync again, or discard the run.` };
  }
  const { tip, isAhead } = fetched;
  const arrival = arrivalOf(run, fetched.branch, false);
  const merged = isAhead ? own.head : own.base === own.head ? tip : await catchUp(run, tip, [own], arrival);
  if (typeof merged !== 'string') {
    const isConflict = merged.cause?.kind === 'conflict';
    const cause = isConflict ? { kind: 'pushed-conflict' as const, branch: fetched.branch } : merged.cause;
    return refused({ refusal: merged.blocked.replace(/land again\b/g, 'sync again'), cause });
  }
  const head = await run.step('adopt', ({ pullRequest }) => pullRequest.adopt(own.head, merged));
  if (!head) return undefined;
  const pushed = merged === tip || (await run.step('push', ({ pullRequest }) => pullRequest.push(merged)));
  if (pushed !== true) return pushed ? refused(pushed) : undefined;
  if (head !== own.base) run.record('pushed', { kind: 'run.landed', form: 'pr', head, url });
  return { tip: merged, pushed: merged !== tip, took: !fetched.isKnown };
}

/** GitHub's word counts here, since a squash may look like nothing of the run's, and the person has yet to pull. */
async function finish(run: Run, head: string, url: string | undefined): Promise<Outcome> {
  const { parts, isBehind } = await run.read('parts', (state) => ({
    parts: ownParts({ ...state, head }).flatMap(({ base, head, form }) => (form ? [] : { base, head, onGitHub: true })),
    isBehind: state.head !== head,
  }));
  run.record('merged', { kind: 'run.landed', form: 'merge', head, url, parts });
  const rest = isBehind ? ' The run has later changes that it did not get, which you can land.' : '';
  return { ok: true, message: `${url} is merged. Pull ${oneLine(run.spec.target ?? 'its branch')} to get it.${rest}` };
}
