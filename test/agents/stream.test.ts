import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Transcript } from '../../src/core/agents/claude/transcript';
import { LineSplitter } from '../../src/core/agents/lines';
import { fakeCli, scratch } from './harness';

const seeded = { seed: 7, numRuns: 500 };

test('lines come out whole however the bytes are cut, and only those past the limit are dropped', () => {
  const line = fc.string({
    unit: fc.constantFrom('a', ' ', '\r', '\u2028', '\0', 'é', '日', '🎉'),
    maxLength: 20,
    size: 'max',
  });
  fc.assert(
    fc.property(fc.array(line), fc.infiniteStream(fc.integer({ min: 1, max: 60 })), (lines, sizes) => {
      let dropped = 0;
      const splitter = new LineSplitter(() => dropped++, 30);
      const found: string[] = [];
      for (let rest = Buffer.from(lines.join('\n')); rest.length > 0; ) {
        const size = sizes.next().value;
        found.push(...splitter.push(rest.subarray(0, size)));
        rest = rest.subarray(size);
      }
      const fitting = lines.filter((text) => Buffer.byteLength(text) <= 30);
      expect([...found, ...splitter.flush()]).toEqual(fitting.filter(Boolean));
      expect(dropped).toBe(lines.length - fitting.length);
    }),
    seeded,
  );
});

test('events of any shape give a well-formed result, and a success only from a clean result event', () => {
  const junk = fc.jsonValue({ maxDepth: 2 });
  const or = (...values: unknown[]) => fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...values) }, junk);
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const id = or('a', 'b', '__proto__');
  const block = some({
    type: or('text', 'tool_use', 'tool_result'),
    text: junk,
    id,
    tool_use_id: id,
    name: or('Agent', 'SendMessage', 'TaskStop', 'Bash'),
    input: fc.oneof(some({ name: id, to: id, task_id: id }), junk),
  });
  const event = some({
    type: or('assistant', 'user', 'system', 'result', 'rate_limit_event', 'command_lifecycle', 'control_response'),
    subtype: or(
      'init',
      'success',
      'error_max_turns',
      'task_started',
      'task_notification',
      'api_retry',
      'hook_response',
    ),
    message: fc.oneof(some({ id, content: fc.array(fc.oneof(block, junk), { maxLength: 3 }) }), junk),
    ...Object.fromEntries(['task_id', 'tool_use_id', 'parent_tool_use_id', 'session_id'].map((key) => [key, id])),
    ...Object.fromEntries(
      ['result', 'errors', 'usage', 'permission_denials', 'rate_limit_info'].map((key) => [key, junk]),
    ),
    status: or('completed', 'stopped'),
    error: or('rate_limit', 'constructor'),
    is_error: or(true, false),
    api_error_status: or(401, 429, null),
    total_cost_usd: or(0.5, -1),
    num_turns: or(0, 1),
  });
  let successes = 0;
  fc.assert(
    fc.property(fc.array(event), (events) => {
      const transcript = new Transcript(false, (activity) => {
        for (const value of Object.values(activity)) expect(typeof value).toMatch(/string|number|boolean|undefined/);
      });
      for (const each of events) transcript.take(each);
      const {
        failure,
        text,
        conversationUsd = 0,
        turns,
        tokens,
      } = transcript.result({ kind: 'error', message: 'None.' });
      for (const amount of [conversationUsd, turns, ...Object.values(tokens)]) expect(amount).toBeGreaterThanOrEqual(0);
      if (failure) {
        expect([text, typeof failure.kind, typeof failure.message]).toEqual(['', 'string', 'string']);
        return;
      }
      successes++;
      const last = events.findLast(
        ({ type, num_turns, is_error }) => type === 'result' && (num_turns !== 0 || is_error),
      );
      expect(events.some(({ type, is_error }) => type === 'result' && !is_error)).toBe(true);
      if (last && events.findLast(({ type }) => type === 'result') === last) expect(last.is_error).toBeFalsy();
    }),
    seeded,
  );
  expect(successes).toBeGreaterThan(20);
});

async function flood(source: string, agents: number, limit = '') {
  const folder = scratch();
  const program = join(folder, 'flood.cjs');
  buildSync({ entryPoints: [join(import.meta.dirname, 'flood.ts')], bundle: true, platform: 'node', outfile: program });
  const args = [process.execPath, program, fakeCli(source).command, folder, String(agents)];
  return JSON.parse((await promisify(execFile)('sh', ['-c', `${limit} exec "$@"`, 'sh', ...args])).stdout);
}

test('eight agents with 60,000 events each and a 10 MB line stay under 150 MB', async () => {
  const { results, activities, peakMb } = await flood(
    `for (let n = 0; n < 30_000; n++) {
      assistant('m' + n, { type: 'tool_use', id: 'u' + n, name: 'Read', input: { file_path: 'src/file-' + n } });
      const size = n === 15_000 && process.env.MUSTER_SUBJECT === '0' ? 10_000_000 : 200;
      emit({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'u' + n, content: 'x'.repeat(size) }] } });
      if (process.stdout.writableNeedDrain) await new Promise((drained) => process.stdout.once('drain', drained));
    }
    result('Done.');`,
    8,
  );
  expect(results.map(({ text }) => text)).toEqual(Array(8).fill('Done.'));
  expect(activities).toBe(240_000);
  expect(peakMb).toBeLessThan(150);
});

test('a disk that fills in the middle of a call fails that call', async () => {
  const source = `assistant('m', { type: 'text', text: 'x'.repeat(100_000) }); linger();`;
  const { results } = await flood(source, 1, 'trap "" XFSZ; ulimit -f 8;');
  expect(results).toMatchObject([
    { failure: { kind: 'error', message: expect.stringContaining('Could not save') }, text: '' },
  ]);
});
