import * as vscode from 'vscode';

let channel: vscode.LogOutputChannel | undefined;

/** The extension's own diagnostics. What agents say goes to the runs' channels. */
export function log(): vscode.LogOutputChannel {
  channel ??= vscode.window.createOutputChannel('Muster', { log: true });
  return channel;
}

export function closeLog(): void {
  channel?.dispose();
  channel = undefined;
}
