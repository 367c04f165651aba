import { locked } from '../backlog/edits';
import { issueId, readCopies, saveCopies } from '../backlog/issues';
import { resolveAssignment } from '../backlog/lookup';
import { type BacklogOptions, readBacklog } from '../backlog/reader';
import { Gh, GitHubError } from '../github/gh';
import { Issues } from '../github/issues';
import { findRepository, type Repository } from '../github/repository';
import type { Project } from '../project';
import { compose } from '../prompts/sections';
import type { Host } from './host';

export interface IssueName {
  number: number;
  /** This is set for a URL. */
  place?: Omit<Repository, 'id'>;
}

/**
 * Reads the issue that a person has named as a run's task, with or without the label. Returns its id in the backlog,
 * its text if it is of another repository, or `given` if that means something else after all.
 */
export async function taskForIssue(
  { root }: Project,
  given: string,
  { number, place }: IssueName,
  options: BacklogOptions,
  { env, notify }: Host,
): Promise<string> {
  if (!place && isLocal(root, given, options)) return given;
  const gh = new Gh(root, env);
  let own: Repository | undefined;
  try {
    own = await findRepository(gh).catch((error) =>
      isOffGitHub(error) && !options.github ? undefined : Promise.reject(error),
    );
    if (place && addressOf(place) !== (own && addressOf(own))) {
      // gh may send a token to whatever host it is given.
      if (place.host !== 'github.com' && place.host !== own?.host) return given;
      const { title, text } = await new Issues(gh, { id: '', ...place }).numbered(number);
      return compose(title, text);
    }
    if (!own) return given;
    const copy = await new Issues(gh, own, options.github?.label).numbered(number);
    await locked(root, async () => saveCopies(root, [{ ...copy, named: true }]));
    if (copy.closed) notify(`The issue ${copy.url} is closed.`);
  } catch (error) {
    const isNamed = ({ url }: { url: string }): boolean =>
      url.toLowerCase().endsWith(`${place ? `//${addressOf(place)}` : ''}/issues/${number}`);
    if (!(error instanceof GitHubError) || error.kind === 'not-found' || !readCopies(root).some(isNamed)) throw error;
    notify(`${issueId(number)} is taken as it was last read. ${error.message}`);
  }
  return issueId(number);
}

/** Task Master's ids are numbers too. */
function isLocal(root: string, given: string, options: BacklogOptions): boolean {
  const task = readBacklog(root, { ...options, named: given }).tasks.find(
    ({ id }) => id.toLowerCase() === given.trim().toLowerCase(),
  );
  return task ? task.format !== 'github' : resolveAssignment(root, given, options).assignment.text !== given;
}

function isOffGitHub(error: unknown): boolean {
  return error instanceof GitHubError && ['missing', 'signed-out', 'not-found'].includes(error.kind);
}

function addressOf({ host, owner, name }: Omit<Repository, 'id'>): string {
  return `${host}/${owner}/${name}`.toLowerCase();
}
