import type { Fact, Ruling } from '../journal/events';
import { branchOf } from '../journal/paths';
import { factsOf, type RunState } from '../journal/state';
import { grantText } from '../prompts/scope';
import { mendText } from '../settings/settings';
import { count, oneLine, short } from '../wording';
import { commandAdvice } from './advice';
import { attemptFactText } from './attempts';
import { proofText } from './proof';
import { withAdvice } from './run-view';

/** Returns the text of `progress.md`, which lists what happened in order. */
export function ledgerOf(run: RunState, dir: string): string {
  const { target, base } = run.spec;
  const lines = run.history.flatMap((fact) => {
    const entry = entryOf(run, fact);
    return entry ? [entry.subject ? `${entry.subject}: ${entry.text}` : entry.text] : [];
  });
  const header = [`target: ${target ?? '-'}`, `doc_dir: ${dir}`, `branch: ${branchOf(run)}`, `initial_base: ${base}`];
  return [...header, '', ...lines].join('\n');
}

/** Words a fact as one line of the ledger or the log. Returns undefined if it tells a person nothing new. */
export function entryOf(run: RunState, fact: Fact): { subject: string; text: string } | undefined {
  const text = textFor(run, fact);
  if (!text) return undefined;
  const subject = subjectOf(fact);
  const isFinal =
    subject === '' &&
    run.tasks.length > 0 &&
    /^(work\.reviewed|round|finding)/.test(fact.kind) &&
    !isAboutRequest(fact);
  const advice = 'cause' in fact ? commandAdvice('run' in fact ? fact.run : run.id, fact.cause) : undefined;
  return { subject: isFinal ? 'final' : subject, text: withAdvice(text, advice) };
}

export function rulingText({ what, why, costIfWrong }: Ruling): string {
  return `Ruling: ${[what, why, costIfWrong].flatMap((part) => (part ? [oneLine(part, 1000)] : [])).join(' — ')}`;
}

function isAboutRequest(fact: Fact): boolean {
  return fact.kind === 'finding.raised'
    ? fact.finding.by === 'person'
    : /^finding\.(replied|escalated)$/.test(fact.kind);
}

function subjectOf(fact: Fact): string {
  if ('subject' in fact) return fact.subject;
  if (fact.kind === 'finding.raised') return fact.finding.subject;
  if (fact.kind === 'ruling.made') return fact.ruling.subject;
  return fact.kind === 'queue.changed' ? fact.task : '';
}

function textFor(run: RunState, fact: Fact): string | undefined {
  switch (fact.kind) {
    case 'plan.approved':
      return `plan approved (${count(fact.plan.tasks.length, 'task')})`;
    case 'task.started':
    case 'work.rebased':
      return `base=${short(fact.base)}`;
    case 'work.checked': {
      const { command, green, timedOut, commit, remembered } = fact.result;
      const what = { base: 'check on the base', work: 'verify', merge: 'check on the merged result' }[fact.of];
      const how = green ? `green${remembered ? ' in an earlier run' : ''}` : `red${timedOut ? ' (timeout)' : ''}`;
      return `${what} ${how} at ${short(commit)}: ${oneLine(command)}`;
    }
    case 'work.proved': {
      const { subject, verdict } = fact.proof;
      return verdict === 'none'
        ? undefined
        : `${subject && subject !== fact.subject ? `${subject} is now ` : ''}${proofText(fact.proof)}`;
    }
    case 'attempts.started':
    case 'attempt.ended':
    case 'attempt.repeated':
    case 'attempts.crossed':
    case 'attempts.compared':
    case 'attempt.chosen':
    case 'attempt.blocked':
      return attemptFactText(fact);
    case 'work.handed':
      return `edited by hand (commits ${short(fact.base)}..${short(fact.head)})`;
    case 'agent.taken':
      return `a person has taken over ${oneLine(fact.name)}`;
    case 'agent.returned':
      return `handed back, with ${count(fact.paths.length, 'file')} changed`;
    case 'work.reviewed':
      return `reviewed_head=${short(fact.head)}`;
    case 'round.ended': {
      const open = `${fact.open.length} open${fact.open.length > 0 ? ` — ${fact.open.join('; ')}` : ''}`;
      const commits = `commits ${short(fact.base)}..${short(fact.head)}`;
      return `fix round ${fact.round}/${fact.of} (${fact.addressed} addressed, ${open}; ${commits})`;
    }
    case 'task.retried':
      return 'retried by a person';
    case 'plan.dropped':
      return 'the new plan is dropped';
    case 'finding.escalated':
      return `${fact.id} goes to the planner`;
    case 'finding.replied':
      return `${fact.id} stays open: ${oneLine(fact.reply, 500)}`;
    case 'finding.raised':
      if (fact.finding.request) return `request: ${oneLine(fact.finding.problem, 500)}`;
      return `${fact.finding.severity}${fact.deferred ? ' (deferred)' : ''}: ${oneLine(fact.finding.problem, 500)}`;
    case 'ruling.made': {
      const { ruling } = fact;
      const finding = run.findings.find(({ subject, id }) => subject === ruling.subject && id === ruling.finding);
      const parked = ruling.what === 'park' || ruling.by === 'person';
      const about = finding && `${parked ? 'parked' : 'ruled on'} — ${oneLine(finding.problem, 300)} — `;
      return `${about ?? ''}${rulingText(ruling)}`;
    }
    case 'task.done':
      return `complete (${completion(run, fact.subject)})`;
    case 'task.blocked':
      return `BLOCKED — ${oneLine(fact.reason, 1000)}`;
    case 'task.reverted': {
      const before = factsOf(run, 'work.merged').find(({ subject }) => subject === fact.subject)?.before;
      return `reverted to ${short(before ?? fact.commit)}`;
    }
    case 'scope.granted':
      return `scope granted: ${oneLine(grantText(fact), 500)}`;
    case 'sandbox.mended':
      return `sandbox widened: ${oneLine(mendText(fact.mend), 500)}`;
    case 'remark.made':
      return fact.text;
    case 'queue.changed':
      return `${fact.status.replace('-', ' ')}${fact.reason ? ` — ${oneLine(fact.reason, 500)}` : ''} (run ${fact.run})`;
    case 'run.landed':
      return fact.form === 'pr' && fact.url ? `pushed to ${fact.url}` : `landed (${fact.url ?? fact.form})`;
    default:
      return undefined;
  }
}

function completion(run: RunState, subject: string): string {
  const { base, head, planned } = run.tasks.find(({ id }) => id === subject) ?? {};
  if (!base || !head) return planned?.readonly ? 'read-only' : 'no change needed';
  const parked = run.findings.filter((finding) => finding.subject === subject && finding.state === 'parked').length;
  return `commits ${short(base)}..${short(head)}, ${parked > 0 ? `${parked} parked` : 'review clean'}`;
}
