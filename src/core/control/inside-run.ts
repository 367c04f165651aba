import { InputError } from '../problem';
import { MARK_VARIABLE } from '../processes/process-row';
import { listProcesses } from '../processes/process-table';
import type { Project } from '../project';
import { markOf } from '../runner/context';

/** A run that starts runs would spend past its own limits, and no person would have asked for them. */
export class InsideRun extends InputError {
  constructor(run: string) {
    super(
      `You are working inside Muster's run ${run}, and an agent inside a run cannot start or change runs or tasks. ` +
        'Do the work yourself, or say in your report what else is needed.',
    );
  }
}

/** This also keeps an agent's words from being taken for a person's. */
export function refuseInsideRun({ env }: { env: NodeJS.ProcessEnv }): void {
  if (env.MUSTER_RUN) throw new InsideRun(env.MUSTER_RUN);
}

/** Returns the run that this process works for. Some agents give their servers a bare environment, so parents count. */
export async function enclosingRun(project: Project | undefined, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (env.MUSTER_RUN || !project) return env.MUSTER_RUN || undefined;
  const rows = new Map((await listProcesses()).map((row) => [row.pid, row]));
  const ending = markOf(project, '');
  for (let row = rows.get(process.pid); row && rows.delete(row.pid); row = rows.get(row.parent)) {
    const [mark] = row.variable(MARK_VARIABLE)?.split('/') ?? [];
    if (mark?.endsWith(ending)) return mark.slice(0, -ending.length);
  }
  return undefined;
}
