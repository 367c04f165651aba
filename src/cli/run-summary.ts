import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { branchOf, reportsDir } from '../core/journal/paths';
import { awaitsLanding, isLive, type RunState, resultOf } from '../core/journal/state';
import type { Project } from '../core/project';
import { spendOf } from '../core/reports/spend';
import { runningChildren } from '../core/reports/status-json';
import { count, duration, oneLine, plain } from '../core/wording';
import { type Paint, paintStatus } from './paint';
import { questionLines, questionsIn } from './questions';
import { indented, table } from './table';

/** What `status` shows, and what a followed run closes with. */
export function runSummary(project: Project, run: RunState, paint: Paint): string[] {
  const { skill, assignment } = run.spec;
  const words = new Set([run.reason, isLive(run) ? undefined : resultOf(run)]);
  const heading = [
    `${paint('bold', run.id)}  ${oneLine(`${skill.formation}/${skill.name}`)}  ${paintStatus(paint, run.status)}`,
    ...indented(oneLine(assignment.title)),
    ...[...words].flatMap((text) => (text ? indented(plain(text)) : [])),
  ];
  const questions = questionsIn([run, ...runningChildren(project, run)]);
  const facts = factRows(project, run).map(([label, text]) => [paint('dim', label), plain(text)]);
  const steps = nextSteps(run).map(([command, why]) => [paint('cyan', command), plain(why)]);
  const sections = [
    heading,
    table(partRows(run, paint), '  '),
    table(facts, '  '),
    ...questions.map((question) => questionLines(question, paint)),
    steps.length > 0 ? ['Next:', ...table(steps, '  ')] : [],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function partRows(run: RunState, paint: Paint): string[][] {
  const row = (id: string, status: string, title: string, note = ''): string[] => [
    oneLine(id),
    paintStatus(paint, status),
    [oneLine(title, 60), note && paint('dim', `(${oneLine(note, 200)})`)].join(' '),
  ];
  return [
    ...run.tasks.map(({ id, status, planned, reason, fixRounds, reverted }) => {
      const rounds = fixRounds > 0 ? count(fixRounds, 'fix round') : '';
      return row(id, reverted ? 'reverted' : status, planned.goal, reason ?? rounds);
    }),
    ...run.members.map(({ id, status, name, reason }) => row(id, status, name, reason)),
    ...run.queue.map(({ task, status, title, reason }) => row(task, status, title, reason)),
  ];
}

function factRows(project: Project, run: RunState): [label: string, text: string][] {
  const rows: [string, string][] = [];
  const findings = (['open', 'addressed', 'deferred', 'parked'] as const).flatMap((state) => {
    const amount = run.findings.filter((finding) => finding.state === state).length;
    return amount > 0 ? `${amount} ${state}` : [];
  });
  if (findings.length > 0) rows.push(['Findings', findings.join(', ')]);
  rows.push(['Spent', `${spendOf(run)} in ${duration((isLive(run) ? Date.now() : run.updatedAt) - run.startedAt)}`]);
  if (run.head) rows.push(['Branch', branchOf(run.id)]);
  if (run.landed) rows.push(['Landed', run.landed.url ?? `on ${run.spec.target ?? 'HEAD'} (${run.landed.form})`]);
  if (run.spec.parent) rows.push(['Scheduler', run.spec.parent]);
  const dir = reportsDir(project, run);
  const report = ['synthesis.md', 'report.md', 'summary.md'].map((name) => join(dir, name)).find(existsSync);
  rows.push(report ? ['Read', report] : ['Reports', dir]);
  return rows;
}

function nextSteps(run: RunState): [command: string, why: string][] {
  const { id, status, pause, spec } = run;
  if (isLive(run)) {
    return [
      [`muster logs ${id} --follow`, 'watch it'],
      [`muster stop ${id}`, 'stop it, and keep its work'],
    ];
  }
  const steps: [string, string][] = [];
  if (pause === 'budget') steps.push([`muster resume ${id} --budget-usd X`, 'go on with a higher budget']);
  else if (status === 'failed') steps.push([`muster resume ${id}`, 'try again what failed']);
  else if (status !== 'done') steps.push([`muster resume ${id}`, 'go on']);
  if (awaitsLanding(run) && !spec.parent && (status === 'done' || status === 'failed')) {
    const work = status === 'done' ? 'the work' : 'what is finished';
    steps.push([`git diff ${spec.base?.slice(0, 12)} ${branchOf(id)}`, 'read the changes']);
    steps.push([`muster land ${id}`, `bring ${work} into ${spec.target ?? 'your checkout'}`]);
  }
  return steps;
}
