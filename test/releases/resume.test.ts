import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { endingOf } from './ending';
import { fixturesOf, unpack } from './fixture';
import { callsIn } from './journals';
import { projectFor, SCENARIOS } from './scenarios';

async function restore(name: string) {
  const edits: string[] = [];
  const p = await projectFor(() => SCENARIOS[stored.scenario], edits);
  rmSync(p.root, { recursive: true });
  const stored = unpack(name, { dir: p.dir, agent: p.env.MUSTER_AGENT_COMMAND });
  edits.push(...stored.edits);
  // The index holds the times and inodes of the files that were stored, and not those of these copies.
  p.git('update-index', '-q', '--refresh');
  return { p, stored };
}

test.each(fixturesOf('runs'))('%s goes on with no call repeated and no work lost', async (name) => {
  const { p, stored } = await restore(name);
  const { id, status } = stored.status;
  const { work, reports = {} } = SCENARIOS[stored.scenario];
  const earlier = callsIn(p.root);

  const opened = await p.muster('status', id, '--json');
  expect(opened.json, opened.text).toMatchObject({ id, status });
  const resumed = await p.muster('resume', id, '--yes', '--json');
  if (status === 'done') expect(resumed.text).toContain('nothing to resume');
  const ended = status === 'done' ? opened : resumed;

  const finished = earlier.filter((call) => call.finished).map(({ who }) => who);
  expect([...finished, ...p.cast()].sort(), `the calls\n${ended.text}`).toEqual(stored.uninterrupted.calls);
  for (const { who, conversation } of earlier.filter((call) => !call.finished)) {
    expect(p.calls[p.cast().indexOf(who)].conversation, `the conversation of ${who}`).toBe(conversation);
  }
  expect(endingOf(p, ended.json), ended.text).toEqual(stored.uninterrupted.ending);
  for (const [path, text] of Object.entries(work)) expect(`${p.shown(path, id)}\n`, path).toBe(text);
  for (const [report, words] of Object.entries(reports)) expect(p.report(report, id), report).toContain(words);

  if (status === 'done' && ended.json.branch && !ended.json.landed) {
    expect(await p.muster('land', id)).toMatchObject({ code: 0 });
    for (const [path, text] of Object.entries(work)) expect(p.read(path), path).toBe(text);
  }
});
