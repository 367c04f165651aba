import type { Finding } from '../../journal/state';
import { findingsText } from '../../prompts/building';
import { compose, section } from '../../prompts/sections';
import type { Report, ReReview, Review } from './replies';

// Muster writes these report files from agents' structured replies.

export function reportText({ status, summary, concerns }: Report): string {
  return compose(`Status: ${status}`, summary, section('Concerns', concerns));
}

export function reviewText(range: string, parts: number, review: Review, findings: Finding[]): string {
  return compose(
    `# Review of ${range}`,
    parts > 1 && `The diff was too large to review whole, and was reviewed in ${parts} parts.`,
    `Spec: ${review.spec.replace('_', ' ')}`,
    review.summary,
    section('Doubt', review.doubt),
    section('Findings', findingsText(findings) || 'None.'),
    section('Strengths', review.strengths),
  );
}

export function reReviewText(range: string, asked: Finding[], { verdicts }: ReReview, raised: Finding[]): string {
  const lines = asked.map(({ id, problem }) => {
    const verdict = verdicts.find((given) => given.id === id);
    const word = verdict ? (verdict.addressed ? 'addressed' : 'not addressed') : 'no verdict, so still open';
    return `${id} (${word}): ${problem}${verdict?.evidence ? `\n${verdict.evidence}` : ''}`;
  });
  return compose(`# Re-review of ${range}`, section('Verdicts', lines), section('New Findings', findingsText(raised)));
}
