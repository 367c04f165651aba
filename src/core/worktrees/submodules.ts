import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { smallText } from '../files';
import { GitError, quotingGit } from '../git/failure';
import { type Git, gitOutput } from '../git/git';

/**
 * Gives a worktree the submodules that the user has checked out, and leaves the others alone. Each is cloned from the
 * user's copy, which needs no network and has commits that were never pushed. With `reset`, their edits are dropped.
 */
export async function updateSubmodules(git: Git, checkout: string, { reset = false } = {}): Promise<void> {
  if (!smallText(join(git.dir, '.gitmodules'))) return;
  const entries = await git.find(['config', '-z', '--file=.gitmodules', '--get-regexp', '^submodule\\..*\\.path$']);
  const links = await git.list(['ls-files', '-z', '--stage']);
  for (const entry of entries?.split('\0').filter(Boolean) ?? []) {
    const [key = '', path = ''] = entry.split('\n');
    if (!links.some((link) => link.startsWith('160000') && link.endsWith(`\t${path}`))) continue;
    const [theirs, inner] = [join(checkout, path), git.at(join(git.dir, path))];
    if (reset && existsSync(join(inner.dir, '.git'))) await inner.run(['reset', '--quiet', '--hard']);
    if (!existsSync(join(theirs, '.git'))) continue;
    // These stand in for `--init`, which would write to the configuration that all worktrees share.
    const name = key.replace(/\.path$/, '');
    const settings = [`${name}.url=${theirs}`, `${name}.active=true`, 'protocol.file.allow=always'];
    const update = ['--literal-pathspecs', 'submodule', '--quiet', 'update', '--checkout', '--', path];
    const result = await git.attempt([...settings.flatMap((setting) => ['-c', setting]), ...update]);
    if (result.exitCode !== 0) {
      const text =
        `The submodule ${path} could not be copied from your checkout, which may lack the commit that it needs. ` +
        `Run "git submodule update" in ${checkout}.`;
      throw new GitError(quotingGit(text, gitOutput(result)));
    }
    await updateSubmodules(inner, theirs, { reset });
  }
}
