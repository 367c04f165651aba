import * as vscode from 'vscode';

/** The manifest's `when` clauses read these keys, each under `muster.`. A key is unset until it is known. */
interface ContextKeys {
  repository: 'found' | 'missing';
  agent: 'found' | 'missing';
  runs: 'some' | 'none';
  tasks: 'some' | 'none';
  live: boolean;
  /** The environment names a queue for workers. */
  queue: boolean;
  /** These words say what some run is ready for. */
  can: string;
  /** The active editor may hold a plan that can be run, or one that waits for approval. */
  plan: 'runnable' | 'waiting';
}

const values: Partial<ContextKeys> = {};

export function setContext<Key extends keyof ContextKeys>(key: Key, value: ContextKeys[Key] | undefined): void {
  if (values[key] === value) return;
  values[key] = value;
  void vscode.commands.executeCommand('setContext', `muster.${key}`, value);
}
