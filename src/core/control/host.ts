import type { Choice } from '../journal/events';
import type { Remedy } from '../problem';

/** The CLI and the editor each give the core a host when they ask it to start something. */
export interface Host {
  /** Muster's `dist` and `skills` are in this folder. */
  installation: string;
  /** The run inherits this environment. */
  env: NodeJS.ProcessEnv;
  /** The person works in this folder, which in a monorepo may lie below the repository's root. */
  cwd?: string;
  /** This is unset if there is no one to ask. */
  person?: Person;
  /** The run is left to itself, so a person who is not here now may answer later. */
  detached?: boolean;
  /** A run that only reads leaves the task that it is given as it is, for the person to mark done. */
  keepsReadTasks?: boolean;
  notify(message: string, remedy?: Remedy): void;
}

export interface Person {
  /** Returns the id of the choice, or undefined if the person backs out. `detail` is plain text. */
  choose(question: { text: string; detail?: string; choices: Choice[] }): Promise<string | undefined>;
}

/** The person backed out, and nothing was started or changed. */
export class Cancelled extends Error {
  constructor() {
    super('Cancelled. Nothing was changed.');
  }
}

/** Throws `Cancelled` if the person backs out. */
export async function choose(person: Person, question: Parameters<Person['choose']>[0]): Promise<string> {
  const choice = await person.choose(question);
  if (choice === undefined) throw new Cancelled();
  return choice;
}
