import { checkoutGit } from '../git/checkout';
import { Gh } from '../github/gh';
import { findRoute } from '../github/push';
import type { RunSpec } from '../journal/events';
import { InputError } from '../problem';
import { userEnvironment } from '../processes/environment';
import type { Host } from './host';

/** A run that is to end in a pull request learns whether it can before any agent is paid. */
export async function requireRoute(
  root: string,
  { target, snapshot }: Pick<RunSpec, 'target' | 'snapshot'>,
  host: Host,
): Promise<void> {
  if (target === null) throw new InputError('A pull request needs a branch to go into. Switch to one.');
  if (snapshot)
    throw new InputError('A pull request would publish your uncommitted work. Commit it, or pass --dirty ignore.');
  await findRoute(new Gh(root, userEnvironment(host.env)), checkoutGit(root, host.env), target);
}
