import type { Overlay } from '../../git/overlay';
import type { CheckResult, Proof, Range } from '../../journal/events';
import { withRustTests } from '../../scopes/rust-tests';
import { sortChange, TASK_FILES } from '../../scopes/test-files';
import { oneLine } from '../../wording';
import type { Beside, Proofs } from '../proving';

// These are the rules of a proof. Wherever a red could have another cause than the missing change, it proves nothing.

/** A claim says that the tests at `head` fail without the change that was made in `ranges`. */
export interface Claim extends Pick<Proof, 'subject' | 'command' | 'ranges' | 'head'> {
  /** The work has been merged with this proof, and `range` is a later change. */
  since?: { proof: Proof; range: Range };
}

/** An attempt that was `red` has yet to be confirmed. */
export type Attempt = Proof | (Omit<Proof, 'verdict'> & { verdict: 'red'; claim: Claim });

interface Parts {
  /** This is the base with the tests. */
  without: Overlay;
  /** The work changed these paths. */
  paths: string[];
  harness: string[];
  /** These files have tests that cannot be taken apart from their code. */
  mixed: string[];
  /** Nothing is left of the change once its tests and their harness are applied. */
  isAll: boolean;
}

const MOST_NAMED = 20;
const NO_TESTS =
  /\bno tests? (files? |suites? )?(was |were )?(found|ran|to run|executed|matching)\b|file or directory not found|^Could not find '/im;
/** Cargo, Maven and MSBuild say this where a manifest names a part that only the change adds. */
const BROKEN_MANIFEST = /failed to (load|parse) manifest|Child module .* does not exist|\bMSB3202\b/;
const SURROUNDINGS = /EADDRINUSE|address already in use|no space left on device/i;
/** A shell gives this for a program that was killed, as when memory runs out. */
const KILLED = 137;

/** Runs the command once without the change. Returns undefined if there is nothing new to say, or `beside` is red. */
export async function attempt(proofs: Proofs, claim: Claim, beside: Beside): Promise<Attempt | undefined> {
  const { subject, command, ranges, head, since } = claim;
  if (!command) return { subject, verdict: 'none', ranges, head, applied: [] };
  // The person may have rewritten the history since, and git may have pruned the old commits.
  for (const range of since?.proof.ranges ?? []) if (!(await proofs.has(range.head))) return undefined;
  const { without, harness, mixed, isAll } = await partsOf(proofs, claim);
  const found = { subject, command, ranges, head, applied: without.paths.slice(0, MOST_NAMED) };
  const unsure = (why: string): Proof => ({ ...found, verdict: 'inconclusive', why });
  if (since) {
    const later = await proofs.changed(since.range.base, since.range.head);
    const tests = [...without.paths, ...mixed, ...since.proof.applied];
    if (!later.some((path) => tests.includes(path))) return { ...since.proof, ranges, head };
  }
  if (isAll && harness.length > 0) return unsure(`the change is in ${harness[0]}, which the command itself uses`);
  if (isAll) return { ...found, verdict: 'always-green', why: 'no file but tests was changed' };

  const result = await proofs.attempt(await proofs.overlay(without), command, beside);
  if (!result) return undefined;
  if (result.green && mixed.length > 0) return unsure(`the tests in ${mixed[0]} cannot be taken apart from its code`);
  const why = without.paths.length === harness.length ? 'no test file was changed' : undefined;
  if (result.green) return { ...found, verdict: 'always-green', why };
  const doubt = (await beside.check)?.flaky ? 'the command is flaky' : doubtAbout(result, command);
  return doubt ? unsure(doubt) : { ...found, verdict: 'red', why, claim };
}

/** A red counts if it is red again, and if the change alone then makes the same worktree green. */
export async function confirm(proofs: Proofs, attempted: Attempt): Promise<Proof> {
  if (attempted.verdict !== 'red') return attempted;
  const { claim, ...found } = attempted;
  const { command = '' } = claim;
  const unsure = (why: string): Proof => ({ ...found, verdict: 'inconclusive', why });
  const { without, paths } = await partsOf(proofs, claim);
  const shared = claim.since && (await changedByOthers(proofs, claim)).find((path) => without.paths.includes(path));
  if (shared) return unsure(`other work has changed ${shared} too`);

  const whole = claim.since ? await proofs.overlay({ ...without, paths, texts: {} }) : claim.head;
  const [again, control] = await proofs.confirm(await proofs.overlay(without), whole, command);
  if (!again || again.green) return unsure('without the change, the command failed once and then passed');
  const doubt = doubtAbout(again, command);
  if (doubt) return unsure(doubt);
  if (!control?.green) return unsure('in the worktree of the proof, the command fails with the change too');
  return { ...found, verdict: 'red-to-green', output: again.output };
}

export function doubtAbout(
  { command, timedOut, exitCode, missing, output }: CheckResult,
  wanted: string,
): string | undefined {
  if (command !== wanted) return 'the set-up command fails without the change';
  if (timedOut) return 'the command timed out without the change';
  if (exitCode === null || exitCode === KILLED) return 'the command was killed without the change';
  if (missing) return `${oneLine(missing.name)} does not exist without the change`;
  if (NO_TESTS.test(output)) return 'the command finds no tests without the change';
  if (BROKEN_MANIFEST.test(output)) return 'the manifest cannot be read without the change';
  return SURROUNDINGS.exec(output)?.[0].replace(/^/, 'the command failed for another reason: ');
}

export async function partsOf(proofs: Proofs, { command = '', ranges, head }: Omit<Claim, 'subject'>): Promise<Parts> {
  const base = ranges[0]?.base ?? head;
  const paths = [...new Set((await Promise.all(ranges.map((each) => proofs.changed(each.base, each.head)))).flat())];
  const wanted = /npm|yarn|bun|make|run-[sp]/.test(command) ? TASK_FILES : [];
  const taskFiles = await Promise.all(wanted.map(async (path) => [path, (await proofs.read(head, path)) ?? '']));
  const { tests, harness, rest } = sortChange(paths, command, Object.fromEntries(taskFiles));

  const texts: Record<string, string> = {};
  const mixed: string[] = [];
  for (const path of rest.filter((each) => each.endsWith('.rs'))) {
    const [before, after] = await Promise.all([proofs.read(base, path), proofs.read(head, path)]);
    const text = after === undefined ? before : withRustTests(before, after);
    if (text === undefined) mixed.push(path);
    else if (text !== (before ?? '')) texts[path] = text;
  }
  const without = { base, head, paths: [...tests, ...Object.keys(texts), ...harness], texts };
  return { without, paths, harness, mixed, isAll: rest.length === 0 };
}

/** Lists what was merged between the parts of the work. A test of someone else's says nothing about this change. */
async function changedByOthers(proofs: Proofs, { ranges, since }: Claim): Promise<string[]> {
  const all = since ? [...since.proof.ranges, since.range] : ranges;
  const gaps = all.slice(1).map(({ base }, index) => proofs.changed(all[index]?.head ?? base, base));
  return (await Promise.all(gaps)).flat();
}
