import { type Finding, factsOf, type RunState, resultOf, type Task } from '../journal/state';
import { compose, section } from '../prompts/sections';
import { count, oneLine, short } from '../wording';
import { concernsOf } from './account';
import { proofsOf, proofTally, proofText } from './proof';
import { harmless, quoted } from './published';
import { partsOf } from './run-view';

/** GitHub takes 65,536 characters. */
const SECTION_LENGTH = 18_000;
const REPORT_LENGTH = 6000;

/** Returns the description of a run's pull request, whose last commit is `head`. */
export function pullRequestText(run: RunState, head = run.head): string {
  const closing = issuesOf(run).map(({ number, done }) => `${done ? 'Closes' : 'Part of'} #${number}`);
  const text = compose(
    closing.join('\n'),
    section('What changed', compose(...fitting(changes(run)))),
    section('What is proven', fitting(proven(run, head).map(line))),
    section('Open doubts', doubts(run).length > 0 ? fitting(doubts(run).map(line)) : 'No agent recorded one.'),
    `Written by coding agents, in run \`${run.id}\` of Muster. Muster ran the commands above itself.`,
  );
  return withoutPlaces(run, text);
}

function line(text: string): string {
  return harmless(oneLine(text, 600), 600);
}

function fitting(items: string[]): string[] {
  let length = 0;
  const kept = items.filter((item) => {
    length += item.length + 4;
    return length <= SECTION_LENGTH;
  });
  return kept.length < items.length ? [...kept, `… and ${items.length - kept.length} more.`] : kept;
}

/** An issue is closed only by work that is finished. A scheduler's branch holds the work of many. */
function issuesOf(run: RunState): { number: string; done: boolean }[] {
  const isFinished = run.ending?.status === 'done' || run.jobs.findLast(({ job }) => job.kind === 'work')?.outcome?.ok;
  const own = { task: run.spec.assignment.backlogId ?? '', done: !!isFinished && unfinished(run).length === 0 };
  const queued = run.queue.flatMap(({ task, status }) => (status === 'awaiting-landing' ? { task, done: true } : []));
  return [own, ...queued].flatMap(({ task, done }) => (/^GH-\d+$/.test(task) ? { number: task.slice(3), done } : []));
}

function changes(run: RunState): string[] {
  const report = run.reports.get('synthesis.md') ?? run.reports.get('report.md');
  const parts = partsOf(run, () => undefined).filter(({ done }) => done);
  const said = (id: string): string => quoted(summaryIn(run.tasks.find((task) => task.id === id)), 800);
  if (report) return [quoted(report, REPORT_LENGTH)];
  if (parts.length === 0) return [line(run.spec.assignment.title)];
  return parts.map(({ id, title }) => compose(`**${line(id)}:** ${line(title)}`, said(id)));
}

function summaryIn(task: Task | undefined): string {
  return task?.report?.replace(/^Status: .*\n/, '').split('\n## Concerns\n\n')[0] ?? '';
}

function proven(run: RunState, head: string | undefined): string[] {
  const checks = factsOf(run, 'work.checked').filter(({ of }) => of === 'merge');
  const check = checks.findLast(({ result }) => result.commit === head)?.result;
  const verdict = check?.green ? (check.flaky ? 'failed once and then passed' : 'passes') : '**fails**';
  const reviews = factsOf(run, 'work.reviewed').length;
  const addressed = run.findings.filter(({ state }) => state === 'addressed').length;
  const tally = proofTally(run)?.replace(/^./, (first) => first.toUpperCase());
  return [
    check ? `\`${check.command}\` ${verdict} at ${short(check.commit)}.` : 'No command has tested the last commit.',
    ...(tally ? [`${tally}.`] : []),
    ...proofsOf(run).flatMap((proof) =>
      proof.subject ? `${proof.subject}${proof.command ? ` (\`${proof.command}\`)` : ''}: ${proofText(proof)}.` : [],
    ),
    reviews > 0
      ? `Agents made ${count(reviews, 'review')}${addressed > 0 ? `, and ${count(addressed, 'finding')} got a fix` : ''}.`
      : 'No agent has reviewed it.',
  ];
}

function unfinished(run: RunState): string[] {
  return partsOf(run, () => undefined)
    .filter(({ done, status }) => !done && status !== 'superseded')
    .map(({ id, title, status, note }) => `Not done: ${id}, ${title} (${[status, note].filter(Boolean).join(': ')})`);
}

function doubts(run: RunState): string[] {
  const work = run.jobs.findLast(({ job }) => job.kind === 'work')?.outcome;
  const failed = work?.ok === false && run.ending?.status !== 'done' && unfinished(run).length === 0;
  return [
    ...(failed ? [`The run failed: ${resultOf(run)}`] : []),
    ...(work ? [] : ['The run has not finished.']),
    ...unfinished(run),
    ...run.findings.filter(({ state }) => state === 'open').map(findingText),
    ...concernsOf(run).map(({ subject, text }) => `${subject}: ${text}`),
    ...run.rulings.filter(({ finding }) => !finding).map(({ what, why }) => `Decided: ${what} (${why})`),
    ...run.findings.filter(({ state }) => state === 'parked' || state === 'deferred').map(findingText),
  ];
}

function findingText({ state, severity, file, line, problem, ruling }: Finding): string {
  const word = state === 'open' ? `Open, ${severity}` : state === 'parked' ? 'Left as it is' : 'Minor';
  const place = file ? ` in \`${file}${line ? `:${line}` : ''}\`` : '';
  return `${word}${place}: ${oneLine(problem, 350)}${ruling ? ` Why: ${ruling.why}` : ''}`;
}

/** Returns the reply to a comment. `commit` is the pull request's last one. */
export function replyText(run: RunState, { state, evidence, unchanged, reply }: Finding, commit: string): string {
  const opening = state === 'addressed' && !unchanged ? `Addressed in ${commit}.` : 'Not changed.';
  const words = state === 'addressed' ? evidence : reply;
  return withoutPlaces(run, compose(opening, quoted(words ?? '', 3000), '<sub>Written by an agent, in Muster.</sub>'));
}

/** Agents name files by their whole paths, which say nothing to a reviewer and show the person's folders. */
function withoutPlaces({ spec, calls }: RunState, text: string): string {
  const folders = [...new Set([...calls.flatMap(({ cwd }) => cwd ?? []), spec.root])];
  return folders
    .sort((a, b) => b.length - a.length)
    .reduce(
      (left, folder) => left.replaceAll(`${folder}/`, '').replaceAll(`${folder}\\`, '').replaceAll(folder, '.'),
      text,
    );
}
