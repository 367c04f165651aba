import { reviewedCheck } from '../core/journal/review';
import { type Finding, factsOf, type RunState } from '../core/journal/state';
import { redText } from '../core/prompts/retries';
import { oneLine, plain } from '../core/wording';
import type { Paint } from './paint';
import { indented } from './table';

const SEVERITIES = ['critical', 'important', 'minor'];
const RED_LINES = 20;

/** Returns what a review says of a change, in sections: its summary, each finding with the worst first, and a red check. */
export function reviewSections(run: RunState, paint: Paint): string[][] {
  if (!run.spec.review) return [];
  const findings = run.findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const check = reviewedCheck(run);
  const mend = factsOf(run, 'work.checked').findLast(({ result }) => result.mend)?.result.mend;
  const output = check?.output.trimEnd().split('\n').slice(-RED_LINES).join('\n') ?? '';
  return [
    factsOf(run, 'work.reviewed')
      .slice(0, 1)
      .flatMap(({ summary }) => indented(plain(summary))),
    ...findings.map((finding) => findingLines(finding, paint)),
    check?.green === false ? indented(plain(redText({ ...check, output, mend }))) : [],
  ];
}

function findingLines({ id, severity, state, file, line, problem, fix }: Finding, paint: Paint): string[] {
  const settled = { open: '', deferred: '', addressed: 'fixed', parked: 'parked' }[state];
  const place = file && `${oneLine(file, 300)}${line ? `:${line}` : ''}`;
  const title = [id, paint(state === 'open' ? 'red' : 'dim', severity), place, settled && paint('green', settled)];
  const text = fix && !settled ? `${problem}\nSuggested fix: ${fix}` : problem;
  return [`  ${title.filter(Boolean).join('  ')}`, ...indented(plain(text)).map((each) => `  ${each}`)];
}
