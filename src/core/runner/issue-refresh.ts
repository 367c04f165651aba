import { locked } from '../backlog/edits';
import { type IssueCopy, issueId, readCopies, readListing, saveCopies, saveListing } from '../backlog/issues';
import { type BacklogOptions, readBacklogInSlices } from '../backlog/reader';
import { Gh, GitHubError } from '../github/gh';
import { Issues, MOST_ISSUES } from '../github/issues';
import { findRepository } from '../github/repository';
import type { Project } from '../project';
import { settingsPath } from '../settings/reader';

/** The local tasks wait this long for a GitHub that does not answer. */
const ANSWER_MS = 12_000;

/**
 * Reads the labelled issues from GitHub, unless that was tried in the last `freshMs`. A failure leaves the earlier
 * copies, and becomes a warning of the backlog, whose text is returned.
 */
export async function refreshIssues(
  { root }: Project,
  options: BacklogOptions,
  env: NodeJS.ProcessEnv,
  freshMs = 0,
): Promise<string | undefined> {
  const label = options.github?.label;
  if (!label) return undefined;
  const last = readListing(root, label);
  const at = Date.now();
  if (last && (Math.abs(at - last.at) < freshMs || at < (last.until ?? 0))) return last.warning?.message;
  const finish = (message: string | undefined, more = {}): string | undefined => {
    const warning = message ? { file: settingsPath(root), line: 1, message, severity: 'warning' as const } : undefined;
    saveListing(root, { label, at, warning, ...more });
    return message;
  };
  try {
    const gh = new Gh(root, env, { timeoutMs: ANSWER_MS });
    const issues = new Issues(gh, await findRepository(gh), label);
    const { copies, more } = await issues.labelled();
    for (const number of await stillFollowed(root, options, copies)) {
      // An issue may have been deleted, or moved to another repository.
      const isGone = (error: unknown): boolean => error instanceof GitHubError && error.kind === 'not-found';
      copies.push(
        ...[await issues.numbered(number).catch((error) => (isGone(error) ? [] : Promise.reject(error)))].flat(),
      );
    }
    await locked(root, async () => saveCopies(root, copies, { whole: true }));
    return finish(
      more ? `More than ${MOST_ISSUES} open issues have the label ${label}. The oldest are listed.` : undefined,
    );
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    const effect = 'GitHub’s issues are listed as they were last read, and only one that you name is taken.';
    return finish(`${effect} ${error.message}`, { failed: true, until: error.until });
  }
}

/** Returns the issues that have left the list while a run or another task has use for them. A closed one is done. */
async function stillFollowed(root: string, options: BacklogOptions, listed: IssueCopy[]): Promise<number[]> {
  const present = new Set(listed.map(({ number }) => number));
  const absent = readCopies(root).filter(({ number, closed }) => !closed && !present.has(number));
  if (absent.length === 0) return [];
  const { tasks } = await readBacklogInSlices(root, options);
  const used = new Set(
    tasks.flatMap(({ id, status, dependencies }) =>
      status === 'done' ? [] : status === 'backlog' ? dependencies : id,
    ),
  );
  return absent.flatMap(({ number }) => (used.has(issueId(number)) ? number : []));
}
