import { redact } from '../secrets';
import type { RunState } from './state';

/** A run finds its steps, worktrees, conversations and commits again by these, so they are never changed. */
const NAMES = new Set(['type', 'kind', 'key', 'holder', 'dir', 'cwd', 'conversation', 'stream', 'command', 'verify']);
const COMMIT = /^[\da-f]{40}(?:[\da-f]{24})?$/;

/**
 * Returns a replacer for `JSON.stringify` that takes secrets out of an event. A value that the person put in the task,
 * the plan or the check is in the journal already, and stays, since later steps need it as it was written.
 */
export function redactor({ spec, settings }: RunState, secrets: string[]): (field: string, value: unknown) => unknown {
  const given = JSON.stringify([spec, settings.check]);
  return (field, value) => {
    if (typeof value !== 'string' || NAMES.has(field) || COMMIT.test(value)) return value;
    return redact(
      value,
      secrets.filter((secret) => value.includes(secret) && !given.includes(secret)),
    );
  };
}
