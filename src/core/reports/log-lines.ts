import type { Activity } from '../agents/driver';
import { declinedRun } from '../journal/declined';
import type { Ending } from '../journal/events';
import type { Call, RunState } from '../journal/state';
import { count, dollars, duration, oneLine, plain } from '../wording';
import { headline } from './run-view';
import { spendOf, tokenCount } from './spend';

/** A log shows an entry as `[HH:MM:SS][Agent][tag] detail`, with `body` indented under it. */
export interface Entry {
  tag: string;
  detail: string;
  body?: string;
}

/** A log cuts a text at these limits, and says so. The raw stream has all of it. */
const MAX_LINES = 500;
const MAX_LINE_CHARS = 4000;
const RESULT_LINES = 10;

export function activityEntry(activity: Activity): Entry {
  switch (activity.kind) {
    case 'start':
      return { tag: 'Start', detail: `${activity.model} in ${activity.cwd}` };
    case 'text':
      return { tag: 'Text', detail: activity.text };
    case 'tool':
      return { tag: activity.tool, detail: oneLine(activity.detail, 300) };
    case 'denial':
      return { tag: 'Denied', detail: `${activity.tool}: ${oneLine(activity.reason, 500)}` };
    case 'hook':
      return { tag: 'Hook', detail: oneLine(`${activity.name}: ${activity.result}`, 300) };
    case 'retry':
      return {
        tag: 'Retry',
        detail: `attempt ${activity.attempt} in ${duration(activity.waitMs)}: ${oneLine(activity.cause)}`,
      };
    case 'spawn':
      return { tag: 'Agent', detail: oneLine(`${activity.name} (${activity.type})`) };
    case 'teammate-ended':
      return { tag: 'Result', detail: activity.ok ? 'done' : 'failed', body: firstLines(activity.summary) };
    case 'message':
      return { tag: 'SendMessage', detail: `to ${oneLine(activity.to)}`, body: activity.text };
    case 'notice':
      return { tag: 'Notice', detail: activity.text };
  }
}

export function resultEntry(
  { status, failure, startedAt, endedAt = startedAt, costUsd, tokens, turns = 0 }: Call,
  text: string,
): Entry {
  const cost = costUsd === undefined ? 'cost not reported' : dollars(costUsd);
  const figures = [duration(endedAt - startedAt), cost, tokens && tokenCount(tokens), count(turns, 'turn')];
  return {
    tag: 'Result',
    detail: [status, ...figures].filter(Boolean).join(', '),
    body: firstLines(failure?.message ?? text),
  };
}

/** Lays out a structured reply with a line for each named text and for each entry of a list. */
export function replyText(reply: unknown): string {
  const wordsOf = (value: unknown): string =>
    typeof value === 'object' && value !== null ? Object.values(value).map(wordsOf).join(' · ') : String(value);
  const linesFor = ([name, value]: [string, unknown]): string[] =>
    Array.isArray(value)
      ? value.map((item) => `${name}: ${oneLine(wordsOf(item), 200)}`)
      : [`${name}: ${wordsOf(value)}`];
  return Object.entries(Object(reply)).flatMap(linesFor).join('\n');
}

function firstLines(text: string): string {
  return text.trim().split('\n', RESULT_LINES).join('\n');
}

/** No line holds a control character, and only Muster's own begin with a time. */
export function linesOf(agent: string, { tag, detail, body }: Entry, at = Date.now()): string[] {
  const prefix = `[${clock(at)}][${oneLine(agent, 60)}][${oneLine(tag, 60)}] `;
  const lines = split(detail).filter((line, index) => index === 0 || line.trim() !== '');
  return [...lines.map((line) => prefix + line), ...(body ? split(body).map((line) => `    ${line}`) : [])];
}

function split(text: string): string[] {
  const lines = text.trim().split('\n', MAX_LINES + 1);
  if (lines.length > MAX_LINES) lines[MAX_LINES] = '… (more in the raw stream)';
  return lines.map((line) => plain(line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS)}… (cut)` : line));
}

let shown = { second: 0, text: '' };

function clock(at: number): string {
  const second = Math.floor(at / 1000);
  if (second !== shown.second) shown = { second, text: new Date(at).toTimeString().slice(0, 8) };
  return shown.text;
}

export function headerOf({ id, spec: { skill }, startedAt }: RunState): string {
  return plain(
    `=== Muster ${skill.formation}/${skill.name}, run ${id}, ${new Date(startedAt).toString().slice(4, 24)} ===`,
  );
}

/** The editor shows this line too, so it has no advice. Each surface gives its own with the run's status. */
export function footerOf(run: RunState, { status, reason, cause }: Ending): string {
  const ended = { ...run, status, reason, cause };
  const text = headline(ended, () => undefined);
  return `=== ${declinedRun(ended) ?? status}, ${spendOf(run)}: ${oneLine(text ?? '', 300)} ===`;
}
