import { openRun } from '../../core/control/open';
import { takeEdits } from '../../core/control/take-edits';
import { readRun } from '../../core/journal/runs';
import { InputError } from '../../core/problem';
import { type Project, requireProject } from '../../core/project';
import { oneLine, plain } from '../../core/wording';
import { conclude } from '../conclusion';
import { EXIT } from '../exit-codes';
import { logEnd } from '../follow';
import { hostOf } from '../host';
import type { Terminal } from '../terminal';

interface OpenFlags {
  task?: string;
  take?: boolean;
  message?: string;
  detach?: boolean;
}

/** Only the path goes to stdout, so that `cd "$(muster open)"` works. */
export async function open(terminal: Terminal, [name]: [string?], flags: OpenFlags): Promise<number> {
  const { task, take, message, detach } = flags;
  if (!take && (message !== undefined || detach)) throw new InputError('--message and --detach go with --take.');
  const project = requireProject(process.cwd());
  const { id } = readRun(project, name);
  if (take) return takeIn(terminal, project, id, flags);

  const opened = await openRun(project, id, task, hostOf(terminal));
  const command = `muster open ${id}${task === undefined ? '' : ` --task ${oneLine(task)}`} --take`;
  if (opened.setupError) terminal.notify(opened.setupError);
  if (opened.behind) terminal.notify('The run has moved on. This worktree is left as it was, since it has your edits.');
  terminal.notify(`To take ${opened.edited ? 'the edits there' : 'any edits'} into the run: ${command}`);
  terminal.result(opened, () => [plain(opened.path)]);
  return opened.setupError ? EXIT.failed : EXIT.done;
}

async function takeIn(terminal: Terminal, project: Project, id: string, flags: OpenFlags): Promise<number> {
  const { detach } = flags;
  const offset = logEnd(project, id);
  const goesOn = await takeEdits(project, id, flags, { ...hostOf(terminal), detached: detach });
  terminal.catchInterrupt();
  return concludeEdits(terminal, project, goesOn, { detach, offset: goesOn === id ? offset : undefined });
}

/** The run's summary is about its own work, so what became of the person's edits comes after it. */
export const concludeEdits: typeof conclude = async (terminal, project, id, options) => {
  const waiting = readRun(project, id).jobs.findLastIndex(({ job, outcome }) => job.kind === 'edits' && !outcome);
  const code = await conclude(terminal, project, id, options);
  const outcome = readRun(project, id).jobs[waiting]?.outcome;
  if (outcome?.ok) terminal.say((paint) => ['', paint('green', `${outcome.message}.`)]);
  return code;
};
