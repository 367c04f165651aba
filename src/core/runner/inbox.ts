import { randomBytes } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, textOf } from '../files';
import type { Answer, Fact, Job } from '../journal/events';
import type { Journal } from '../journal/journal';
import type { Call } from '../journal/state';

/** A command is only for a live runner. If that runner dies, the next one does not need it. */
export type Command =
  { type: 'stop' } | { type: 'stop-agent'; subject: string } | { type: 'tell'; subject: string; text: string };

/** An entry goes into the journal, so whoever owns the run can take it. */
export type Entry = { type: 'answer'; question: string; answer: Answer } | { type: 'record'; facts: Fact[]; job?: Job };

export type Request = Command | Entry;

const POLL_MS = 50;

function isEntry(request: Request): request is Entry {
  return request.type === 'answer' || request.type === 'record';
}

/** A person may name an agent by its subject, its role, its log or its name. */
export function isCalled(call: Pick<Call, 'subject' | 'role' | 'log' | 'name'>, word: string): boolean {
  return [call.subject, call.role, call.log, call.name].some((name) => name.toLowerCase() === word.toLowerCase());
}

/** Returns the request's file, which is gone once the request has been taken. */
export function post(inbox: string, request: Request): string {
  mkdirSync(inbox, { recursive: true });
  const draft = join(inbox, `${Date.now()}-${randomBytes(4).toString('hex')}`);
  writeFileSync(draft, JSON.stringify(request));
  renameSync(draft, `${draft}.json`);
  return `${draft}.json`;
}

/** Takes each request in turn. Only the run's owner may call this. Without `obey`, commands are dropped. */
export function drain(inbox: string, journal: Journal, obey?: (command: Command) => void): void {
  for (const name of namesIn(inbox).sort()) {
    const text = name.endsWith('.json') ? textOf(join(inbox, name)) : undefined;
    if (text === undefined) continue;
    // A power cut can leave the file empty. Its sender was never told that it had been taken.
    const request: Request | undefined = text ? JSON.parse(text) : undefined;
    if (request && isEntry(request)) enter(journal, `inbox/${name}`, request);
    else if (request) obey?.(request);
    rmSync(join(inbox, name), { force: true });
  }
}

function enter(journal: Journal, key: string, entry: Entry): void {
  const { questions, steps } = journal.state;
  if (entry.type === 'answer') {
    const open = questions.some((question) => question.id === entry.question && question.open);
    if (open) journal.append({ type: 'question.closed', id: entry.question, answer: entry.answer });
  } else if (!steps.has(key)) {
    // A job with nothing to do is harmless, and a finding with no job would be left open, so the job goes first.
    if (entry.job) journal.append({ type: 'job.added', job: entry.job });
    journal.append({ type: 'facts.recorded', key, facts: entry.facts });
    journal.sync();
  }
}

/** Polls, because file watchers miss events and can run out. Returns a function that ends the polling. */
export function watchInbox(look: () => void): () => void {
  const timer = setInterval(look, POLL_MS);
  return () => clearInterval(timer);
}
