import * as vscode from 'vscode';
import { reportingErrors, requireTrust } from './host';

type Handler = (...args: never[]) => unknown;

/** Registers each handler under `muster.`, and tells the person of its errors. */
export function registerCommands(context: vscode.ExtensionContext, handlers: Record<string, Handler>): void {
  for (const [name, handler] of Object.entries(handlers)) {
    const run = (...args: never[]): Promise<void> => reportingErrors(() => handler(...args));
    context.subscriptions.push(vscode.commands.registerCommand(`muster.${name}`, run));
  }
}

/** Wrap each command that starts a program or changes a file. A `when` clause does not stop a keybinding or a link. */
export function trusted(handlers: Record<string, Handler>): Record<string, Handler> {
  return Object.fromEntries(
    Object.entries(handlers).map(([name, handler]) => [name, (...args: never[]) => requireTrust() && handler(...args)]),
  );
}

/** Shows a progress bar in the Runs view while `action` runs. */
export function withProgress<T>(action: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: { viewId: 'muster.runs' } }, action);
}
