import type { Grant } from '../../core/journal/events';
import { type Call, type Finding, factsOf, type RunState, type Task } from '../../core/journal/state';
import { grantText } from '../../core/prompts/scope';
import { attemptsOf } from '../../core/reports/attempts';
import { proofMeaning, proofOf, proofText, proofWord } from '../../core/reports/proof';
import { reasonOf, retriable } from '../../core/reports/run-view';
import { shortCost } from '../../core/reports/spend';
import { count, duration, oneLine, plain, short } from '../../core/wording';
import { editorAdvice } from '../advice';
import { attemptTally } from '../attempt-words';
import { groupBy, joined, present } from '../lists';
import { authorName, capital, isDismissible, locationOf } from '../review/finding-words';
import { roundName, roundSpan } from '../review/ranges';
import { attemptTable } from './attempts-view';
import { bySeverity, checkMark, mark, proofMark, severityMark, stateMark, statusMark, taskMark } from './marks';
import type { Action, FindingView, Mark, Round, Step, Work } from './model';

type RoundFact = Extract<RunState['history'][0], { subject: string; round: number }>;

interface SubjectHistory {
  subject: string;
  facts: RoundFact[];
  findings: Finding[];
  calls: Call[];
  grants: Grant[];
}

/** Only this much of the end of a check's output is shown. A large run has hundreds, and nearly all are green. */
const OUTPUT_LENGTHS = { green: 2000, red: 20_000 };

const VERDICTS: Record<'met' | 'unmet' | 'cannot_verify', Mark> = {
  met: mark('pass', 'good', 'Reviewer: does what was asked'),
  unmet: mark('error', 'bad', 'Reviewer: does not do what was asked'),
  cannot_verify: mark('question', 'warn', 'Reviewer: could not verify'),
};

export function workOf(run: RunState): Work[] {
  const bySubject = <T extends { subject: string }>(all: T[]): Map<string, T[]> =>
    groupBy(all, ({ subject }) => subject);
  const facts = bySubject(run.history.filter(isRoundFact));
  const [findings, calls] = [bySubject(run.findings), bySubject(run.calls)];
  const grants = bySubject(factsOf(run, 'scope.granted'));
  const historyOf = (subject: string): SubjectHistory => ({
    subject,
    facts: facts.get(subject) ?? [],
    findings: findings.get(subject) ?? [],
    calls: calls.get(subject) ?? [],
    grants: grants.get(subject) ?? [],
  });
  const others = [
    ...run.members.map(({ id, name, status }) => workFrom(run, historyOf(id), name, statusMark(run, status))),
    workFrom(run, historyOf(''), 'The run as a whole', statusMark(run, run.status)),
  ];
  return [
    ...run.tasks.map((task) => taskWork(run, task, historyOf(task.id))),
    ...others.filter(({ rounds, fields, attempts }) => attempts || rounds.length + fields.length > 0),
  ];
}

/** A base that was green is not worth a row. */
function isRoundFact(fact: RunState['history'][0]): fact is RoundFact {
  if (fact.kind === 'work.checked') return fact.of !== 'base' || !fact.result.green;
  if (fact.kind === 'work.proved') return fact.proof.verdict !== 'none';
  return fact.kind === 'work.committed' || fact.kind === 'work.reviewed' || fact.kind === 'round.ended';
}

function taskWork(run: RunState, task: Task, history: SubjectHistory): Work {
  const { goal, accept, verify, depends, scope, readonly } = task.planned;
  const proof = proofOf(run, task);
  const fields = [
    { label: 'Acceptance', text: accept, code: false },
    { label: 'Verify', text: verify ?? '', code: true },
    { label: 'Proof', text: proof ? capital(proofText(proof)) : '', code: false },
    { label: 'May write', text: readonly ? 'Nothing' : scope.writable.join(', ') || 'Anywhere', code: false },
    { label: 'Depends on', text: depends.join(', '), code: false },
  ];
  const work = workFrom(run, history, goal, taskMark(run, task));
  const reason = reasonOf(run, task, editorAdvice);
  return {
    ...work,
    facts: present(proof && proofWord(proof), ...work.facts),
    reason: reason && plain(reason),
    report: task.report?.replace(/^Status: \w+\s*/, ''),
    fields: [
      ...fields.filter(({ text }) => text !== '').map((field) => ({ ...field, text: plain(field.text) })),
      ...work.fields,
    ],
  };
}

function workFrom(run: RunState, history: SubjectHistory, title: string, state: Mark): Work {
  const { subject, facts, findings, calls, grants } = history;
  const fixes = facts.filter(({ kind }) => kind === 'round.ended').length;
  const open = findings.filter((finding) => finding.state === 'open').length;
  const cost = calls.reduce((sum, call) => sum + (call.costUsd ?? 0), 0);
  const log = calls.at(-1)?.log;
  const attempts = calls.some((call) => call.attempt) ? attemptsOf(run, subject) : undefined;
  const actions: Action[] = [];
  if (retriable(run).includes(subject))
    actions.push({ label: 'Retry', icon: 'refresh', request: { type: 'retry', subject } });
  if (facts.some(({ kind }) => kind === 'work.committed')) {
    actions.push({ label: 'Review Changes', icon: 'diff-multiple', request: { type: 'review', subject } });
  }
  if (log !== undefined) actions.push({ label: 'Output', icon: 'output', request: { type: 'showOutput', log } });
  const numbers = [...new Set([...facts, ...findings].map(({ round }) => round))].sort((a, b) => a - b);
  return {
    subject,
    title: oneLine(title, 200),
    mark: state,
    facts: present(
      attempts && attemptTally(attempts),
      open > 0 && count(open, 'open finding'),
      open === 0 && findings.length > 0 && count(findings.length, 'finding'),
      fixes > 0 && count(fixes, 'fix round'),
      grants.length > 0 && count(grants.length, 'grant'),
      cost > 0 && shortCost(run, cost),
    ),
    fields: grants.length > 0 ? [{ label: 'Granted', text: plain(grants.map(grantText).join('; ')), code: false }] : [],
    attempts: attempts && attemptTable(run, attempts),
    rounds: numbers.map((round) => roundOf(history, round)),
    actions,
  };
}

function roundOf({ subject, facts, findings }: SubjectHistory, round: number): Round {
  const own = facts.filter((fact) => fact.round === round);
  const { base, head } = roundSpan(own.filter((fact) => fact.kind === 'work.committed'));
  const open = own.findLast((fact) => fact.kind === 'round.ended')?.open.length;
  const request = { type: 'review', subject, round } as const;
  return {
    title: round === 0 && !head ? 'Checks and review' : capital(roundName(round)),
    note: open ? `${open} left open` : undefined,
    diff: base && head ? { label: `${short(base)}..${short(head)}`, request } : undefined,
    steps: own.flatMap(stepsOf),
    findings: findings
      .filter((finding) => finding.round === round)
      .sort(bySeverity)
      .map(findingView),
  };
}

function stepsOf(fact: RoundFact): Step[] {
  if (fact.kind === 'work.reviewed') {
    const { spec, summary } = fact;
    return [
      spec ? { mark: VERDICTS[spec], summary } : { mark: mark('eye', 'muted', `Re-reviewer: ${oneLine(summary)}`) },
    ];
  }
  if (fact.kind === 'work.proved') {
    const { proof } = fact;
    const note = joined(proof.subject !== fact.subject && proof.subject, proofMeaning(proof));
    return [{ mark: proofMark(proof), note, output: proof.output?.slice(-OUTPUT_LENGTHS.green) }];
  }
  if (fact.kind !== 'work.checked') return [];
  const { command, commit, exitCode, green, ms, output } = fact.result;
  const on = { base: 'before the run', work: `on ${short(commit)}`, merge: 'on the merged result' }[fact.of];
  const note = joined(on, !green && exitCode !== null && `exit code ${exitCode}`, duration(ms));
  const most = OUTPUT_LENGTHS[green ? 'green' : 'red'];
  const end = output.length > most ? `…${output.slice(-most)}` : output;
  return [{ mark: checkMark(fact.result), command: plain(command), note, output: end }];
}

function findingView(finding: Finding): FindingView {
  const { subject, id, problem, fix, evidence, ruling, state } = finding;
  const notes = [
    { label: 'Suggested fix', text: state === 'addressed' ? undefined : fix },
    { label: 'Evidence', text: evidence },
    {
      label: ruling?.by === 'person' ? 'Your ruling' : `${authorName(ruling?.by ?? 'judge')}’s ruling`,
      text: ruling?.why,
    },
    { label: 'If this is wrong', text: ruling?.costIfWrong },
  ];
  return {
    id,
    severity: severityMark(finding),
    state: stateMark(finding),
    problem,
    location: locationOf(finding),
    notes: notes.flatMap(({ label, text }) => (text ? { label, text } : [])),
    show: { type: 'showFinding', subject, id },
    dismiss: isDismissible(finding) ? { type: 'dismissFinding', subject, id } : undefined,
  };
}
