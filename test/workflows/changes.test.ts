import { expect, test } from 'vitest';
import { memoryScheduler } from '../memory/backlog';
import { memoryPipeline, memoryProject } from '../memory/project';
import { finding, GOOD_ROLES, objecting } from '../support/roles';
import { memorySquad, spawnTeammate, writing } from './formation';

/** Records a person's comment on the first line of `T1.txt`, with the job that takes it up. */
function comment(p, subject: string) {
  const place = { commit: p.state().head ?? p.state().spec.base, file: 'T1.txt', line: 1 };
  const raised = finding('Say it nicely', { subject, ...place, round: 0, by: 'person' });
  p.record([{ kind: 'finding.raised', finding: raised }], { kind: 'changes' });
}

function requestChanges(p, subject: string) {
  comment(p, subject);
  return p.resume();
}

const UNIT = { ...GOOD_ROLES, agent: async (call) => (await call.write('T1.txt', 'first\n')) && 'Done.' };
const refusing = (word: string) => ({
  config: { check: 'check' },
  commands: { check: (files) => !files['T1.txt']?.includes(word) },
});

test('comments on a finished run are fixed, verified, re-reviewed and merged', async () => {
  const p = memoryPipeline({ T1: {} });
  await p.runPlan();
  const { json } = await requestChanges(p, 'T1');
  expect(json).toMatchObject({ status: 'done', findings: [{ by: 'person', state: 'addressed' }] });
  expect(p.cast().slice(2)).toEqual(['fixer T1', 're-reviewer T1']);
  expect(p.calls[2]).toMatchObject({
    conversation: p.calls[0].conversation,
    prompt: expect.stringContaining('T1.txt:1: Say it nicely'),
  });
  expect(p.shown('T1.txt')).toMatch('fixed');
  expect(p.ran.at(-1)).toEqual({ command: 'test -f T1.txt', files: p.repo.files(p.branch) });
});

test('comments on a task that is still in review join its fix round', async () => {
  const reviewer = () => {
    comment(p, 'T1');
    return objecting(finding('Wrong'));
  };
  const p = memoryPipeline({ T1: {} }, { reviewer });
  expect((await p.runPlan()).json.findings).toMatchObject([
    { by: 'person', state: 'addressed' },
    { state: 'addressed' },
  ]);
  expect(p.cast()).toEqual(['implementer T1', 'reviewer T1', 'fixer T1', 're-reviewer T1']);
  expect(p.calls[2].prompt).toMatch(/Say it nicely.*Wrong/s);
});

test('comments stay open, and fail the run, where their fix cannot be merged', async () => {
  const p = memoryPipeline({ T1: {} }, {}, refusing('fixed'));
  await p.runPlan();
  expect((await requestChanges(p, 'T1')).json).toMatchObject({ status: 'failed', findings: [{ state: 'open' }] });
  expect(p.shown('T1.txt')).toBe('T1');
});

test('comments that turn a red check green mend the run, which pays its agent no more', async () => {
  const p = memoryProject({ agent: UNIT, ...refusing('first') });
  expect([(await p.run()).json.status, (await requestChanges(p, '')).json.status]).toEqual(['failed', 'done']);
  expect(() => p.resume()).toThrow('nothing to resume');
});

test('comments work on a run of another formation, also after it has landed', async () => {
  const p = memoryProject({ agent: UNIT });
  await p.run({ land: true });
  expect((await requestChanges(p, '')).json.status).toBe('done');
  expect(p.cast()).toEqual(['agent', 'fixer', 're-reviewer']);
  expect(p.repo.files('main')['T1.txt']).toMatch('fixed');
});

test('comments on a squad go to the member who wrote the file, in its own conversation', async () => {
  const members = ['T1', 'T2'].map((id) => ({ id, scope: `${id}.txt` }));
  const p = memorySquad({ members }, { ...GOOD_ROLES, member: (call) => writing(`${call.subject}.txt`)(call) });
  await p.launch();
  const { json } = await requestChanges(p, 'T1');
  expect(json).toMatchObject({ status: 'done', findings: [{ subject: 'T1', state: 'addressed' }] });
  expect(p.cast().slice(3)).toEqual(['fixer T1', 're-reviewer T1']);
  expect(p.calls[3].conversation).toBe(p.last('member', 'T1').conversation);
  expect([p.shown('T1.txt'), p.shown('T2.txt')]).toEqual([expect.stringMatching('fixed'), 'T2.txt']);
});

test('comments on a legion go to a fixer that works alone', async () => {
  const lead = (call) => {
    spawnTeammate(p, 'a', true);
    return writing('T1.txt')(call);
  };
  const p = memoryProject({ agent: { ...GOOD_ROLES, lead } });
  await p.run({ skill: { formation: 'legion', members: [{ id: 'a', role: 'Writes' }] } });
  expect((await requestChanges(p, '')).json.status).toBe('done');
  expect([p.cast(), p.calls[1].resumed]).toEqual([['lead', 'fixer', 're-reviewer'], false]);
  expect(p.shown('T1.txt')).toMatch('fixed');
});

test('comments on a scheduler are taken on its branch, and land with it', async () => {
  const p = memoryScheduler(1, { agent: GOOD_ROLES, runs: { 1: () => ({ written: { 'T1.txt': 'first\n' } }) } });
  await p.run();
  expect((await requestChanges(p, '')).json).toMatchObject({ status: 'done', findings: [{ state: 'addressed' }] });
  await p.land();
  expect([p.repo.files('main')['T1.txt'], p.statuses()]).toEqual([expect.stringMatching('fixed'), ['done']]);
});
