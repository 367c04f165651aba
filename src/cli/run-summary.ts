import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { declinedRun } from '../core/journal/declined';
import { branchOf, reportsDir } from '../core/journal/paths';
import { isLive, type RunState, resultOf } from '../core/journal/state';
import type { Project } from '../core/project';
import { commentsOf, concernsOf, findingName } from '../core/reports/account';
import { commandAdvice, nextCommands } from '../core/reports/advice';
import { proofTally } from '../core/reports/proof';
import { elapsed, landingOf, partsOf, reportsOf, runReason } from '../core/reports/run-view';
import { spendOf } from '../core/reports/spend';
import { askingRuns } from '../core/reports/status-json';
import { count, oneLine, plain } from '../core/wording';
import { attemptSections } from './attempt-lines';
import { reviewSections } from './finding-lines';
import { type Paint, paintStatus } from './paint';
import { questionLines, questionsIn } from './questions';
import { indented, table } from './table';

export function runSummary(project: Project, run: RunState, paint: Paint): string[] {
  const { skill, assignment } = run.spec;
  const result = isLive(run) || resultOf(run) === run.reason ? undefined : resultOf(run);
  const heading = [
    `${paint('bold', run.id)}  ${oneLine(`${skill.formation}/${skill.name}`)}  ${paintStatus(paint, declinedRun(run) ?? run.status)}`,
    ...indented(oneLine(assignment.title)),
    ...[runReason(run, commandAdvice), result].flatMap((text) => (text ? indented(plain(text)) : [])),
  ];
  const questions = questionsIn(askingRuns(project, run));
  const facts = factRows(project, run).map(([label, text]) => [paint('dim', label), plain(text)]);
  const steps = nextCommands(run).map(([command, why]) => [paint('cyan', command), plain(why)]);
  const parts = partsOf(run, commandAdvice).map(({ id, status, title, note }) => [
    oneLine(id),
    paintStatus(paint, status),
    `${oneLine(title, 60)} ${note ? paint('dim', `(${oneLine(note, 200)})`) : ''}`,
  ]);
  const sections = [
    heading,
    table(parts, '  '),
    ...attemptSections(run, paint),
    ...reviewSections(run, paint),
    table(
      commentsOf(run).map((comment) => [
        findingName(comment),
        paint('yellow', comment.standing),
        oneLine(comment.problem, 100),
      ]),
      '  ',
    ),
    table(facts, '  '),
    ...questions.map((question) => questionLines(question, paint)),
    steps.length > 0 ? ['Next:', ...table(steps, '  ')] : [],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function factRows(project: Project, run: RunState): [label: string, text: string][] {
  const rows: [string, string][] = [];
  const findings = (['open', 'addressed', 'deferred', 'parked'] as const).flatMap((state) => {
    const amount = run.findings.filter((finding) => finding.state === state).length;
    return amount > 0 ? `${amount} ${state}` : [];
  });
  const proof = proofTally(run);
  if (proof) rows.push(['Proof', proof]);
  if (findings.length > 0) rows.push(['Findings', findings.join(', ')]);
  for (const { subject, text } of concernsOf(run)) rows.push(['Concern', `${subject}: ${oneLine(text, 300)}`]);
  const denials = run.calls.flatMap(({ denials = [] }) => denials).length;
  if (denials > 0) rows.push(['Denied', `${count(denials, 'tool call')}, listed in summary.md`]);
  rows.push(['Spent', `${spendOf(run)} in ${elapsed(run, Date.now())}`]);
  if (run.head) rows.push(['Branch', branchOf(run)]);
  if (landingOf(run) === 'landed') rows.push(['Landed', `on ${run.spec.target ?? 'HEAD'} (${run.landed?.form})`]);
  if (run.landed?.url) rows.push(['Pull request', run.landed.url]);
  if (run.spec.parent) rows.push(['Scheduler', run.spec.parent]);
  const dir = reportsDir(project, run);
  const report = isLive(run) ? undefined : reportsOf(run).find((name) => existsSync(join(dir, name)));
  rows.push(report ? ['Read', join(dir, report)] : ['Reports', dir]);
  return rows;
}
