import * as vscode from 'vscode';

/** What the manifest's `when` clauses can ask about, each under `muster.`. All are unset until they are known. */
interface ContextKeys {
  repository: 'found' | 'missing';
  agent: 'found' | 'missing';
  runs: 'some' | 'none';
  tasks: 'some' | 'none';
  live: boolean;
  /** What the active editor holds: a plan that can be run, or one that waits for approval. */
  plan: 'runnable' | 'waiting';
}

const values: Partial<ContextKeys> = {};

export function setContext<Key extends keyof ContextKeys>(key: Key, value: ContextKeys[Key] | undefined): void {
  if (values[key] === value) return;
  values[key] = value;
  void vscode.commands.executeCommand('setContext', `muster.${key}`, value);
}
