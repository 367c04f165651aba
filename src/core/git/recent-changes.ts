import { compose, fenced } from '../prompts/sections';
import { excluding, generatedAmong, generatedText } from './generated-files';
import { type Git, NO_FSMONITOR, PLAIN_DIFF } from './git';
import { forkPoint } from './trunk';

const MAX_DIFF_BYTES = 100_000;
const MAX_NEW_FILES = 200;

/** Returns the branch's diff and the uncommitted diff, for agents that have no shell to run git in. */
export async function recentChanges(git: Git): Promise<string | undefined> {
  const head = await git.commitOf('HEAD');
  if (!head) return undefined;
  const fork = await forkPoint(git, head);
  const patch = [...PLAIN_DIFF, '--stat', '--patch', '--find-renames'];
  const ours = [':(exclude).formation', ':(exclude).collaboration'];
  const changed = await git.list([...NO_FSMONITOR, 'diff-index', '--name-only', '-z', fork ?? head]);
  const generated = await generatedAmong(git, changed);
  const [branch, uncommitted, untracked] = await Promise.all([
    fork && fork !== head
      ? diff(git, ['diff-tree', '-r', ...patch, fork, head, '--', ...excluding(generated)])
      : undefined,
    // Unlike `git diff`, this never writes the index.
    diff(git, [...NO_FSMONITOR, 'diff-index', ...patch, head, '--', ...ours, ...excluding(generated)]),
    git.list([...NO_FSMONITOR, 'ls-files', '-z', '--others', '--exclude-standard', '--', ...ours]),
  ]);
  const more = untracked.length > MAX_NEW_FILES ? `\n…and ${untracked.length - MAX_NEW_FILES} more` : '';
  const text = compose(
    branch && `Committed on this branch:\n\n${branch}`,
    uncommitted && `Not committed yet:\n\n${uncommitted}`,
    generatedText(generated).trim(),
    untracked.length > 0
      ? `New files that git does not track yet:\n\n${fenced(untracked.slice(0, MAX_NEW_FILES).join('\n') + more)}`
      : undefined,
  );
  return text.trim() || undefined;
}

async function diff(git: Git, args: string[]): Promise<string | undefined> {
  const { stdout } = await git.attempt(args, { maxBytes: MAX_DIFF_BYTES });
  if (stdout.trim() === '') return undefined;
  const cut = Buffer.byteLength(stdout) >= MAX_DIFF_BYTES;
  return (
    fenced(stdout, 'diff') + (cut ? '\n\nThe diff is cut here for length. Read the other files that it lists.' : '')
  );
}
