import { once } from 'node:events';
import spawn from 'cross-spawn';
import { takeOver, type Visit } from '../../core/control/takeover';
import { readRun } from '../../core/journal/runs';
import { InputError, messageOf } from '../../core/problem';
import { requireProject } from '../../core/project';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { logEnd } from '../follow';
import { hostOf } from '../host';
import { errorText, type Terminal } from '../terminal';
import { concludeEdits } from './open';

interface TakeoverFlags {
  shell?: boolean;
  detach?: boolean;
  /** The editor gives this, since its terminal closes with the command, and an error would go unread. */
  hold?: boolean;
}

export async function takeover(terminal: Terminal, args: [string, string], flags: TakeoverFlags): Promise<number> {
  if (!flags.hold) return takeOverAndFollow(terminal, args, flags);
  const code = await takeOverAndFollow(terminal, args, flags).catch((error) => {
    terminal.notify(errorText(error));
    return EXIT.failed;
  });
  if (code === EXIT.done) return code;
  terminal.notify('Press Enter to close this terminal.');
  await once(process.stdin, 'data');
  process.stdin.pause();
  return EXIT.done;
}

async function takeOverAndFollow(
  terminal: Terminal,
  [name, subject]: [string, string],
  { shell, detach }: TakeoverFlags,
): Promise<number> {
  const project = requireProject(process.cwd());
  const { id } = readRun(project, name);
  if (!terminal.hasPerson)
    throw new InputError(
      `Taking over needs a terminal. Without one, use "muster tell", or edit in "muster open ${id}".`,
    );
  let offset = 0;
  let trouble: string | undefined;
  const enter = async (visit: Visit): Promise<void> => {
    trouble = await work(terminal, visit);
    offset = logEnd(project, id);
  };
  const taken = await takeOver(project, id, subject, { shell, enter }, { ...hostOf(terminal), detached: detach });
  if (trouble && !taken.changed)
    terminal.notify(`${trouble} To work there in a shell: muster takeover ${id} ${oneLine(subject)} --shell`);
  if (taken.goesOn === undefined) {
    terminal.result(taken, () => ['Nothing was changed, so there is nothing to test.']);
    return trouble ? EXIT.failed : EXIT.done;
  }
  terminal.notify(taken.changed ? 'Muster goes on with what you left.' : 'Nothing was changed, so the agent goes on.');
  terminal.catchInterrupt();
  return concludeEdits(terminal, project, taken.goesOn, { detach, offset: taken.goesOn === id ? offset : undefined });
}

/** Gives the terminal to the person's program. Says what went wrong, if a conversation did not end well. */
async function work(terminal: Terminal, { name, dir, env, command, args = [] }: Visit): Promise<string | undefined> {
  const how = command ? '/exit' : 'exit';
  terminal.notify(`You have taken over ${oneLine(name)}, in ${dir}\nType ${how} to have Muster test what is there.`);
  const program = command ?? env.SHELL ?? env.ComSpec ?? '/bin/sh';
  const child = spawn(program, args, { cwd: dir, env, stdio: [0, terminal.json ? 2 : 1, 2] });
  // Ctrl-C is the program's own. If the terminal closes, this process stays to hand the work back.
  const handlers = { SIGINT: () => {}, SIGHUP: () => child.kill('SIGHUP'), SIGTERM: () => child.kill('SIGHUP') };
  for (const [signal, handler] of Object.entries(handlers)) process.on(signal, handler);
  try {
    const [code] = await once(child, 'exit');
    return command && code ? `The agent ended with code ${code}.` : undefined;
  } catch (error) {
    return `${program} could not be started: ${messageOf(error)}.`;
  } finally {
    process.off('SIGINT', handlers.SIGINT).off('SIGTERM', handlers.SIGTERM);
  }
}
