import { Argument, Command, InvalidArgumentError, Option, type OutputConfiguration } from 'commander';
import { description, version } from '../../package.json';
import { PRIORITIES, TASK_STATUSES } from '../core/backlog/task';
import { MAX_ATTEMPTS } from '../core/settings/attempts';
import { FORMATIONS } from '../core/skills/skill';
import { type Action, perform } from './action';
import type { Work } from './cli-work';
import { logs } from './commands/logs';
import { runs, status } from './commands/status';
import { answer, stop, tell } from './commands/steer';
import { addLimitFlags, limitsIn, wholeNumber } from './limit-flags';
import { defineSync } from './sync-flags';

const JSON_FLAG = ['--json', 'print one JSON value; progress goes to stderr'] as const;
const RUN = "a run's id, or the end of one";
const LAST_RUN = `${RUN} (default: the run that started last)`;
const SUBJECT = "a member's or task's id, or a role";
const WORKERS = 'run the agents and tests on the workers at MUSTER_QUEUE';
const NO_WORKERS = 'run them on this machine, whatever is set';
const DETACH = 'leave the run to itself once it has started';

export function defineProgram(output: OutputConfiguration): Command {
  const program = new Command('muster')
    .description(description)
    .version(version)
    .option(...JSON_FLAG)
    .enablePositionalOptions()
    .configureOutput(output)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride()
    .addHelpText('after', '\nNew here? "muster demo" needs no account. "muster help COMMAND" lists its flags.');
  defineRunning(program.commandsGroup('Run:'));
  defineLooking(program.commandsGroup('Look:'));
  defineFinishing(program.commandsGroup('Finish:'));
  defineProject(program.commandsGroup('Project:'));
  defineWorkers(program.commandsGroup('Other machines:'));
  return program.helpCommand(true);
}

/** An action that is given by name is in the second bundle. */
function define(parent: Command, name: string, summary: string, action: Action | Work): Command {
  const command = parent.command(name).description(summary);
  return command.option(...JSON_FLAG).action(async () => {
    if (typeof action === 'string') await (await import('./cli-work')).performWork(action, command);
    else await perform(action, command);
  });
}

/** Gives the action its limit flags together, as `limits`. */
function withLimits(command: Command): Command {
  return addLimitFlags(command).hook('preAction', () => {
    command.setOptionValue('limits', limitsIn(command.opts()));
  });
}

function choice(flags: string, summary: string, values: readonly string[]): Option {
  return anyCase(new Option(flags, summary).choices(values), values);
}

function anyCase<T extends { argParser(parse: (text: string) => string): T }>(input: T, values: readonly string[]): T {
  return input.argParser((text) => {
    const value = values.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (value === undefined) throw new InvalidArgumentError(`It must be one of ${values.join(', ')}.`);
    return value;
  });
}

/** An unset shell variable must not turn `--task "$TASK"` into the next backlog task. */
function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function attempts(text: string): number {
  if (/^[1-9]\d?$/.test(text) && Number(text) <= MAX_ATTEMPTS) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_ATTEMPTS}.`);
}

function defineRunning(program: Command): void {
  withLimits(
    define(program, 'run', 'start a run and follow it to its end', 'run')
      .argument('[goal]', 'what to do, in quotes, or the id of a backlog task', filled)
      .addOption(choice('--formation <name>', 'how the agents are arranged; unit unless implied', FORMATIONS))
      .option('--skill <name>', "the skill to run (default: the formation's first built-in)", filled)
      .option('--task <id-or-text>', 'what to do; - reads it from stdin (default: the next backlog task)', filled)
      .option(
        '--attach <file>',
        'give the agents a file or an image; repeat it for more',
        (file, earlier: string[] = []) => [...earlier, filled(file)],
      )
      .option('--mode <name>', "one of a squad's modes", filled)
      .option('--plan <file>', 'run this plan in a pipeline, with no planner', filled)
      .option('--constraints <text>', 'rules for every agent of the run')
      .option('--model <name>', 'the model for every role', filled)
      .option('--attempts <n>', 'write each task this often, and keep the best', attempts)
      .option('--workers', WORKERS)
      .option('--no-workers', NO_WORKERS)
      .addOption(choice('--dirty <what>', 'what to do with uncommitted changes', ['include', 'ignore']))
      .option('--dry-run', 'print the prompts, and start nothing')
      .option('-y, --yes', 'approve the plan')
      .option('--land', 'land the work once it is done')
      .option('--pr', 'open a pull request once it is done; a scheduler opens one for each task')
      .option('--draft', 'as --pr, but open drafts')
      .option('--detach', DETACH),
  );
  withLimits(
    define(program, 'review', 'test and review a branch or the uncommitted work, without checking it out', 'review')
      .argument('[ref]', 'a branch or a commit (default: the uncommitted work, or else this branch)', filled)
      .option('--base <ref>', 'review what has changed since it left this (default: the main branch)', filled)
      .option('--pr <number>', 'review the pull request with this number or URL', filled)
      .option('--post', 'with --pr: publish the review there, once you have seen it')
      .option('--fix', "also fix what is found, on a branch of the run's own")
      .option('--skill <name>', 'the pipeline skill whose reviewer and fixer work (default: ship)', filled)
      .option('--constraints <text>', 'what to look for, or to keep to')
      .option('--model <name>', 'the model for every role', filled)
      .option('--detach', DETACH),
  );
  withLimits(
    define(program, 'resume', 'continue an interrupted, stopped, paused or failed run', 'resume')
      .argument('[run]', LAST_RUN)
      .option('-y, --yes', 'approve the plan')
      .option('--only <subject>', 'retry one failed member or blocked task', filled)
      .option('--replan', 'have the planner plan what is unfinished again')
      .option('--fix', 'fix what a review has found')
      .option('--workers', WORKERS)
      .option('--no-workers', NO_WORKERS)
      .option('--reload-settings', 'read the settings again from your checkout')
      .option('--detach', DETACH),
  );
  withLimits(
    define(program, 'continue', 'ask for more work on the same branch, or answer a blocked task', 'continue')
      .usage('[options] [run] <text...>')
      .argument('<text...>', `what else to do; before it, ${LAST_RUN}`)
      .option('--task <id>', 'the task or member that the words are for', filled)
      .option('--replan', 'give the request straight to the planner')
      .option('-y, --yes', 'approve the plan')
      .option('--detach', DETACH),
  );
  define(program, 'stop', "end a run's agents and their children; all work is kept", stop)
    .argument('[run]', LAST_RUN)
    .addOption(new Option('--all', 'stop every run in this repository').conflicts('agent'))
    .option('--agent <subject>', `stop one agent only: ${SUBJECT}`, filled);
  define(program, 'tell', 'send a message to a working agent', tell)
    .argument('<run>', RUN)
    .argument('<subject>', SUBJECT)
    .argument('<text...>', 'the message');
  define(program, 'takeover', "work in an agent's own conversation; Muster goes on when you leave", 'takeover')
    .argument('<run>', RUN)
    .argument('<subject>', SUBJECT)
    .option('--shell', 'a shell in its worktree, in place of the conversation')
    .option('--detach', 'leave the run to itself once you have left')
    .addOption(new Option('--hold').hideHelp());
  define(program, 'scope', 'let a task or a member write more paths', 'scope')
    .argument('<run>', RUN)
    .argument('<subject>', `a task's or member's id, or "final" for the final review's fixer`)
    .argument('<path...>', 'files, folders or globs, relative to the repository');
  define(program, 'answer', 'answer a question that "status" lists', answer)
    .argument('<run>', RUN)
    .argument('<question>', 'such as Q1')
    .argument('<choice>', "one of the question's choices, or the answer to an agent")
    .argument('[text...]', 'words to go with the choice, such as a reason');
  define(program, 'dismiss', 'drop a finding, or a comment or request of your own', 'dismiss')
    .argument('<run>', RUN)
    .argument('<finding>', 'such as F1, or T2/F1 for one on a task')
    .argument('[why...]', 'your reason, which is recorded');
}

function defineLooking(program: Command): void {
  define(program, 'status', 'show a run, and what it waits for', status).argument('[run]', LAST_RUN);
  define(program, 'runs', 'list the runs, newest first', runs);
  define(program, 'logs', "print a run's log", logs)
    .argument('[run]', LAST_RUN)
    .option('-f, --follow', 'keep printing until the run ends; Ctrl-C leaves it running');
  define(program, 'diff', "print a run's change", 'diff')
    .argument('[run]', LAST_RUN)
    .option('--task <id>', "only this task's change", filled)
    .option('--stat', 'list the files, with their counts of lines');
  define(program, 'cost', 'show what a run has spent, by role, task and model', 'cost').argument('[run]', LAST_RUN);
  define(program, 'open', "print the path of a set-up worktree of a run's result, to try by hand", 'open')
    .argument('[run]', LAST_RUN)
    .option('--task <id>', "of this task's work instead", filled)
    .option('--take', 'take your edits there into the run, to be tested and reviewed')
    .option('-m, --message <text>', 'with --take, the message of their commit', filled)
    .option('--detach', 'with --take, leave the run to itself');
}

function defineFinishing(program: Command): void {
  define(program, 'land', "bring a run's branch into the branch it started from", 'land')
    .argument('[run]', LAST_RUN)
    .addOption(new Option('--squash', 'as one commit').conflicts(['pr', 'draft']))
    .option('--pr', 'push the branch and open a pull request with gh')
    .option('--draft', 'as --pr, but open a draft')
    .option('--into <branch>', 'on this branch instead')
    .option('-y, --yes', 'agree to what landing would ask');
  defineSync(define(program, 'sync', "fix what a pull request's review and checks found, push, and reply", 'sync'));
  define(program, 'choose', 'take another of the attempts at a task, before landing', 'choose')
    .usage('[options] <run> [task] <number>')
    .argument('<run>', RUN)
    .argument('[task]', "the task's id; leave it out if only one task had attempts")
    .argument('[number]', "the attempt's number");
  define(program, 'revert', "undo one task on a run's branch", 'revert')
    .argument('<run>', RUN)
    .argument('<task>', "the task's id");
  define(program, 'discard', 'remove runs with their branches and worktrees', 'discard')
    .argument('[run...]', RUN)
    .addOption(new Option('--landed', 'every run that is done and has landed').conflicts('yes'))
    .option('-y, --yes', 'also where its work is not landed');
  define(program, 'worktrees', 'list the set-up worktrees that are kept for later runs', 'worktrees').option(
    '--clear',
    'remove them',
  );
}

function defineWorkers(program: Command): void {
  define(
    program,
    'worker',
    "do runs' work from the queue at MUSTER_QUEUE; start it in an empty folder",
    'worker',
  ).option('--slots <n>', 'agents at once, and as many commands', wholeNumber, 2);
  define(program, 'workers', 'list the workers, and what each is doing', 'workers');
}

function defineProject(program: Command): void {
  define(program, 'init', 'propose setup, check and allow for this project, and save them', 'init').option(
    '-y, --yes',
    'save without asking',
  );
  define(program, 'skills', 'list the skills', 'skills');
  const tasks = define(program, 'tasks', 'list or change the backlog', 'tasks');
  define(tasks, 'next', 'show the task that would be taken', 'tasks next');
  define(tasks, 'add', 'add a task', 'tasks add')
    .argument('<title...>', 'what is to be done')
    .addOption(choice('--priority <priority>', 'P0 is taken first; P2 unless given', PRIORITIES))
    .option('--depends <ids>', 'tasks to finish first; repeat it, or use commas', (ids, earlier: string[] = []) => [
      ...earlier,
      ...ids.split(/[\s,]+/).filter(Boolean),
    ]);
  define(tasks, 'move', "change a task's status", 'tasks move')
    .argument('<id>', "the task's id")
    .addArgument(anyCase(new Argument('<status>', 'its new status').choices(TASK_STATUSES), TASK_STATUSES));
  const plan = program.command('plan').description('check a plan file: "plan check FILE"');
  define(plan, 'check', "report a plan's problems; no agent starts", 'plan check').argument('<file>', 'the plan');
  const mcp = program
    .command('mcp')
    .description('let another agent use Muster, as an MCP server on stdin and stdout')
    .argument('[folder]', "the project's folder (default: this one)")
    .action(async (): Promise<void> => (await import('./cli-mcp')).performServing(mcp));
  define(program, 'doctor', 'check git, the agents and the billing route', 'doctor');
  define(program, 'demo', 'run a squad and a pipeline on a sample project, with a scripted agent', 'demo').option(
    '--live',
    'use your own agent, at its usual cost',
  );
}
