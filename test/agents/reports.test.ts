import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { driverFor } from '../../src/core/agents/drivers';
import type { Step } from '../support/mock-api';
import { read } from '../support/real-claude';
import { realClaude, run, scratch } from './harness';

const look = (text?: string): Step => ({ text, ...read('a.txt') });
const cut = (text: string): Step => ({ text, stop: 'max_tokens' });
const REPORT = { text: 'Two bugs.' };
const MORE = { text: 'Nothing left to do.' };
const BOTH = 'Two bugs.\n\nNothing left to do.';
const BLOCK = `echo '{"decision":"block","reason":"Check again."}'`;
const CONTEXT = `echo '{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"Check again."}}'`;

test.each<[string, string, Step[], string]>([
  ['a Stop hook fails', 'echo Check again. >&2; exit 2', [look('Looking.'), REPORT, look('Checking.'), MORE], BOTH],
  ['a Stop hook adds context, and a tool call follows at once', CONTEXT, [REPORT, look(), MORE], BOTH],
  ['a Stop hook blocks, and the report is repeated', BLOCK, [REPORT, REPORT], 'Two bugs.'],
  ['a Stop hook blocks, and nothing is added', BLOCK, [REPORT, {}, {}], 'Two bugs.'],
  [
    'both narration and the report are cut at the output limit',
    BLOCK,
    [cut('Look'), look('ing.'), cut('Two '), cut('bu'), { text: 'gs.' }, MORE],
    BOTH,
  ],
  ['a refused message is replaced', 'true', [{ text: 'Withheld', stop: 'refusal' }, REPORT], 'Two bugs.'],
])("Claude Code's report is whole, live and recovered, when %s", async (_, hook, replies, text) => {
  const claude = await realClaude(() => replies[claude.requests.length - 1] ?? {});
  const command = `test -e "$HOME/ran" || { touch "$HOME/ran"; ${hook}; }`;
  mkdirSync(claude.env.CLAUDE_CONFIG_DIR);
  writeFileSync(
    join(claude.env.CLAUDE_CONFIG_DIR, 'settings.json'),
    JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } }),
  );
  const { result, rawFile } = await run(claude, { cwd: scratch({ 'a.txt': 'a' }) });
  expect([result.text, claude.requests.length]).toEqual([text, replies.length]);
  expect(driverFor('claude').recover(rawFile)).toEqual(result);
});
