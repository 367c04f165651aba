import { oneLine } from '../core/wording';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * One line that the editor shows as it is written. Notifications and input prompts turn `[text](command:…)` into a
 * link, and labels turn `$(name)` into an icon. Neither has an escape that works everywhere, so the syntax is broken up.
 */
export function inert(text: string, length?: number): string {
  return oneLine(text, length).replace(/[\]$](?=\()/g, `$&${ZERO_WIDTH_SPACE}`);
}
