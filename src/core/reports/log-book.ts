import { appendFileSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Activity } from '../agents/driver';
import type { Ending, RunEvent } from '../journal/events';
import { isAside } from '../journal/jobs';
import { logFile, type RunPaths, runPaths, teammateId } from '../journal/paths';
import type { LiveActivity } from '../journal/runs';
import type { Call, RunState } from '../journal/state';
import { encodeLine } from '../journal/transcript';
import type { Project } from '../project';
import { redact } from '../secrets';
import { oneLine } from '../wording';
import { entryOf } from './ledger';
import { activityEntry, type Entry, footerOf, headerOf, linesOf, resultEntry } from './log-lines';
import { makeOwnFolder } from './own-folder';

const FLUSH_MS = 50;
const FLUSH_CHARS = 64_000;
/** The log shows this many lines of a red command's output. */
const RED_LINES = 12;
const MUSTER = { name: 'Muster', log: null };

type Speaker = Pick<Call, 'name' | 'log'>;

/** Writes the transcript, each agent's log, and what each is doing now. Failing to write never fails the run. */
export class LogBook {
  private readonly paths: RunPaths;
  /** A landing or a revert says its own outcome, which the run's header and footer would only contradict. */
  private readonly isAside: boolean;
  /** This holds each agent's last text, so that a result which repeats it is not shown again. */
  private readonly lastText = new Map<string, string>();
  private transcript = '';
  /** This holds the text that is not yet written, for each log that this runner has used. */
  private readonly unwritten = new Map<string, string>();
  private readonly doing: LiveActivity = {};
  private shownActivity = '';
  private commands = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly project: Project,
    private readonly state: RunState,
    private readonly secrets: string[],
    private readonly scheduler?: LogBook,
  ) {
    this.paths = runPaths(project, state.id);
    const last = state.jobs.at(-1);
    this.isAside = last !== undefined && !last.outcome && isAside(last.job);
    if (!this.isAside) this.add(null, [headerOf(state)]);
  }

  activity(call: Speaker, activity: Activity): void {
    const speakerFor = (name: string): Speaker => ({ name: `Teammate:${name}`, log: teammateId(name) });
    const teammate = activity.kind === 'teammate-ended' ? activity.name : activity.teammate;
    const speaker = teammate ? speakerFor(teammate) : call;
    const entry = activityEntry(activity);
    this.say(speaker, entry);
    if (activity.kind === 'text') this.lastText.set(speaker.log, activity.text.trim());
    if (activity.kind === 'spawn' && activity.name) {
      this.say(speakerFor(activity.name), { tag: 'Start', detail: activity.type, body: activity.prompt });
    }
    const doing = activity.kind === 'text' ? entry.detail : `${entry.tag} ${entry.detail}`;
    this.doing[speaker.log] = { doing: activity.kind === 'start' ? 'Starting' : doing.slice(0, 400), at: Date.now() };
  }

  told(call: Speaker, text: string, delivered: boolean): void {
    this.say(call, { tag: 'Message', detail: delivered ? 'from you' : 'not delivered: it had finished', body: text });
  }

  result(call: Call, text: string): void {
    delete this.doing[call.log];
    this.say(call, resultEntry(call, this.lastText.get(call.log) === text.trim() ? '' : text));
    this.lastText.delete(call.log);
  }

  /** Shows that Muster is running one of the project's commands, for as long as it takes. */
  async whileRunning<T>(command: string, running: Promise<T>): Promise<T> {
    const key = `command ${this.commands++}`;
    this.doing[key] = { doing: `Running ${command.slice(0, 400)}`, at: Date.now(), command: true };
    this.add(null, []);
    try {
      return await running;
    } finally {
      delete this.doing[key];
      this.add(null, []);
    }
  }

  /** Logs something that Muster itself did. */
  note(tag: string, detail: string): void {
    this.say(MUSTER, { tag, detail });
  }

  event(event: RunEvent): void {
    if (event.type === 'question.asked') this.note('Question', `${event.question.id}: ${event.question.text}`);
    if (event.type === 'run.held' && event.hold) this.note('Waiting', this.state.reason ?? '');
    if (event.type !== 'facts.recorded') return;
    for (const fact of event.facts) {
      const entry = entryOf(this.state, fact);
      const red = fact.kind === 'work.checked' && !fact.result.green ? fact.result.output : '';
      const body = red.trimEnd().split('\n').slice(-RED_LINES).join('\n');
      if (entry) this.say(MUSTER, { tag: entry.subject || 'Run', detail: entry.text, body });
    }
  }

  close(ending: Ending): void {
    const footer = footerOf(this.state, ending);
    if (!this.isAside) this.add(null, [footer]);
    for (const [log, text] of this.unwritten) this.unwritten.set(log, `${text}${footer}\n`);
    this.flush();
    rmSync(this.paths.activity, { force: true });
  }

  private say({ name, log }: { name: string; log: string | null }, { tag, detail, body }: Entry): void {
    const clean = (text: string): string => redact(text, this.secrets);
    this.add(log, linesOf(name, { tag, detail: clean(detail), body: body && clean(body) }));
  }

  private add(log: string | null, lines: string[]): void {
    for (const text of lines) this.transcript += encodeLine({ log, text });
    if (log !== null) this.unwritten.set(log, `${this.unwritten.get(log) ?? ''}${lines.join('\n')}\n`);
    this.scheduler?.add(null, lines);
    if (this.transcript.length > FLUSH_CHARS) this.writeLines();
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.writeLines();
    const shown = Object.entries(this.doing).map(([log, entry]) => [
      log,
      { ...entry, doing: oneLine(redact(entry.doing, this.secrets)) },
    ]);
    const text = JSON.stringify(Object.fromEntries(shown));
    if (text === this.shownActivity) return;
    quietly(() => {
      writeFileSync(`${this.paths.activity}.draft`, text);
      renameSync(`${this.paths.activity}.draft`, this.paths.activity);
      this.shownActivity = text;
    });
  }

  private writeLines(): void {
    if (this.transcript) quietly(() => appendFileSync(this.paths.transcript, this.transcript));
    this.transcript = '';
    for (const [log, text] of this.unwritten) {
      if (text) quietly(() => appendToLog(this.project, this.state, log, text));
      this.unwritten.set(log, '');
    }
  }
}

export function appendToLog(project: Project, run: RunState, log: string, text: string): void {
  const file = logFile(project, run, log);
  if (existsSync(file)) {
    appendFileSync(file, text);
    return;
  }
  makeOwnFolder(project.root, dirname(file));
  writeFileSync(file, `${headerOf(run)}\n${text}`, { flag: 'wx' });
}

function quietly(write: () => void): void {
  try {
    write();
  } catch {
    // The journal's own write will say so if the disk is full.
  }
}
