import { type Git, gitFailure } from './git';

interface PullRequest {
  /** The remote's `branch` gets the commit `head`. */
  branch: string;
  head: string;
  target: string;
  title: string;
  body: string;
}

/** Only this function pushes. It returns the URL of the pull request, which may have been opened earlier. */
export async function openPullRequest(git: Git, env: NodeJS.ProcessEnv, request: PullRequest): Promise<string> {
  const { execa } = await import('execa');
  const gh = async (args: string[], input = ''): Promise<{ ok: boolean; output: string }> => {
    const result = await execa('gh', args, { cwd: git.dir, env, extendEnv: false, input, reject: false });
    return { ok: !result.failed, output: (result.failed ? result.stderr : result.stdout).trim() };
  };
  if (!(await gh(['--version'])).ok) throw new Error('The GitHub CLI (gh) was not found. Install it and sign in.');

  const { branch, head, target, title, body } = request;
  const tracked = await git.find(['config', `branch.${target}.remote`]);
  const remote = tracked && tracked !== '.' ? tracked : 'origin';
  const args = ['push', '--quiet', '--', remote, `${head}:refs/heads/${branch}`];
  const pushed = await git.attempt(args);
  if (pushed.exitCode !== 0) {
    if (remote === 'origin' && !(await git.run(['remote'])).split('\n').includes(remote)) {
      throw new Error(
        'there is no remote named origin to push to. Add one with "git remote add origin URL" and land again, or land without a pull request.',
      );
    }
    throw gitFailure(args, pushed, `Check that you can push to ${remote}, and land again.`);
  }
  const created = await gh(
    ['pr', 'create', `--base=${target}`, `--head=${branch}`, `--title=${title}`, '--body-file=-'],
    body,
  );
  const url = /https?:\/\/\S+\/pull\/\d+/.exec(created.output)?.[0];
  if (created.ok || (url && created.output.includes('already exists'))) return url ?? created.output;
  throw new Error(`The branch was pushed, but gh could not open the pull request: ${created.output}`);
}
