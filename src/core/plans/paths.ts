import { pathProblem } from '../scopes/scope';
import { codeSpans, unwrap, withoutCode } from './markdown';

const NOTHING = /^([-–—]|none\.?|nothing|n\/a|null|\(none\)|\[\]|)$/i;
const EXTENSION = /[\w*\])}]\.(?:[a-z][a-z0-9]{0,9}|\*|\{[\w,]+\})$/;
const BARE_NAME = /^(\.[a-z][\w.-]+|(Make|Docker|Just|Gem|Rake|Proc)file|LICENSE|CODEOWNERS)$/;
const PROJECT_FILE = /\w\.(md|json|ya?ml|toml|txt|lock|mod|sum|ini|cfg|xml|gradle|config\.[cm]?[jt]s)$/;
const SOURCE_FILE = /\w\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|cs|c|h|cpp|php|sh|sql|s?css|html|vue|svelte|dart|ex)$/;

export function saysNothing(value: string): boolean {
  return NOTHING.test(unwrap(value));
}

/** Returns each line's entries. A list may be written with commas, on several lines, as bullets or in brackets. */
export function entriesByLine(value: string): string[][] {
  return value
    .replace(/^\[([^[\]]*(?:\[[^[\]]*\][^[\]]*)*)\]$/, '$1')
    .split('\n')
    .filter((line) => !/^\s*(```+|~~~+)\w*\s*$/.test(line))
    .map((line) => splitAtCommas(line.replace(/^\s*([-*+]|\d+[.)])\s+/, '')).filter((entry) => !saysNothing(entry)));
}

function splitAtCommas(line: string): string[] {
  const entries: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: mark, index } of withoutCode(line).matchAll(/"[^"]*"|[{}()[\],;]/g)) {
    if ('{(['.includes(mark)) depth++;
    else if ('})]'.includes(mark)) depth = Math.max(depth - 1, 0);
    else if (depth === 0 && mark.length === 1) {
      entries.push(line.slice(start, index).trim());
      start = index + 1;
    }
  }
  return [...entries, line.slice(start).trim()];
}

/** Returns the paths in a list, without their markup, notes and line numbers. */
export function pathsIn(value: string): string[] {
  return [...new Set(entriesByLine(value).flat().flatMap(pathsInEntry))].filter(Boolean);
}

function pathsInEntry(entry: string): string[] {
  const text = withoutNote(entry).replace(/^and /, '');
  const spans = codeSpans(text);
  if (spans.length > 0) {
    return spans.filter(({ code, start }) => start === 0 || looksLikePath(code)).map(({ code }) => cleanPath(code));
  }
  const words = text.split(/\s+/).filter((word) => word !== 'and');
  const areSeveral = unwrap(text) === text && words.every((word) => EXTENSION.test(word) || /[*/]$/.test(word));
  return (areSeveral ? words : [text]).map(cleanPath);
}

function withoutNote(entry: string): string {
  const at = withoutCode(entry).search(/\s(\([^()]*\)\.?$|[-–—#]\s)/);
  return at > 0 && !/^["']/.test(entry) ? entry.slice(0, at).trim() : entry;
}

/** Separates the paths in a `forbidden` list from the rules that are written in words. */
export function pathsAndRules(value: string): { paths: string[]; rules: string[] } {
  const paths: string[] = [];
  const rules: string[] = [];
  for (const entries of entriesByLine(value)) {
    let inSentence = false;
    for (const entry of entries) {
      const bare = withoutNote(entry);
      const named = pathsInEntry(bare);
      const isPath = (path: string): boolean =>
        /\s/.test(path)
          ? looksLikePath(path) && (unwrap(bare) !== bare || /^\S*\/\S*( \S+){1,2}$/.test(path))
          : !inSentence || looksLikePath(path);
      const hasWords = bare.includes('`') && /[^_\s.]/.test(withoutCode(bare).replace(/\b(and|or)\b/g, ''));
      const arePaths: boolean = !hasWords && named.length > 0 && named.every(isPath);
      if (arePaths) for (const path of named) paths.push(path);
      if (!arePaths || bare !== entry) rules.push(inSentence && !arePaths ? `${rules.pop()}, ${entry}` : entry);
      inSentence = !arePaths;
    }
  }
  return { paths: [...new Set(paths)], rules };
}

export function looksLikePath(text: string): boolean {
  return /[/*]/.test(text) || EXTENSION.test(text) || BARE_NAME.test(text);
}

function cleanPath(text: string): string {
  return unwrap(text)
    .replace(/^\[[^[\]]+\]\(([^()\s]+)\)$/, '$1')
    .replace(/(?::~?|#L)\d[\dL,:+ –-]{0,60}$/, '')
    .replace(/(?<=\w)\.$/, '')
    .replace(/\\([_*])/g, (whole, mark: string) => (text.includes('/') ? mark : whole))
    .replace(/\\(?![[\]()])/g, '/')
    .replace(/^\.\/(?=.)/, '');
}

const ONLY_CITED = /^(per|see|from|following|like)$/i;
const BEFORE_FOLDER = /^(in|under|into|at)$/i;
const AFTER_FOLDER = /^(package|directory|folder|module)\b/i;

/**
 * Returns the paths that a sentence says to work in. Returns undefined if it names a file that is not clearly inside
 * the repository, because the other paths would then be too narrow a scope.
 */
export function pathsInSentence(sentence: string): string[] | undefined {
  const commands = codeSpans(sentence).filter(({ code }) => /\s/.test(code));
  const prose = [0, ...commands.map(({ end }) => end)].map((from, at) => sentence.slice(from, commands[at]?.start));
  const words = prose.join(' ').split(/\s+/);
  const paths = new Set<string>();
  for (const [at, word] of words.entries()) {
    const before = (words[at - 1] ?? '').replace('(', '');
    if (word.length > 300 || ONLY_CITED.test(before) || /:\/\/|\(\)/.test(word)) continue;
    const path = cleanPath(withoutPunctuation(word));
    if (/^[\w-]+\.(com|org|io|dev|net)\/|^@/.test(path)) continue;
    if (pathProblem(path)) {
      if (EXTENSION.test(path)) return undefined;
    } else if (path.includes('/')) {
      const isFolder = BEFORE_FOLDER.test(before) || AFTER_FOLDER.test(words[at + 1] ?? '');
      const isNamed = EXTENSION.test(path) || BARE_NAME.test(path.split('/').at(-1) ?? '') || /[/*]$/.test(path);
      if (isNamed || (isFolder && /^[a-z.]/.test(path))) paths.add(path);
    } else if (BARE_NAME.test(path) || PROJECT_FILE.test(path)) paths.add(path);
    // A source file that is named without its folder may be in any, and Node.js is no file.
    else if (SOURCE_FILE.test(path) && !/^[A-Z]\w*\.js$/.test(path)) paths.add(`**/${path}`);
  }
  return [...paths];
}

function withoutPunctuation(word: string): string {
  const [span] = codeSpans(word);
  if (span) return span.code;
  const text = word.replace(/[.,;:!?"']+$/, '').replace(/^["']/, '');
  if (/^\([^)]*\)?$/.test(text)) return text.replace(/^\(|\)$/g, '');
  return text.includes('(') ? text : text.replace(/\)+$/, '');
}
