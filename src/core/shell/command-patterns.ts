import { resolve } from 'node:path';
import { parseShell, type ShellLine, shellLine } from './syntax';

/** A command line is checked against these rules. */
export interface Permitted {
  /** A `*` stands for any arguments, or none. */
  patterns: string[];
  /** These commands are allowed only word for word. */
  exact?: string[];
  /** The line starts in `root`, and `owns` tells whether a path is in the agent's own folder. */
  root: string;
  owns(path: string): boolean;
}

/** These only join commands or drop their output. */
const HARMLESS_OPERATOR = /^(&&|\|\||;|\||\n|[12&]?>\/dev\/null)$/;
const NEVER = /(?!)/;
/** These programs only read, unless their arguments match the pattern: then they write or start another program. */
const READERS = new Map<string, RegExp>([
  ...'basename cat cmp cut diff dirname echo egrep false grep head ls nl pwd stat tail tr true wc which'
    .split(' ')
    .map((name): [string, RegExp] => [name, NEVER]),
  ['cd', /^$|^-|\0/],
  ['find', /(^|\0)-(exec|ok|delete|fprint|fls)/],
  ['git', /^(?!(status|diff|log|show|blame|ls-files|rev-parse)(\0|$))|\0--(ou|ext)/],
  ['rg', /(^|\0)--(pre|hostname-bin)/],
  ['sed', /^(?!-n\0[\d,$]+p(\0[^-\0][^\0]*)*$)/],
  ['sort', /(^|\0)(-[a-z]*o|--(o|co))/i],
  ['uniq', /(^|\0)([^-]|-(\0|$))/],
]);

/**
 * Returns the commands of a line that neither fit a pattern nor only read in the agent's folder, and counts those that
 * fit. Returns undefined if a redirect, a variable or a substitution keeps them from being checked one by one.
 */
function partsOf(command: string, permitted: Permitted): { unknown: string[][]; fitting: number } | undefined {
  const { patterns, exact = [], root, owns } = permitted;
  const line = parseShell(command);
  const wanted = patterns.map((pattern) => parseShell(pattern.trim()));
  const isExact = exact.some((known) => [known.trim(), `${known.trim()} 2>&1`].includes(command));
  if (isExact || patterns.some((pattern) => pattern.trim() === command) || wanted.some((each) => fits(line, each))) {
    return { unknown: [], fitting: 1 };
  }
  if (
    line.dynamic ||
    line.commands.length === 0 ||
    !line.operators.every((operator) => HARMLESS_OPERATOR.test(operator))
  )
    return undefined;

  const whole = exact.map(parseShell).filter(({ commands, operators }) => commands.length + operators.length === 1);
  const parts = { unknown: [] as string[][], fitting: 0 };
  const folders = [root];
  for (const words of line.commands) {
    const [program = '', ...args] = words;
    const part = { ...line, commands: [words], operators: [] };
    // A `cd` may fail, so a path must be the agent's own from each folder that the line could be in.
    const isOwn = (arg: string): boolean =>
      [arg, arg.replace(/^(--[\w-]+=|-\w)/, '')].every(
        (path) => !/^~|[{}]/.test(path) && folders.every((folder) => owns(resolve(folder, path))),
      );
    if (wanted.some((each) => fits(part, each)) || whole.some(({ commands }) => `${commands[0]}` === `${words}`)) {
      parts.fitting++;
    } else if (READERS.get(program)?.test(args.join('\0')) !== false || !args.every(isOwn)) parts.unknown.push(words);
    if (program === 'cd') folders.push(resolve(folders.at(-1) ?? root, args[0] ?? ''));
  }
  return parts;
}

/** Tells whether each command of a line fits a pattern or only reads. */
export function isAllowed(command: string, permitted: Permitted): boolean {
  return partsOf(command.trim(), permitted)?.unknown.length === 0;
}

/** Tells whether a line runs a command of `sandbox.outside`. Its other commands may only filter the output. */
export function runsOutside(command: string, patterns: string[], root: string): boolean {
  // No file may be named: in the worktree it could be a link to one that the sandbox hides.
  const parts = partsOf(command.trim(), { patterns, root, owns: () => false });
  const isFilter = (words: string[]): boolean =>
    /^(head|tail|cat|wc)( (-\w+|\+?\d+))*$|^grep( -[iEFvwcno]+)* [^-]\S*$/.test(words.join(' '));
  return parts !== undefined && parts.fitting > 0 && parts.unknown.every(isFilter);
}

/** After these, the next word says what is run. */
const RUNNERS = /^(npx|bunx|uvx|(npm|pnpm|yarn|bun|uv|poetry|pdm|pipenv|bundle) (run|exec|dlx)|deno task|python3? -m)$/;
const HAS_SUBCOMMANDS = /^(npm|pnpm|yarn|bun|deno|cargo|go|dotnet|swift|mix|uv|poetry|pdm|pip3?|bundle|composer|ruff)$/;
const INTERPRETERS = /^(node|python3?|ruby|php|perl|sh|bash|zsh|tsx)$/;
const TEST_TOOLS =
  /^(pytest|tox|nox|mypy|pyright|black|tsc|jest|vitest|mocha|eslint|prettier|biome|rspec|gofmt|ctest)$/;

/** Returns what "always" saves for a line: a pattern for each command that is not allowed yet, or else the line. */
export function patternsToSave(command: string, permitted: Permitted): string[] {
  const parts = partsOf(command.trim(), permitted)?.unknown.map(patternFor) ?? [undefined];
  if (parts.every((pattern) => pattern !== undefined)) return [...new Set(parts)];
  // Under "allow", its * would stand for any arguments.
  return command.includes('*') ? [] : [command.trim()];
}

/** Only a tool's or a script's own arguments are left open. Any other command is saved as it is. */
function patternFor(words: string[]): string | undefined {
  const [program = '', second = ''] = words;
  let length = 0;
  if (TEST_TOOLS.test(program) || (/^\.?[\w.-]*\/[\w./-]+$/.test(program) && !/^\/|gradlew|mvnw/.test(program)))
    length = 1;
  if (HAS_SUBCOMMANDS.test(program) || INTERPRETERS.test(program) || RUNNERS.test(program)) length = 2;
  if (RUNNERS.test(`${program} ${second}`)) length = 3;
  const last = words[length - 1] ?? '-';
  const open = (last === '--test' || !last.startsWith('-')) && !(length > 1 && INTERPRETERS.test(last));
  const fixed = open ? words.slice(0, length) : words;
  return fixed.join('').includes('*') ? undefined : `${shellLine(fixed)}${open ? ' *' : ''}`;
}

/** A `*` stands for arguments only: the line may have no operator, redirect or substitution that the pattern lacks. */
function fits(line: ShellLine, pattern: ShellLine): boolean {
  return (
    !line.dynamic &&
    line.operators.join('\0') === pattern.operators.join('\0') &&
    line.commands.length === pattern.commands.length &&
    pattern.commands.every((words, index) => {
      const [text, wanted] = [line.commands[index]?.join(' ') ?? '', words.join(' ')];
      return matches(text, wanted) || matches(text, wanted.replace(/ \*$/, ''));
    })
  );
}

function matches(text: string, pattern: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.slice(at).endsWith(last);
}
