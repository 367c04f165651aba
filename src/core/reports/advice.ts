import type { Cause } from '../journal/events';
import { branchOf } from '../journal/paths';

/** The way on from a cause, as a command. The terminal and the files that Muster writes use these words. */
export function commandAdvice(run: string, cause: Cause | undefined): string | undefined {
  switch (cause?.kind) {
    case 'scope': {
      const plain = cause.paths.every((path) => /^[\w./@][\w./@-]*$/.test(path));
      const words = plain ? cause.paths : ['--', ...cause.paths.map((path) => `'${path.replaceAll("'", "'\\''")}'`)];
      return `To grant it: muster scope ${run} ${cause.subject} ${words.join(' ')}`;
    }
    case 'conflict':
      return `Land with --yes to have an agent resolve it, or merge ${cause.target} into ${branchOf(run)} yourself.`;
    case 'paused':
      return `Its run goes on with "muster resume ${cause.run}".`;
    default:
      return undefined;
  }
}
