import type { Choice } from '../journal/events';
import type { Remedy } from '../problem';

/** What the CLI or the editor gives the core when it asks for something to be started. */
export interface Host {
  /** The folder that Muster is installed in, with `dist` and `skills`. */
  installation: string;
  /** The environment that the run inherits. */
  env: NodeJS.ProcessEnv;
  /** Unset where there is no one to ask. */
  person?: Person;
  /** The run is left to itself, so a person who is not here now may answer later. */
  detached?: boolean;
  /** Says something that is worth knowing and needs no answer. */
  notify(message: string, remedy?: Remedy): void;
}

export interface Person {
  /** The id of the choice, or nothing where the person backs out. `detail` is plain text. */
  choose(question: { text: string; detail?: string; choices: Choice[] }): Promise<string | undefined>;
}

/** The person backed out, and nothing was started or changed. */
export class Cancelled extends Error {
  constructor() {
    super('Cancelled. Nothing was changed.');
  }
}
