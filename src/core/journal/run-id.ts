import { randomBytes } from 'node:crypto';

/** An id holds the local time, which is how a person would look for it. */
export function newRunId(now = new Date()): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const [date = '', time = ''] = local.slice(0, 19).replace(/[-:]/g, '').split('T');
  return `${date}-${time}-${randomBytes(2).toString('hex')}`;
}
