import { dirname } from 'node:path';
import type { Host, Person } from '../core/control/host';
import { findProject } from '../core/project';
import { ask } from './prompt';
import type { Terminal } from './terminal';

export const INSTALLATION = dirname(__dirname);

const CANCEL = { id: 'cancel', label: 'Cancel' };

export function hostOf(terminal: Terminal): Host {
  const person: Person = {
    async choose(question) {
      const answer = await ask(terminal, { ...question, choices: [...question.choices, CANCEL] });
      return answer?.choice === CANCEL.id ? undefined : answer?.choice;
    },
  };
  return {
    installation: INSTALLATION,
    env: process.env,
    cwd: process.cwd(),
    person: terminal.hasPerson ? person : undefined,
    notify: (message, remedy) => terminal.notify(message, remedy),
  };
}

/** Commands that only read or write Muster's own files work outside a repository too. */
export function projectRoot(): string {
  return findProject(process.cwd())?.root ?? process.cwd();
}
