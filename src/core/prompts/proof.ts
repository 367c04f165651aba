import type { Proof } from '../journal/events';
import { listed } from '../wording';
import { compose, section } from './sections';

/** A reviewer is called before a `red` is confirmed. `was` is the verdict at the last review. */
export interface ProofSoFar extends Pick<Proof, 'subject' | 'why' | 'command' | 'applied'> {
  verdict: Proof['verdict'] | 'red';
  was?: Proof['verdict'];
}

const WEIGH =
  'That is right for a refactoring, a document, or tests of behaviour that was already there, and is then no finding. ' +
  'If the change adds or alters behaviour, read the tests: where none would fail without it, that is a requirement with no test.';

export function proofSection(proofs: ProofSoFar[] = []): string {
  const weigh = proofs.some(({ verdict }) => verdict === 'always-green') && WEIGH;
  return section('Without the Change', compose(...proofs.map(proofText), weigh));
}

function proofText({ subject, verdict, was, why, command, applied }: ProofSoFar): string | undefined {
  const what = `\`${command}\``;
  const whose = subject ? `the change of ${subject}` : 'the change';
  if (verdict === 'always-green') {
    const files = applied.length > 0 ? `, with only these files applied: ${listed(applied)}` : '';
    const before = was === 'red-to-green' ? ' Before this fix it failed there.' : '';
    return `${what} also passes without ${whose}${why ? ` (${why})` : ''}, on the base${files}.${before}`;
  }
  if (verdict === 'red' && was === 'always-green')
    return `${what} passed without ${whose} before this fix, and now fails there.`;
  if (verdict !== 'inconclusive' || was !== 'red-to-green') return undefined;
  return `${what} failed without ${whose} before this fix. That can no longer be shown, since ${why}.`;
}
