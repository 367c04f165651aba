import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listRuns, readRun } from '../../src/core/journal/runs';
import { requireProject } from '../../src/core/project';
import { statusJson } from '../../src/core/reports/status-json';
import { readDocuments } from './documents';
import { fixturesOf, unpack } from './fixture';
import { journalsIn } from './journals';

function restore(name: string) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'muster-test-')));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return { root: join(dir, 'repo'), stored: unpack(name, { dir, agent: join(dir, 'agent') }) };
}

/** This step now lists only the blocks that call for a replan, which that of a stopped agent does not. */
const upgraded = (key: string, value) =>
  /\/blocked-\d+$/.test(key) ? value.filter((reason) => reason !== 'interrupted by user') : value;

test('a task that a person stopped under 8e7e3ce gets that as its cause', () => {
  const { root, stored } = restore('8e7e3ce/runs/pipeline-stopped-and-failed.txt');
  const { tasks } = readRun(requireProject(root), stored.status.id);
  expect(tasks.flatMap(({ reason, cause }) => (cause ? [[reason, cause.kind]] : []))).toEqual([
    ['interrupted by user', 'stopped'],
  ]);
});

test.each(fixturesOf('documents'))('%s gives all that its release read from it', (name) => {
  const { root, stored } = restore(name);
  expect(readDocuments(root)).toMatchObject(stored);
});

test.each(fixturesOf('runs'))('%s opens whole, with the status that its release gave', (name) => {
  const { root, stored } = restore(name);
  const project = requireProject(root);
  const journals = journalsIn(root);
  expect(listRuns(project).problems).toEqual([]);
  // The journal does not hold the reason for an interruption, so a later build may word it differently.
  const { reason: _, ...status } = stored.status;
  // Version 1 wrongly showed the members of a dead run as running.
  for (const member of status.members) if (member.status === 'running') member.status = 'interrupted';
  // Releases after version 1 also find a landing in git, which this test does not read.
  const own = journals.find(({ id }) => id === status.id);
  if (!own.events.some(({ facts = [] }) => facts.some(({ kind }) => kind === 'run.landed'))) status.landed = null;
  expect(statusJson(project, readRun(project, status.id))).toMatchObject(status);

  for (const { id, events } of journals) {
    const { steps, calls, reports } = readRun(project, id);
    const started = events.filter(({ type }) => type === 'agent.started');
    expect(calls.map(({ key }) => key)).toEqual(started.map(({ key }) => key));
    for (const { type, key, value, call, outcome } of events) {
      if (type === 'agent.ended' && outcome) expect(steps.get(started[call].key)).toMatchObject(outcome);
      else if (type === 'step.done')
        expect([key, steps.has(key), steps.get(key)]).toEqual([key, true, upgraded(key, value)]);
      else if (/^(facts|workspace)\./.test(type) && key) expect(steps.has(key), key).toBe(true);
    }
    const written = events.flatMap(({ facts = [] }) => facts).filter(({ kind }) => kind === 'report.written');
    expect(reports).toEqual(new Map(written.map(({ name, text }) => [name, text])));
  }
});
