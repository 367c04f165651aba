import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pipelinesOf } from './pipelines';

/** A command line names this, and it does not exist. */
export interface Missing {
  name: string;
  /** An edit of this file in the repository could provide it. A program that is not installed has none. */
  file?: string;
}

export interface Failure {
  line: string;
  dir: string;
  exitCode: number | null;
  output: string;
  isProgram(name: string): Promise<boolean>;
}

const [NOT_FOUND, SYNTAX_ERROR] = [127, 2];
/** With these, a line may provide a program for itself, or do without it. */
const PROVIDES = /\|\||\bPATH=|\(\s*\)|\bactivate\b|(^|[;&(\n])\s*(if|function|source|eval|alias|\.) /;
const INTERPRETER = /^(sh|bash|dash|zsh|node|python[\d.]*|ruby|perl|php)$/;

/** Returns the program that a line must find on PATH before it can do anything else. */
export function firstProgram(line: string): string | undefined {
  const programs = PROVIDES.test(line) ? [] : simpleCommands(line).map(([program = '']) => program);
  return /^\w[\w.+-]*$/.exec(programs.find((program) => program !== 'cd') ?? '')?.[0];
}

function simpleCommands(line: string): string[][] {
  return pipelinesOf(line)
    .flatMap(({ stages }) => stages.filter(({ simple }) => simple))
    .sort((a, b) => a.start - b.start)
    .map(({ commands: [words = []] }) => words.map(({ text }) => text));
}

/** Finds what a red command line itself names that does not exist. What is missing inside a script does not count. */
export async function findMissing({ line, dir, exitCode, output, isProgram }: Failure): Promise<Missing | undefined> {
  if (PROVIDES.test(line)) return undefined;
  let folder = '';
  let isFirst = true;
  for (const [program = '', ...args] of simpleCommands(line)) {
    const [argument = ''] = args;
    if (/[$~*?[]/.test(program) || (program === 'cd' && /^[/-]|[$~*?]/.test(argument))) return undefined;
    if (program === 'cd') {
      folder = posix.join(folder, argument);
      if (!existsSync(join(dir, folder))) return undefined;
      continue;
    }
    const script = INTERPRETER.test(program) && /^\w[\w./-]*\.\w+$|^\.\/[\w./-]+$/.test(argument) ? argument : program;
    const file = posix.join(folder, script);
    const isFile = script !== program || /^[^/].*\//.test(program);
    // An earlier command may be what builds a file, so only the first one's file counts.
    if (isFile && isFirst && !existsSync(join(dir, file))) return { name: script, file };
    const isNamed = program !== '' && (program.startsWith('/') || !program.includes('/'));
    const mayBeAbsent = exitCode === NOT_FOUND || (exitCode === SYNTAX_ERROR && isFirst);
    if (isNamed && mayBeAbsent && !(await isProgram(program))) return { name: program };
    const task = missingTask(program, args, output);
    if (task) return { name: task.name, file: posix.join(folder, task.file) };
    isFirst = false;
  }
  return undefined;
}

/** A script of package.json, or a target of a Makefile, is a command too. An option could name another folder. */
function missingTask(program: string, args: string[], output: string): Required<Missing> | undefined {
  const [name = ''] = args.slice(args[0] === 'run' ? 1 : 0);
  if (args.some((arg) => /^(-[CFfrw]|--(dir|cwd|prefix|file|filter|workspace))/.test(arg))) return undefined;
  const says = (...texts: string[]): boolean => texts.some((text) => output.includes(text));
  const isScript = /^(npm|pnpm|yarn|bun)$/.test(program);
  if (isScript && says(`Missing script: "${name}"`, `Missing script: ${name}\n`, `Command "${name}" not found`))
    return { name: `the script "${name}"`, file: 'package.json' };
  if (program === 'make' && says(`No rule to make target '${name}'.`))
    return { name: `the target "${name}"`, file: 'Makefile' };
  return undefined;
}
