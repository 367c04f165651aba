import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { resolveAssignment } from '../core/backlog/lookup';
import { placesOf } from '../core/backlog/places';
import { InputError } from '../core/problem';
import { loadSettings } from '../core/settings/reader';
import { formationOf } from '../core/skills/catalog';
import { oneLine } from '../core/wording';
import { INSTALLATION, projectRoot } from './host';
import type { Terminal } from './terminal';

const MAX_STDIN_BYTES = 2 ** 20;

/** Returns what `muster run` is to do, from its argument, from `--task` or from stdin. */
export async function taskOf(terminal: Terminal, goal?: string, task?: string): Promise<string | undefined> {
  if (goal !== undefined && goal !== '-') refuseName(goal);
  if (goal !== undefined && task !== undefined)
    throw new InputError('Say what to do either as an argument or with --task, not both.');
  const given = goal ?? task;
  return given === '-' ? readStdin(terminal) : given;
}

/** A run costs money, and one word is more likely a skill or a command, perhaps mistyped, than a goal. */
function refuseName(goal: string): void {
  const [root, word] = [projectRoot(), goal.trim()];
  if (formationOf(root, join(INSTALLATION, 'skills'), word))
    throw new InputError(
      `"${oneLine(word)}" is a skill. Run it with: muster run --skill ${oneLine(word)} "WHAT TO DO"`,
    );
  if (!/^[\w./-]+$/.test(word)) return;
  if (resolveAssignment(root, word, placesOf(root, loadSettings(root).value.backlog)).assignment.backlogId) return;
  throw new InputError(
    `"${oneLine(word)}" is no skill and no task of the backlog, so nothing was started. "muster skills" and "muster tasks" list those. If that one word is what to do, pass it with --task.`,
  );
}

async function readStdin(terminal: Terminal): Promise<string> {
  if (process.stdin.isTTY) terminal.notify('Type what to do, and end it with Ctrl-D on a new line.');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_STDIN_BYTES)
      throw new InputError(
        'The task on stdin is over 1 MB. Say what to do in a few words, and pass the rest with --attach.',
      );
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const text = bytes.toString().replace(/\r\n?/g, '\n');
  if (!isUtf8(bytes) || text.includes('\0'))
    throw new InputError('The task on stdin is not UTF-8 text. To give a file, use --attach.');
  if (text.trim() === '') throw new InputError('The task on stdin is empty.');
  return text.trim();
}
