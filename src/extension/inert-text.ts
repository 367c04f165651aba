import { oneLine } from '../core/wording';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * Returns one line that the editor shows as it is written. Notifications and prompts turn `[text](command:…)` into a
 * link, and labels turn `$(name)` into an icon. Neither has an escape that works everywhere, so this breaks the syntax.
 */
export function inert(text: string, length?: number): string {
  return oneLine(text, length).replace(/[\]$](?=\()/g, `$&${ZERO_WIDTH_SPACE}`);
}
