import { type Finding, factsOf, type RunState } from '../journal/state';
import { bullets, compose } from '../prompts/sections';
import { count, oneLine, short } from '../wording';
import { harmless } from './published';

/** GitHub takes 65,536 characters. */
const LIST_LENGTH = 50_000;
const SEVERITIES = ['critical', 'important', 'minor'];

export type PlacedFinding = Finding & { file: string; line: number };

/** Returns what the reviewer found in the commit as it was given, the worst first, but for what the person dismissed. */
export function findingsToPost({ findings, spec }: RunState): Finding[] {
  return findings
    .filter(({ commit, by, ruling }) => commit === spec.base && by !== 'person' && ruling?.by !== 'person')
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export function findingText({ severity, problem, fix }: Finding, place = ''): string {
  const label = severity.replace(/^./, (first) => first.toUpperCase());
  return compose(`**${label}${place}:** ${harmless(problem, 4000)}`, fix && `Suggested fix: ${harmless(fix, 2000)}`);
}

/** Returns the text of a review on GitHub. It lists the findings that are not `inline`, and no output of the tests. */
export function reviewBody(run: RunState, inline: Finding[]): string {
  const commit = run.spec.base ?? '';
  const all = findingsToPost(run);
  const check = factsOf(run, 'work.checked').find(({ result }) => result.commit === commit)?.result;
  const tested = check ? `The project's check ${check.green ? 'passes' : 'fails'} on it.` : 'It was not tested.';
  const rest = all.filter((finding) => !inline.includes(finding));
  let room = LIST_LENGTH;
  const listed = rest.flatMap((finding) => {
    const { file, line } = finding;
    const place = file && ` in \`${oneLine(file, 300).replaceAll('`', "'")}${line ? `:${line}` : ''}\``;
    const text = findingText(finding, place);
    room -= text.length;
    return room > 0 ? text : [];
  });
  return compose(
    harmless(factsOf(run, 'work.reviewed')[0]?.summary ?? '', 4000),
    bullets(listed),
    rest.length > listed.length && `Left out for length: ${count(rest.length - listed.length, 'finding')}.`,
    `An AI agent wrote this review of ${short(commit)} with Muster, and raised ${count(all.length, 'finding')}. ${tested}`,
  );
}
