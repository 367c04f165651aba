import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inSeconds, median, range } from './figures.mjs';
import { inSandbox, linesOf, PROJECT, writeFiles } from './sandbox.mjs';

const MEMBERS = range(8).map((index) => `m${index + 1}`);
const SKILL = `readonly: true
debate: { enabled: false }
members:
${MEMBERS.map((id) => `  - { id: ${id}, name: Member ${id}, role: Reads }\n`).join('')}`;
const MOST_MB = 150;
/** Garbage collection alone moves the peak by about this much. */
const FLAT = 1.15;

/** Text, a tool call and its result, over and over. */
function eventAt(index, result = 'x'.repeat(200)) {
  const id = `toolu_${Math.floor(index / 3)}`;
  const [type, block] = [
    ['assistant', { type: 'text', text: `Step ${index}: reading on to see where this value is used.` }],
    ['assistant', { type: 'tool_use', id, name: 'Read', input: { file_path: `src/file-${index}.txt` } }],
    ['user', { type: 'tool_result', tool_use_id: id, content: result }],
  ][index % 3];
  return `${JSON.stringify({ type, session_id: 'bench', message: { id: `msg_${id}`, content: [block] } })}\n`;
}

function streamOf(member, events) {
  const hugeAt = member === MEMBERS[0] ? 3 * Math.floor(events / 6) + 2 : -1;
  return range(events)
    .map((index) => eventAt(index, index === hugeAt ? 'x'.repeat(10_000_000) : undefined))
    .join('');
}

function flood(events) {
  return inSandbox({ '.formation/squad/flood.yaml': SKILL }, async (sandbox) => {
    const [streams, memory] = ['streams', 'memory'].map((name) => join(sandbox.dir, name));
    for (const member of MEMBERS)
      writeFiles(streams, { [`${member}.jsonl`]: streamOf(member, events / MEMBERS.length) });
    const NODE_OPTIONS = `--require ${JSON.stringify(join(PROJECT, 'test', 'bench', 'peak-memory.cjs'))}`;
    const args = ['run', '--formation', 'squad', '--skill', 'flood', '--task', 'Read it all', '--max-parallel', '8'];
    const { seconds, value } = await sandbox.muster(args, {
      BENCH_STREAMS: streams,
      BENCH_MEMORY: memory,
      NODE_OPTIONS,
    });
    assert.equal(value.members.filter(({ status }) => status === 'done').length, MEMBERS.length);
    assert.ok(linesOf(join(sandbox.dir, 'stderr')).length > events / 2, 'The flood was not printed.');
    const peakOf = (name) =>
      Number(
        linesOf(memory)
          .find((line) => line.startsWith(name))
          ?.split(' ')[1],
      ) / 1024;
    // The runner leaves a moment after the run has ended.
    for (let tries = 0; Number.isNaN(peakOf('runner')) && tries < 100; tries++) await sleep(50);
    return { seconds, runner: peakOf('runner'), cli: peakOf('cli') };
  });
}

export async function floodRows({ runs }) {
  const [small, large] = [[], []];
  for (const _ of range(runs)) {
    small.push(await flood(50_000));
    large.push(await flood(500_000));
  }
  const of = (samples, figure) => median(samples.map((sample) => sample[figure]));
  const row = (work, figure) => {
    const [before, after] = [of(small, figure), of(large, figure)];
    return {
      work,
      measured: `${Math.round(after)} MB in ${inSeconds(of(large, 'seconds'))}; ${Math.round(before)} MB at 50,000 events`,
      target: `under ${MOST_MB} MB, and within ${FLAT}× of its peak at 50,000`,
      met: after < MOST_MB && after <= before * FLAT,
    };
  };
  return [
    row('The runner with 8 agents, 500,000 stream events and one 10 MB line', 'runner'),
    row('The command that follows that run', 'cli'),
  ];
}
