import * as vscode from 'vscode';
import { dropFinding } from '../../core/control/continue';
import { requestChanges } from '../../core/control/follow-up';
import { Cancelled } from '../../core/control/host';
import type { Finding, RunState } from '../../core/journal/state';
import { InputError } from '../../core/problem';
import { count, oneLine } from '../../core/wording';
import { editorHost } from '../host';
import { inert } from '../inert-text';
import { keyOf, type RunRef } from '../run-store';
import { allDrafts, changeDrafts, commentOf, readDrafts } from './drafts';
import { findingName } from './finding-words';

/** These runs' comments are being sent. A second click must not pay for the same fix again. */
const sending = new Set<string>();

/** The comments stay unsent unless the run has taken them. */
export async function sendComments(context: vscode.ExtensionContext, ref: RunRef, run: RunState): Promise<void> {
  if (sending.has(keyOf(ref))) return;
  const drafts = readDrafts(ref);
  if (drafts.length === 0) {
    throw new InputError(
      'There is no comment to send. In the diff, choose + beside a line and say what should change.',
    );
  }
  const comments = drafts.map((draft) => commentOf(run, draft));
  const progress = { location: vscode.ProgressLocation.Window, title: `Sending ${count(drafts.length, 'comment')}` };
  sending.add(keyOf(ref));
  try {
    await vscode.window.withProgress(progress, () =>
      requestChanges(ref.project, ref.id, comments, editorHost(context, ref.project)),
    );
    changeDrafts(ref, (now) => now.filter(({ id }) => !drafts.some((sent) => sent.id === id)));
  } finally {
    sending.delete(keyOf(ref));
  }
}

/** Throws `Cancelled` unless the run has no unsent comment, or the person wants to land it all the same. */
export async function settleUnsent(ref: RunRef): Promise<void> {
  const drafts = allDrafts(ref);
  if (drafts.length === 0) return;
  const [send, land] = ['Request Changes', 'Land Anyway'];
  const detail = drafts.slice(0, 5).map(({ file, text }) => oneLine(file ? `${file}: ${text}` : text, 120));
  const choice = await vscode.window.showWarningMessage(
    `You have ${count(drafts.length, 'comment')} on this run that no agent has seen.`,
    { modal: true, detail: detail.join('\n') },
    ...(readDrafts(ref).length > 0 ? [send, land] : [land]),
  );
  if (choice === send) await vscode.commands.executeCommand('muster.requestChanges', ref);
  if (choice !== land) throw new Cancelled();
}

export async function dismiss(context: vscode.ExtensionContext, ref: RunRef, finding: Finding): Promise<void> {
  const why = await vscode.window.showInputBox({
    title: `Dismiss ${findingName(finding)}`,
    prompt: inert(oneLine(finding.problem)),
    placeHolder: 'Why it can stay as it is. This is recorded as your ruling.',
    ignoreFocusOut: true,
  });
  if (why === undefined) return;
  await dropFinding(ref.project, ref.id, { ...finding, why: why.trim() }, editorHost(context, ref.project));
}
