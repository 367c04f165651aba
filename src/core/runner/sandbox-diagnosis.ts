import { guessMend } from '../sandbox/mend';
import { mendText, type SandboxMend, withMend } from '../settings/settings';

/** One host or folder that is opened may only show the next that is missing. */
const MOST_GUESSES = 4;

export interface Diagnosis {
  command: string;
  /** The command printed this when it was red in the sandbox. */
  output: string;
  home: string;
  /** The code is the person's own, so it may be tried unconfined. */
  trusted: boolean;
  /** Runs the command again, with the sandbox widened by `mend`. */
  attempt(mend: SandboxMend): Promise<{ green: boolean; output: string }>;
}

/** Finds the narrowest setting that makes a red command pass. Returns undefined if the sandbox is not the cause. */
export async function findMend({
  command,
  output,
  home,
  trusted,
  attempt,
}: Diagnosis): Promise<SandboxMend | undefined> {
  let mend: SandboxMend = {};
  for (let guesses = 0, said = output; guesses < MOST_GUESSES; guesses++) {
    const wider = withMend(mend, guessMend(said, home));
    if (mendText(wider) === mendText(mend)) break;
    mend = wider;
    const result = await attempt(mend);
    if (result.green) return mend;
    said = result.output;
  }
  const outside = { outside: [command] };
  return trusted && (await attempt(outside)).green ? outside : undefined;
}
