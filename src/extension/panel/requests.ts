import * as z from 'zod';
import { RUN_ID } from '../../core/journal/paths';

const name = z.string().max(500);
const words = z.string().regex(/\S/);
const attempt = z.int().min(1);

/** The webview can ask only for these. A request names things of its own run, and never a command or a path. */
const REQUEST = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'land', 'resume', 'stop', 'requestChanges', 'fixFindings', 'openResult']) }),
  z.object({ type: z.literal('answer'), question: name, choice: name, text: words.optional() }),
  z.object({ type: z.literal('continue'), text: words }),
  z.object({ type: z.literal('retry'), subject: name }),
  z.object({ type: z.literal('edit'), question: name }),
  z.object({
    type: z.literal('review'),
    subject: name.optional(),
    round: z.int().min(0).optional(),
    attempt: attempt.optional(),
  }),
  z.object({ type: z.enum(['compareAttempts', 'chooseAttempt']), subject: name, attempt }),
  z.object({ type: z.enum(['showFinding', 'dismissFinding']), subject: name, id: name }),
  z.object({ type: z.literal('showOutput'), log: name.optional() }),
  z.object({ type: z.literal('openRun'), id: z.string().regex(RUN_ID) }),
]);

export type PanelRequest = z.infer<typeof REQUEST>;

export function requestIn(message: unknown): PanelRequest | undefined {
  return REQUEST.safeParse(message).data;
}
