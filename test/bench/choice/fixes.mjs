import { execFileSync, spawnSync } from 'node:child_process';
import { inSandbox, writeFiles } from '../sandbox.mjs';
import { filesBefore, filesOf, partsIn } from './edits.mjs';

/** Damage can make a loop endless. */
export const TEST_MS = 30_000;
const FIX_WORDS = ['fix', 'bug', 'correct', 'handle', 'ensure'].map((word) => `--grep=${word}`);

const gitIn = (clone, ...args) => execFileSync('git', args, { cwd: clone, encoding: 'utf8', maxBuffer: 1e9 });

/** Lists the commits that speak of a fix and edit both the source and the tests, newest first. */
export function* candidates({ clone, from, source, tests }) {
  const log = gitIn(clone, 'rev-list', '--no-merges', '--min-parents=1', '-i', ...FIX_WORDS, from, '--', source);
  for (const commit of log.split('\n').filter(Boolean)) {
    const diff = (...args) => gitIn(clone, 'diff-tree', '-r', '--diff-filter=AM', `${commit}^`, commit, ...args);
    const changeIn = (paths) =>
      diff('-z', '--name-only', '--', paths)
        .split('\0')
        .filter(Boolean)
        .map((path) => ({ path, parts: partsIn(diff('--unified=1000000', '--', path)) }));
    const fix = { commit, code: changeIn(source), tests: changeIn(tests) };
    if (fix.code.length > 0 && fix.tests.length > 0) yield fix;
  }
}

/** Gives `use` a new repository whose one commit holds the project before the fix, so nothing can look ahead. */
export function beforeFix({ clone, test }, commit, files, use) {
  return inSandbox(files, (sandbox) => {
    const { root, home, git } = sandbox;
    const archive = execFileSync('git', ['archive', `${commit}^`], { cwd: clone, maxBuffer: 1e9 });
    execFileSync('tar', ['-x'], { cwd: root, input: archive });
    git('add', '--all');
    git('commit', '--quiet', '--amend', '--no-edit');

    /** Runs the project's tests on a commit with these files over it. */
    function passes(written, on = 'main') {
      git('checkout', '--quiet', '--force', '--detach', on);
      git('clean', '-dfxq');
      writeFiles(root, written);
      const env = { PATH: process.env.PATH, HOME: home };
      const options = { cwd: root, env, shell: true, stdio: 'ignore', detached: true, timeout: TEST_MS };
      const { pid, status, error } = spawnSync(test, options);
      // A timeout ends only the shell.
      if (error?.code === 'ETIMEDOUT') spawnSync('sh', ['-c', `kill -9 -${pid}`]);
      return status === 0;
    }
    return use({ ...sandbox, passes });
  });
}

/** The old tests pass before the fix, and the new ones fail before it and pass after it. */
export function isProven({ code, tests }, passes) {
  const trueTests = filesOf(tests);
  return passes({ ...filesOf(code), ...trueTests }) && !passes(trueTests) && passes(filesBefore(tests));
}
