import { configuresChecks } from '../scopes/judges';
import { pathsBetween } from './checkout';
import { excluding, generatedAmong, generatedText } from './generated-files';
import { type Git, gitFailure, PLAIN_DIFF } from './git';

/** This is about 50,000 tokens, which one reviewer can read with care. */
const PART_CHARS = 200_000;
export const MAX_PACKAGE_BYTES = 8_000_000;

/** Returns the commit list, the stat and the diff, or undefined if the diff is too large to review at all. */
export async function reviewPackage(git: Git, base: string, head: string): Promise<string | undefined> {
  const [commits, generated] = await Promise.all([
    git.run(['log', '--no-color', '--no-show-signature', '--reverse', '--format=%h %s', `${base}..${head}`]),
    pathsBetween(git, base, head).then((paths) => generatedAmong(git, paths)),
  ]);
  const shape = ['--stat=200', '--patch', '--unified=10', '--find-renames'];
  const args = ['diff', ...PLAIN_DIFF, ...shape, base, head, '--', ...excluding(generated)];
  const diff = await git.attempt(args, { maxBytes: MAX_PACKAGE_BYTES + 1 });
  if (Buffer.byteLength(diff.stdout) > MAX_PACKAGE_BYTES) return undefined;
  if (diff.exitCode !== 0) throw gitFailure(args, diff);
  return `Commits:\n${commits}\n\n${generatedText(generated)}${diff.stdout}`;
}

/** Cuts a package between files where it can, else between hunks or lines. The parts add up to the whole. */
export function splitPackage(text: string, size = PART_CHARS): string[] {
  const parts: string[] = [];
  let start = 0;
  while (text.length - start > size) {
    const window = text.slice(start, start + size);
    const cuts = ['\ndiff --git ', '\n@@ ', '\n'].map((boundary) => window.lastIndexOf(boundary) + 1);
    const length = cuts.find((cut) => cut > size / 2) ?? size;
    parts.push(window.slice(0, length));
    start += length;
  }
  return [...parts, text.slice(start)];
}

const TEST_FILE = /(^|\/)(tests?|__tests__|specs?)\/|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]*$|Tests?\.\w+$/;
const TEST_CASE = /^\s*(?:(?:it|test)(?:\.\w+)?\s*\(|(?:async )?def test_|func Test|#\[(?:\w+::)?test\]|@Test\b)/;
const SKIP =
  /\.(skip|only|todo)\b|\b[xf](it|describe|test)\(|mark\.(skip|xfail)|\bt\.Skip|#\[ignore|@(Disabled|Ignore)\b|skip:\s*true/;

/** Lists the changes in a diff that could make the tests pass without making the code right. */
export function pointsToCheck(diff: string): string[] {
  const points: string[] = [];
  for (const section of diff.split(/^diff --git /m).slice(1)) {
    const lines = section.split('\n');
    const [, before = '', path = ''] = /^"?a\/(.*?)"? "?b\/(.*?)"?$/.exec(lines[0]?.slice(0, 10_000) ?? '') ?? [];
    const having = (sign: string, pattern: RegExp): number =>
      lines.filter((line) => line.startsWith(sign) && pattern.test(line.slice(1, 1000))).length;
    if (configuresChecks(path)) points.push(`${path} configures the checks, and was edited.`);
    if (TEST_FILE.test(before) && lines[1]?.startsWith('deleted file'))
      points.push(`The test file ${path} was deleted.`);
    else if (TEST_FILE.test(before) && !TEST_FILE.test(path)) points.push(`The test file ${before} became ${path}.`);
    else if (having('-', TEST_CASE) > having('+', TEST_CASE)) points.push(`Tests were deleted from ${path}.`);
    if (TEST_FILE.test(path) && having('+', SKIP) > having('-', SKIP)) points.push(`Tests were skipped in ${path}.`);
  }
  return points;
}
