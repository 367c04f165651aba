import { expand } from 'brace-expansion';
import picomatch from 'picomatch';

/**
 * A scope says where an agent may write. Entries are paths or globs relative to the repository, with forward slashes,
 * and a folder covers all below it. An empty `writable` means anywhere.
 */
export interface Scope {
  writable: string[];
  forbidden: string[];
  /** These paths are forbidden too, and only a person can grant them. Muster adds them, and they are never listed. */
  reserved?: string[];
}

export const ANYWHERE: Scope = { writable: [], forbidden: [] };

/** Returns false for a path that leaves the repository or lies in `.git`, whatever the scope. */
export function inScope(scope: Scope, relativePath: string): boolean {
  if (locationProblem(relativePath)) return false;
  const path = namesIn(relativePath).map(literal);
  const barred = [...scope.forbidden, ...(scope.reserved ?? [])];
  if (patternsOf(barred).some((pattern) => covers(pattern, path, true))) return false;
  return writableBy(scope).some((pattern) => covers(pattern, path, false));
}

/** Returns false only if no path can be writable in both, even on a disk that ignores letter case. */
export function mayOverlap(a: Scope, b: Scope): boolean {
  const others = writableBy(b);
  return writableBy(a).some((pattern) => others.some((other) => mayMeet(pattern, other)));
}

/** Returns false only if all that `next` may write is certain to be writable in one of the approved scopes. */
export function widens(next: Scope, approved: Scope[]): boolean {
  const stillForbidden = patternsOf(next.forbidden);
  const allows = (scope: Scope, wanted: Pattern): boolean =>
    writableBy(scope).some((pattern) => covers(pattern, wanted, false)) &&
    patternsOf(scope.forbidden).every(
      (forbidden) => !mayMeet(forbidden, wanted) || stillForbidden.some((still) => covers(still, forbidden, true)),
    );
  return !writableBy(next).every((wanted) => approved.some((scope) => allows(scope, wanted)));
}

/** Tells whether the forbidden entries rule out every path that a writable entry matches. */
export function forbidsAllOf(forbidden: string[], entry: string): boolean {
  const patterns = patternsOf(forbidden);
  return compile(entry).every((wanted) => patterns.some((pattern) => covers(pattern, wanted, true)));
}

/** Returns why a scope cannot hold an entry, in words that follow the entry: `../x` "leaves the repository". */
export function pathProblem(entry: string): string | undefined {
  const text = entry.trim();
  if (text === '') return 'is empty';
  if (text.length > MAX_ENTRY_LENGTH) return `is longer than ${MAX_ENTRY_LENGTH} characters`;
  if (text.startsWith('~/')) return NOT_RELATIVE;
  if (/^!(?!\()/.test(text)) return 'starts with "!", which excludes nothing here; list it as forbidden instead';
  if (text.split('/').some((name) => name.split(/\*+/).length > MAX_STARS + 1)) {
    return `has more than ${MAX_STARS} wildcards in one name`;
  }
  return expandBraces(text).map(locationProblem).find(Boolean);
}

/** Completes "You may write …". */
export function describeScope({ writable, forbidden }: Scope): string {
  const where = writable.length > 0 ? writable.join(', ') : 'anywhere in the repository';
  return forbidden.length > 0 ? `${where}, except ${forbidden.join(', ')}` : where;
}

/** Completes "You may write …" for several scopes. */
export function describeScopes(scopes: Scope[]): string {
  return scopes.map(describeScope).join('; and ');
}

const MAX_ENTRY_LENGTH = 1024;
/** Each further star multiplies the time that a failing match can take. */
const MAX_STARS = 4;
const MAX_ALTERNATIVES = 256;
const MAX_CACHED = 20_000;
const NOT_RELATIVE = 'is absolute; write it relative to the repository';

/** A path is a list of names. Every name matches itself, so that `[id]` and `(group)` need no escaping. */
interface Name {
  text: string;
  lowerCase: string;
  glob?: { exact: (name: string) => boolean; anyCase: (name: string) => boolean };
}

/** A pattern stands for the paths that match it and for all below them. */
type Pattern = Name[];

const compiled = new Map<string, Pattern[]>();

function locationProblem(path: string): string | undefined {
  if (/^([\\/]|[a-z]:)/i.test(path)) return NOT_RELATIVE;
  const names = path.split(/[\\/]/);
  if (names.includes('..')) return 'leaves the repository through ".."';
  // Windows also reaches .git with trailing dots or spaces, by a stream name, and by its short name.
  return names.some((name) => /^(\.git|git~1)[. ]*(:|$)/i.test(name)) ? 'is inside .git' : undefined;
}

function writableBy(scope: Scope): Pattern[] {
  return scope.writable.length > 0 ? patternsOf(scope.writable) : [[]];
}

function patternsOf(entries: string[]): Pattern[] {
  return entries.flatMap(compile);
}

function compile(entry: string): Pattern[] {
  const known = compiled.get(entry);
  if (known) return known;
  const text = entry
    .trim()
    .replace(/\\([[\]()])/g, '$1')
    .replaceAll('\\', '/');
  const alternatives = expandBraces(text);
  const patterns = alternatives.map(toPattern);
  if (alternatives[0] !== text && !text.includes('*')) patterns.push(namesIn(text).map(literal));
  if (compiled.size >= MAX_CACHED) compiled.clear();
  compiled.set(entry, patterns);
  return patterns;
}

/** This runs before a glob is split into names, since an alternative may hold a slash. Too many stay unexpanded. */
function expandBraces(entry: string): string[] {
  const alternatives = expand(entry.replaceAll('\\', '/'), { max: MAX_ALTERNATIVES + 1 });
  return alternatives.length > MAX_ALTERNATIVES ? [entry] : alternatives;
}

function toPattern(glob: string): Pattern {
  const names = namesIn(glob);
  if (names.at(-1) === '**') {
    while (names.at(-1) === '**') names.pop();
    if (names.at(-1)?.includes('*')) names.push('*');
  }
  return names.map((text) => {
    if (!/[*?[{]|[@+!]\(/.test(text)) return literal(text);
    const options = { dot: true, nonegate: true, windows: false };
    const glob = { exact: picomatch(text, options), anyCase: picomatch(text, { ...options, nocase: true }) };
    return { ...literal(text), glob };
  });
}

function namesIn(path: string): string[] {
  return path
    .normalize()
    .split('/')
    .filter((name) => name !== '' && name !== '.');
}

function literal(text: string): Name {
  return { text, lowerCase: text.toLowerCase() };
}

function isAnyDepth(name: Name): boolean {
  return name.glob !== undefined && name.text === '**';
}

/** Tells whether every path that `inner` stands for is certain to be one of `outer`'s. */
function covers(outer: Pattern, inner: Pattern, anyCase: boolean): boolean {
  let retry: { outerAt: number; innerAt: number } | undefined;
  for (let outerAt = 0, innerAt = 0; ; ) {
    const [wide, narrow] = [outer[outerAt], inner[innerAt]];
    if (!wide) return true;
    if (isAnyDepth(wide)) retry = { outerAt: ++outerAt, innerAt };
    else if (!narrow) return false;
    else if (coversName(wide, narrow, anyCase)) [outerAt, innerAt] = [outerAt + 1, innerAt + 1];
    else if (retry) [outerAt, innerAt] = [retry.outerAt, ++retry.innerAt];
    else return false;
  }
}

function coversName(wide: Name, narrow: Name, anyCase: boolean): boolean {
  if (isAnyDepth(narrow)) return false;
  if (wide.glob && wide.text === '*') return true;
  if (narrow.glob) return wide.glob !== undefined && wide.text === narrow.text;
  if (anyCase) return wide.lowerCase === narrow.lowerCase || wide.glob?.anyCase(narrow.text) === true;
  return wide.text === narrow.text || wide.glob?.exact(narrow.text) === true;
}

function mayMeet(a: Pattern, b: Pattern): boolean {
  for (const [at, one] of a.entries()) {
    const other = b[at];
    if (!other || isAnyDepth(one) || isAnyDepth(other)) return true;
    if (!namesMayMeet(one, other)) return false;
  }
  return true;
}

function namesMayMeet(a: Name, b: Name): boolean {
  // A negation that rules out a name may still match it in another letter case.
  if ([a, b].some((name) => name.glob && /[!^]/.test(name.text))) return true;
  if (!a.glob) return coversName(b, a, true);
  if (!b.glob) return coversName(a, b, true);
  const [one, other] = [fixedEnds(a), fixedEnds(b)];
  return (
    (one.start.startsWith(other.start) || other.start.startsWith(one.start)) &&
    (one.end.endsWith(other.end) || other.end.endsWith(one.end))
  );
}

/** Returns the text that every match starts and ends with. Both are empty for a glob with more than `*` and `?`. */
function fixedEnds({ lowerCase }: Name): { start: string; end: string } {
  const parts = /^[\w.*? -]+$/.test(lowerCase) ? lowerCase.split(/[*?]/) : [];
  return { start: parts[0] ?? '', end: parts.at(-1) ?? '' };
}
