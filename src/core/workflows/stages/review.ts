import { MAX_PACKAGE_BYTES, pointsToCheck, splitPackage } from '../../git/review-package';
import type { Fact, NewFinding } from '../../journal/events';
import { type Finding, factsOf } from '../../journal/state';
import {
  type DiffPart,
  type Reviewable,
  reReviewerPrompt,
  reviewerPrompt,
  verifierPrompt,
} from '../../prompts/reviewing';
import type { Role } from '../../roles';
import { budgetsOf } from '../../skills/skill';
import { oneLine, short } from '../../wording';
import type { Run } from '../run';
import { consult } from './consult';
import { judge } from './judge';
import { RE_REVIEW, REVIEW, type Reply, type ReportedFinding, type Review, VERIFICATION } from './replies';
import { reReviewText, reviewText } from './report-texts';
import { type Blocked, callOn, type Work } from './work';

/** Reviews `base..head`, and leaves what must be fixed as open findings. `left` makes it the final review. */
export async function review(run: Run, work: Work, left?: Finding[]): Promise<Blocked | undefined> {
  const { subject, base, head, round, brief, report, check, concerns } = work;
  const unchanged = base === head;
  const given = base === run.spec.review?.base;
  const role = left ? 'final-reviewer' : 'reviewer';
  const parts = await readInParts(run, work, base, role, REVIEW, (part, noted) =>
    reviewerPrompt(run.spec.skill, role, { brief, report, check, concerns, left, unchanged, given, ...noted }, part),
  );
  if ('blocked' in parts) return parts;
  const verdict = combine(parts);
  const reported = [...verdict.findings];
  if (verdict.spec === 'unmet' && reported.every(({ severity }) => severity === 'minor')) {
    reported.push({ severity: 'important', problem: `The spec is not met: ${verdict.summary}` });
  }
  const findings = await raise(run, work, role, reported);
  const name = work.reviewed || work.repairs > 0 ? `${work.label}-review-${short(head)}.md` : `${work.label}-review.md`;
  run.record(
    'reviewed',
    { kind: 'work.reviewed', subject, round, base, head, spec: verdict.spec, summary: verdict.summary },
    { kind: 'report.written', name, text: reviewText(rangeOf(base, head), parts.length, verdict, findings) },
  );
  work.reviewed = head;
  work.reviewedUnchanged = unchanged;

  const doubts = parts.filter(({ spec }) => spec === 'cannot_verify').map(({ doubt, summary }) => doubt || summary);
  const unsettled = doubts.length > 0 ? await settleDoubt(run.nested('doubt'), work, doubts.join('\n\n')) : undefined;
  return unsettled ?? (unchanged || given ? undefined : ruleOnMandated(run, work, findings));
}

/** Looks only at the open findings and the diff since the last review. */
export async function reReview(run: Run, work: Work, base: string, open: Finding[]): Promise<Blocked | undefined> {
  const { subject, head, round, brief, check, fixReport: report } = work;
  const parts = await readInParts(run, work, base, 're-reviewer', RE_REVIEW, (part, noted) =>
    reReviewerPrompt(run.spec.skill, open, { brief, report, check, ...noted }, part),
  );
  if ('blocked' in parts) return parts;
  // Where verdicts on one finding disagree, it stays open.
  const given = parts.flatMap((part) => part.verdicts).sort((a, b) => Number(a.addressed) - Number(b.addressed));
  const verdicts = open.flatMap(({ id }) => given.find((verdict) => verdict.id === id) ?? []);
  const observations = parts.flatMap((part) => part.observations ?? []).filter((text) => text.trim() !== '');
  const findings = await raise(run, work, 're-reviewer', [
    ...parts.flatMap((part) => part.findings),
    ...observations.map((problem) => ({ severity: 'minor' as const, problem })),
  ]);
  const addressed = verdicts.filter((verdict) => verdict.addressed);
  const text = reReviewText(rangeOf(base, head), open, { verdicts, findings: [] }, findings);
  run.record(
    'reviewed',
    ...verdicts.map(({ id, addressed: isDone, unchanged, evidence }): Fact => {
      const outcome = isDone ? { state: 'addressed' as const, round, unchanged } : { state: 'open' as const };
      return { kind: 'finding.settled', subject, id, evidence, ...outcome };
    }),
    { kind: 'work.reviewed', subject, round, base, head, summary: `${addressed.length} of ${open.length} addressed` },
    { kind: 'report.written', name: `${work.label}-rereview-${round}.md`, text },
  );
  work.reviewed = head;
  return ruleOnMandated(run, work, findings);
}

function rangeOf(base: string, head: string): string {
  return `${short(base)}..${short(head)}`;
}

/** Calls one reviewer for each part of the package, so that nothing is cut. A part with no valid reply blocks. */
async function readInParts<T>(
  run: Run,
  work: Work,
  base: string,
  role: Role,
  reply: Reply<T>,
  promptFor: (part: DiffPart, noted: Pick<Reviewable, 'points' | 'grants' | 'proofs'>) => string,
): Promise<T[] | Blocked> {
  const { head } = work;
  const name = `${work.label}-review-${rangeOf(base, head)}.diff`;
  const { diff, grants } = await run.derive(async ({ packages, state }) => ({
    diff: await packages.take(work.subject, name, base, head),
    // A review of the whole run is shown the grants of every task.
    grants: factsOf(state, 'scope.granted').filter(({ subject }) => work.subject === '' || subject === work.subject),
  }));
  if (diff === undefined)
    return { blocked: `the diff is over ${MAX_PACKAGE_BYTES / 1e6} MB, which is too large to review` };
  run.record('package', { kind: 'diff.packaged', name, base, head });
  const noted = { points: pointsToCheck(diff), grants, proofs: work.attempted?.told };
  const parts = splitPackage(diff).map((text, index, all) => ({ text, number: index + 1, of: all.length }));
  const replies = await Promise.all(
    parts.map((part) => {
      const call = { ...callOn(work, role), access: 'read' as const, toolBudget: budgetsOf(run.spec.skill).reviewing };
      return consult(run, `${role}-${part.number}`, { ...call, prompt: promptFor(part, noted) }, reply);
    }),
  );
  const failed = replies.find((consulted) => 'blocked' in consulted);
  return failed ?? replies.flatMap((consulted) => ('value' in consulted ? [consulted.value] : []));
}

function combine(parts: Review[]): Review {
  const worst = (['unmet', 'cannot_verify'] as const).find((spec) => parts.some((part) => part.spec === spec));
  const summaries = parts.map(({ summary }, index) =>
    parts.length > 1 ? `Part ${index + 1} of ${parts.length}: ${summary}` : summary,
  );
  return {
    spec: worst ?? 'met',
    summary: summaries.join('\n\n'),
    findings: parts.flatMap((part) => part.findings),
    strengths: parts.flatMap((part) => part.strengths ?? []),
    doubt: parts.flatMap((part) => part.doubt ?? []).join('\n\n'),
  };
}

/** Records findings, minor ones as deferred, and gives them back with their ids. */
async function raise(run: Run, work: Work, by: Role, reported: ReportedFinding[]): Promise<Finding[]> {
  if (reported.length === 0) return [];
  const { subject, head: commit, round } = work;
  const findings = reported.map(({ file, line, ...rest }): NewFinding => {
    const inside =
      work.worktree && file?.startsWith(work.worktree.dir) ? file.slice(work.worktree.dir.length + 1) : file;
    const place = {
      file: inside?.replaceAll('\\', '/').replace(/^\.\//, ''),
      line: line && line >= 1 ? Math.floor(line) : undefined,
    };
    return { ...rest, ...place, subject, commit, round, by };
  });
  run.record(
    'raised',
    ...findings.map((finding): Fact => ({ kind: 'finding.raised', finding, deferred: finding.severity === 'minor' })),
  );
  return run.read('numbered', (state) =>
    state.findings.filter((finding) => finding.subject === subject && finding.by === by).slice(-findings.length),
  );
}

/** Work that the verifier does not show to be right gets a finding. */
async function settleDoubt(run: Run, work: Work, doubt: string): Promise<Blocked | undefined> {
  const verdict = await consult(
    run,
    'verifier',
    {
      ...callOn(work, 'verifier'),
      worktree: undefined,
      access: 'run',
      commands: work.verify,
      toolBudget: budgetsOf(run.spec.skill).reading,
      prompt: verifierPrompt(run.spec.skill, work.brief, doubt),
    },
    VERIFICATION,
  );
  if ('blocked' in verdict && verdict.cause?.kind === 'stopped') return verdict;
  const { holds, evidence } = 'value' in verdict ? verdict.value : { holds: false, evidence: verdict.blocked };
  if (holds) {
    run.record('holds', {
      kind: 'remark.made',
      subject: work.subject,
      text: `verified: ${oneLine(evidence, 300)}`,
      routine: true,
    });
  } else {
    await raise(run, work, 'verifier', [
      { severity: 'important', problem: `Not shown to hold: ${doubt}\n${evidence}` },
    ]);
  }
  return undefined;
}

async function ruleOnMandated(run: Run, work: Work, findings: Finding[]): Promise<Blocked | undefined> {
  const mandated = findings.filter(({ planMandated, severity }) => planMandated && severity !== 'minor');
  if (mandated.length === 0) return undefined;
  const why =
    'The reviewer says that the plan itself demands these faults, so a fixer that obeys the plan cannot mend them.';
  return judge(run.nested('mandated'), work, mandated, why);
}
