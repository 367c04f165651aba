import { resolve } from 'node:path';
import { parseShell } from './syntax';

const words = (list: string): Set<string> => new Set(list.split(' '));

const READS = words(
  'annotate archive blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry count-objects describe ' +
    'diff diff-files diff-index diff-tree for-each-ref format-patch fsck grep hash-object help log ls-files ls-remote ' +
    'ls-tree merge-base merge-tree name-rev patch-id range-diff rev-list rev-parse shortlog show show-branch show-ref ' +
    'status stripspace var verify-commit verify-tag version whatchanged',
);
/** These change only the files and the index of the worktree in which they run. */
const EDITS = words('add apply checkout-index clean clone init merge-file mv restore rm stage update-index');
/** These commands can change what all worktrees share. The patterns match their forms that only read. */
const READING_FORMS: Record<string, RegExp> = {
  bisect: /^log\b/,
  config: /^(--(local|global|system|show-\w+) )*((--get\S*|--list|-l|get|list)( |$)|[\w-]+\.\S+$)/,
  lfs: /^(ls-files|status|env|version)\b/,
  notes: /^($|list\b|show\b)/,
  reflog: /^(?!expire|delete|drop|write)/,
  remote: /^(-v ?|--verbose ?)?($|show\b|get-url\b)/,
  stash: /^(list|show)\b/,
  submodule: /^($|status\b|summary\b)/,
  'symbolic-ref': /^(--short |-q |--quiet )*[^-\s]\S*( --short)?$/,
  worktree: /^list\b/,
};
const LISTING = /^(-l|--list|--(no-)?(contains|merged)|--points-at)(=|$)/;
const LIST_OPTION = /^(-[arvl]+|-n\d*|--(all|remotes|verbose|show-current|sort|format|(no-)?(color|column))(=.*)?)$/;

const SHELLS = words('sh bash zsh dash ksh');
/** Another command follows these words. */
const WRAPPERS = words(
  '! { builtin command do doas elif else env exec find if ionice nice nohup setsid stdbuf sudo then time timeout until watch while xargs',
);
const ASSIGNMENT = /^\w+=/;
const OPTIONS_WITH_VALUE = words('-C -c --git-dir --work-tree --namespace --config-env');
const MAX_DEPTH = 8;

/** Tracks the folder that a command line is in as its commands run. */
interface Position {
  folder: string;
  /** Becomes true once the line names a folder that cannot be known beforehand, or a repository elsewhere. */
  leftWorktree: boolean;
  owns(folder: string): boolean;
}

/**
 * Returns why a command line is refused, if git in it would push, or change the stash, a ref, the configuration or
 * another worktree. An unknown git command, such as an alias, is refused too.
 */
export function gitRefusal(command: string, root: string, owns: Position['owns']): string | undefined {
  return scriptRefusal(command, { folder: root, leftWorktree: false, owns }, 0);
}

function scriptRefusal(script: string, position: Position, depth: number): string | undefined {
  if (depth > MAX_DEPTH) return 'This command is nested too deeply to be checked. Write it more plainly.';
  const { commands, inputs } = parseShell(script);
  for (const command of commands) {
    const [program, ...args] = unwrap(command, position);
    const name = programName(program ?? '');
    let refusal: string | undefined;
    if (name === 'cd' || name === 'pushd') changeFolder(position, args.find((arg) => !/^-./.test(arg)) ?? '~');
    else if (name === 'export') unwrap(args, position);
    else if (name === 'git') refusal = refusalOf(args, { ...position });
    else if (name === 'eval') refusal = scriptRefusal(args.join(' '), position, depth + 1);
    else if (SHELLS.has(name)) {
      const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
      const inner = flag < 0 ? inputs.join('\n') : args.slice(flag + 1).find((arg) => !arg.startsWith('-'));
      refusal = scriptRefusal(inner ?? '', { ...position }, depth + 1);
    }
    if (refusal) return refusal;
  }
  return undefined;
}

/** Returns the command that follows any assignments and wrappers. */
function unwrap(command: string[], position: Position): string[] {
  let wrapped = false;
  for (const [index, word] of command.entries()) {
    const name = programName(word);
    if (/^GIT_(DIR|WORK_TREE|INDEX_FILE)=/.test(word)) useRepository(position, word.slice(word.indexOf('=') + 1));
    if (ASSIGNMENT.test(word)) continue;
    if (WRAPPERS.has(name)) wrapped = true;
    else if (!wrapped || SHELLS.has(name) || ['git', 'eval', 'cd'].includes(name)) return command.slice(index);
  }
  return [];
}

function programName(word: string): string {
  return (word.split(/[\\/]/).at(-1) ?? '').replace(/\.exe$/i, '');
}

function changeFolder(position: Position, folder: string): void {
  if (/^[~-]|\$/.test(folder)) position.leftWorktree = true;
  position.folder = resolve(position.folder, folder);
}

function useRepository(position: Position, path: string): void {
  if (/^~|\$/.test(path) || !position.owns(resolve(position.folder, path))) position.leftWorktree = true;
}

function refusalOf(args: string[], position: Position): string | undefined {
  const rest = [...args];
  while (rest[0]?.startsWith('-')) {
    const [option = '', ...attached] = (rest.shift() ?? '').split('=');
    const value = attached.length === 0 && OPTIONS_WITH_VALUE.has(option) ? (rest.shift() ?? '') : attached.join('=');
    if (option === '-C') changeFolder(position, value);
    if (option === '--git-dir' || option === '--work-tree') useRepository(position, value);
  }
  const name = rest.shift();
  if (name === undefined || reads(name, rest)) return undefined;
  if (!edits(name, rest)) {
    return (
      `"git ${name}" is refused: it could change a branch, the stash, another worktree or a remote. Muster makes the ` +
      'commits, so leave your edits in the files. You can read with git status, diff, log and show, undo an edit ' +
      'with git restore, and get old code with git show COMMIT:PATH.'
    );
  }
  if (!position.leftWorktree && position.owns(position.folder)) return undefined;
  return `"git ${name}" is refused outside your own worktree. Run it from your working folder, without cd or -C.`;
}

function reads(name: string, args: string[]): boolean {
  if (READS.has(name)) return true;
  if (name === 'branch' || name === 'tag') {
    const listing = args.some((arg) => LISTING.test(arg));
    return args.every((arg) => LISTING.test(arg) || LIST_OPTION.test(arg) || (listing && !arg.startsWith('-')));
  }
  return Object.hasOwn(READING_FORMS, name) && READING_FORMS[name]?.test(args.join(' ')) === true;
}

function edits(name: string, args: string[]): boolean {
  // When these two are given paths, they leave HEAD where it is.
  const paths = args.slice(0, -1).includes('--');
  if (name === 'checkout') return paths || args.some((arg) => ['.', '--ours', '--theirs'].includes(arg));
  if (name === 'reset') return paths || args[0] === 'HEAD' || args.every((arg) => /^(-.*|HEAD|\.)$/.test(arg));
  return EDITS.has(name);
}
