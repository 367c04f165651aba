import * as vscode from 'vscode';

let channel: vscode.LogOutputChannel | undefined;

/** This channel is for the extension's own diagnostics. What agents say goes to the runs' channels. */
export function log(): vscode.LogOutputChannel {
  channel ??= vscode.window.createOutputChannel('Muster', { log: true });
  return channel;
}
