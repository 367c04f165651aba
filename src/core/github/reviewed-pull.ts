import { type Git, gitFailure } from '../git/git';
import { InputError } from '../problem';
import { oneLine } from '../wording';
import type { Gh } from './gh';
import { canWrite, findRepository, type Repository, remotesOf } from './repository';

/** This is a pull request that someone else may have opened. */
export interface ReviewedPull {
  repository: Repository;
  id: string;
  number: number;
  url: string;
  title: string;
  body: string;
  headRefOid: string;
  baseRefOid: string;
  author: { login: string } | null;
  viewerDidAuthor: boolean;
  isCrossRepository: boolean;
  headRepositoryOwner: { login: string } | null;
}

const NUMBER = /^#?(\d{1,9})$/;
const URL = /^https?:\/\/(?:www\.)?([^/\s]+\/[^/\s]+\/[^/\s]+)\/pull\/(\d{1,9})(?:[/?#]\S*)?$/i;

const PULL = `query ReviewedPull($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id number url title body headRefOid baseRefOid viewerDidAuthor isCrossRepository
      author { login }
      headRepositoryOwner { login }
    }
  }
}`;

/** `given` is a number or a URL. */
export async function readPull(gh: Gh, given: string): Promise<ReviewedPull> {
  const [, place, digits = NUMBER.exec(given.trim())?.[1]] = URL.exec(given.trim()) ?? [];
  if (digits === undefined)
    throw new InputError(
      `"${oneLine(given)}" is no pull request. Give its number or its URL. "gh pr list" lists them.`,
    );
  const repository = await findRepository(gh);
  const { host, owner, name } = repository;
  if (place && place.toLowerCase() !== `${host}/${owner}/${name}`.toLowerCase()) {
    throw new InputError(
      `That pull request is of ${oneLine(place)}, and this is a clone of ${host}/${owner}/${name}. Review it in a clone of its own, or choose another remote with "gh repo set-default".`,
    );
  }
  const data = await gh
    .on(host)
    .graphql<{ repository: { pullRequest: ReviewedPull } }>(PULL, { owner, name, number: Number(digits) });
  return { ...data.repository.pullRequest, repository };
}

/** Anyone can open a pull request from anyone's fork, so both who opened it and whose branch it is count. */
export async function isStrangers(gh: Gh, pull: ReviewedPull): Promise<boolean> {
  const { repository, author, viewerDidAuthor, isCrossRepository, headRepositoryOwner } = pull;
  if (isCrossRepository && headRepositoryOwner?.login !== author?.login) return true;
  return !viewerDidAuthor && !(await canWrite(gh, repository, author?.login));
}

/** Fetches its two commits by their ids, so that no ref moves and a push meanwhile changes nothing. */
export async function fetchPull(git: Git, { repository, url, headRefOid, baseRefOid }: ReviewedPull): Promise<void> {
  const missing: string[] = [];
  for (const commit of [headRefOid, baseRefOid]) if (!(await git.commitOf(commit))) missing.push(commit);
  if (missing.length === 0) return;
  const path = `${repository.owner}/${repository.name}`.toLowerCase();
  // A remote has the protocol and the account with which the person reaches the repository.
  const remote = (await remotesOf(git)).find(({ fetches }) => fetches === path)?.name;
  const from = remote ?? url.replace(/\/pull\/\d+$/, '.git');
  const args = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--', from];
  const fetched = await git.attempt([...args, ...missing]);
  if (fetched.exitCode !== 0) throw gitFailure(args, fetched, `Check that you can fetch from ${from}, and try again.`);
}
