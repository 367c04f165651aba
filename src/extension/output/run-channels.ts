import * as vscode from 'vscode';
import { runPaths } from '../../core/journal/paths';
import { isLive, type RunState } from '../../core/journal/state';
import { messageOf } from '../../core/problem';
import { count } from '../../core/wording';
import { inert } from '../inert-text';
import { keyOf, type RunRef, type RunStore } from '../run-store';
import { TranscriptFeed } from './transcript-feed';

const LIVE_MS = 40;
const IDLE_MS = 1000;
const NUDGES_MS = [500, 2000, 8000];
/** A channel starts with this many lines at most, and is emptied when it has had five times as many. */
const HISTORY_LINES = 10_000;
/** Under heavy output a tick draws only this many lines, or the editor would lag. One long reply fits in a burst. */
const FLOOD_LINES = 4;
const BURST_LINES = 1000;

/** Makes an output channel for a run, or for one of its agents, when it is first shown. */
export class RunChannels implements vscode.Disposable {
  private readonly channels = new Map<string, Channel>();

  constructor(private readonly store: RunStore) {}

  /** With no `log`, the channel interleaves all of the run's agents. */
  show(ref: RunRef, run: RunState, log: string | undefined): void {
    const key = `${keyOf(ref)}/${log ?? '*'}`;
    const channel =
      this.channels.get(key) ??
      new Channel(
        nameOf(run, log),
        new TranscriptFeed(runPaths(ref.project, ref.id).transcript, log),
        () => this.store.get(ref),
        () => this.channels.delete(key),
      );
    this.channels.set(key, channel);
    channel.show();
  }

  dispose(): void {
    for (const channel of this.channels.values()) channel.dispose();
  }
}

class Channel {
  private readonly output: vscode.OutputChannel;
  private timer: NodeJS.Timeout;
  private nudges: NodeJS.Timeout[] = [];
  private lines = 0;
  /** This many lines may be drawn now. The allowance grows by `FLOOD_LINES` each tick. */
  private allowance = HISTORY_LINES;

  constructor(
    name: string,
    private readonly feed: TranscriptFeed,
    private readonly run: () => RunState | undefined,
    private readonly closed: () => void,
  ) {
    this.output = vscode.window.createOutputChannel(name, 'muster-log');
    this.timer = setTimeout(() => this.tick());
  }

  show(): void {
    this.output.show(true);
    // The Output view can miss text that is written while it opens, until something more is appended.
    for (const nudge of this.nudges) clearTimeout(nudge);
    this.nudges = NUDGES_MS.map((ms) => setTimeout(() => this.output.append(''), ms));
  }

  dispose(): void {
    for (const timer of [this.timer, ...this.nudges]) clearTimeout(timer);
    this.output.dispose();
    this.closed();
  }

  private tick(): void {
    const run = this.run();
    if (!run) {
      this.dispose();
      return;
    }
    try {
      const caughtUp = this.draw();
      this.timer = setTimeout(() => this.tick(), !caughtUp ? 0 : isLive(run) ? LIVE_MS : IDLE_MS);
    } catch (error) {
      this.output.appendLine(`The run's transcript cannot be read: ${messageOf(error)}`);
    }
  }

  private draw(): boolean {
    const batch = this.feed.next(this.allowance);
    if (!batch) return false;
    this.allowance = Math.min(BURST_LINES, this.allowance - batch.lines.length + FLOOD_LINES);
    if (batch.lines.length === 0) return true;
    const full = this.lines > 5 * HISTORY_LINES;
    const missing = full ? 'Earlier lines' : batch.skipped > 0 && count(batch.skipped, 'line');
    const gap = missing ? `… ${missing} left out here. The files in .formation/logs have them all.\n` : '';
    const text = `${gap}${batch.lines.join('\n')}\n`;
    if (full) this.output.replace(text);
    else this.output.append(text);
    this.lines = (full ? 0 : this.lines) + batch.lines.length;
    return true;
  }
}

/** Channels of one name share a file, so the name holds the log and the end of the run's id. */
function nameOf(run: RunState, log: string | undefined): string {
  const agent = log === undefined ? '' : `${log || 'agent'} in `;
  return inert(`Muster: ${agent}${run.spec.skill.name} (${run.id.slice(-11)})`);
}
