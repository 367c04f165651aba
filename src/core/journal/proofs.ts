import type { Proof } from './events';
import type { RunState } from './state';

/** Returns the proofs of the work that is on the run's branch, by subject. A merge ends its subject's earlier proof. */
export function standingProofs(run: RunState): Map<string, Proof> {
  const proofs = new Map<string, Proof>();
  for (const fact of run.history) {
    if (fact.kind === 'proof.merged') proofs.set(fact.proof.subject, fact.proof);
    else if (fact.kind === 'work.merged' || fact.kind === 'task.reverted') proofs.delete(ownerOf(run, fact.subject));
  }
  return proofs;
}

/** Outside a pipeline, one proof covers the work of all members. */
export function ownerOf({ spec }: Pick<RunState, 'spec'>, subject: string): string {
  return spec.skill.formation === 'pipeline' ? subject : '';
}
