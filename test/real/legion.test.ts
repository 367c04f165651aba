import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { factsOf } from '../../src/core/journal/state';
import { isAlive } from '../../src/core/processes/identity';
import type { Step } from '../support/mock-api';
import { until } from '../support/project';
import { write } from '../support/real-claude';
import { claudeProject, logOf, never } from './real-project';

const LEAD = 'You lead the team';
const FORGE = ['run', '--skill', 'forge', '--task', 'Add users', '--json'];
const spawn = (name: string | undefined, prompt: string) => ({
  tool: 'Agent',
  input: { description: 'A part', name, prompt },
});
const send = (to: string, message: string) => ({ tool: 'SendMessage', input: { to, message, summary: 'A note' } });
const after = (what: () => unknown, step: Step) => () => until(what).then(() => step);

test('forge’s teammates message each other, keep to their scopes, and each have a row and a log', async () => {
  const messages = () => factsOf(p.state(), 'message.sent').map(({ from, to, text }) => `${from} > ${to}: ${text}`);
  const finished = () => p.state().members.every(({ status }) => status === 'done');
  let waited = false;
  const lead = () => {
    waited = true;
    return { text: finished() ? 'All done.' : 'Waiting.' };
  };
  const p = await claudeProject([
    { when: LEAD, steps: [{ tools: [spawn('designer', 'DESIGN'), spawn('implementer', 'BUILD')] }, lead] },
    {
      when: /^DESIGN/,
      steps: [
        write('design.md', 'The design.\n'),
        write('stray.js', 'x'),
        after(() => waited, send('implementer', 'Use getUser.')),
        after(() => messages().length === 2, { text: 'Accepted.' }),
      ],
    },
    {
      when: /^BUILD/,
      steps: [
        write('users.js', 'getUser\n'),
        after(() => messages().length === 1, send('designer', 'Ready for review.')),
        { text: 'Built.' },
      ],
    },
  ]);
  const { code, json, text } = await p.muster(...FORGE);
  expect(code, text).toBe(0);
  expect(json.members).toMatchObject([
    { id: 'designer', status: 'done' },
    { id: 'implementer', status: 'done' },
  ]);
  expect(messages()).toEqual(['designer > implementer: Use getUser.', 'implementer > designer: Ready for review.']);
  expect(p.report('report.md')).toBe('All done.\n');
  expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('design.md\nusers.js');
  expect(logOf(p, 'lead')).toContain('[Lead][Agent] designer (');
  expect(logOf(p, 'designer')).toMatch(/\[Teammate:designer\]\[Denied\] Write: stray\.js/);
  expect(logOf(p, 'designer')).toContain('[Teammate:designer][SendMessage] to implementer\n    Use getUser.');
  expect(logOf(p, 'implementer')).toMatch(/\[Teammate:implementer\]\[Write\] .*users\.js/);

  const [call, ...others] = p.state().calls;
  const raw = readFileSync(join(runPaths(p.project, json.id).streams, `${call.stream}.jsonl`), 'utf8');
  const results = raw.split('\n').filter((line) => line && JSON.parse(line).type === 'result');
  expect(results.length).toBeGreaterThan(1);
  expect([others, isAlive(call.process)]).toEqual([[], false]);
  expect(json.costUsd).toBeCloseTo(p.requests.length * 0.0008, 6);
});

test('a team that never formed fails and keeps its work, and a resume has the lead try again', async () => {
  const p = await claudeProject([
    {
      when: 'never spawned designer, implementer',
      steps: [{ tools: [spawn('designer', 'PART'), spawn('implementer', 'PART')] }, { text: 'Now a team.' }],
    },
    { when: LEAD, steps: [spawn(undefined, 'HELP'), { text: 'A great success.' }] },
    { when: /^HELP/, steps: [write('users.js', 'alone\n'), { text: 'Helped.' }] },
    { when: /^PART/, steps: [{ text: 'Nothing to add.' }] },
  ]);
  const { code, json } = await p.muster(...FORGE);
  expect([code, json.status, p.shown('users.js')]).toEqual([1, 'failed', 'alone']);
  expect(json.reason).toMatch(/did not form.*designer, implementer.*work is kept.*squad/);
  expect(json.members.map(({ status }) => status)).toEqual(['failed', 'failed']);

  const resumed = await p.muster('resume', '--json');
  expect(resumed.code, resumed.text).toBe(0);
  expect(resumed.json.members.map(({ status }) => status)).toEqual(['done', 'done']);
  expect([p.report('report.md'), p.shown('users.js')]).toEqual(['Now a team.\n', 'alone']);
});

test('a teammate that lingers is ended with its lead, and what the team wrote is kept', async () => {
  const p = await claudeProject([
    { when: 'You were interrupted', steps: [{ text: 'Wrapped up.' }] },
    {
      when: LEAD,
      steps: [{ tools: [spawn('designer', 'DESIGN'), spawn('implementer', 'BUILD')] }, { text: 'Waiting.' }],
    },
    { when: /^DESIGN/, steps: [{ text: 'Designed.' }] },
    { when: /^BUILD/, steps: [write('users.js', 'half\n'), never] },
  ]);
  const running = p.start(...FORGE);
  await until(() => JSON.stringify(p.requests).includes('File created') && p.state().members[0].status === 'done');
  expect((await p.muster('status', '--json')).json).toMatchObject({
    status: 'running',
    members: [{ status: 'done' }, { status: 'running' }],
  });
  expect((await p.muster('stop')).code).toBe(0);
  expect([(await running.ended).code, isAlive(p.state().calls[0].process)]).toEqual([130, false]);

  const { code, json, text } = await p.muster('resume', '--json');
  expect(code, text).toBe(0);
  expect(json.members.map(({ status }) => status)).not.toContain('running');
  expect(p.shown('users.js')).toBe('half');
});
