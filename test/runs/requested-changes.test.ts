import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { requestChanges } from '../../src/core/control/follow-up';
import { dismissFinding } from '../../src/core/control/steer';
import { backlogProject, failing, RUN, SCHEDULE, statuses, TRUSTING } from '../formations/formation';
import { pipelineProject } from '../support/pipeline';
import { gate, until } from '../support/project';
import { finding, GOOD_ROLES, inTurn, objecting } from '../support/roles';
import { writing } from '../workflows/formation';

describe('a person’s comments', () => {
  const comment = (p, subject, more = {}) => [
    { subject, commit: p.state().head, file: 'T1.txt', line: 1, text: 'Say it nicely', ...more },
  ];

  test('on a task that is still in review join its fix round, and a dismissed finding leaves it', async () => {
    const [reviewing, fixing] = [gate(), gate()];
    const p = await pipelineProject(
      { T1: {} },
      {
        reviewer: () => reviewing.opened.then(() => objecting(finding('Wrong'))),
        fixer: (call) => fixing.opened.then(() => GOOD_ROLES.fixer(call)),
        're-reviewer': () => ({ verdicts: [{ id: 'F1', addressed: true }], findings: [] }),
      },
    );
    const running = p.runPlan();
    await until(() => p.calls.length === 2);
    await requestChanges(p.project, p.state().id, comment(p, 'T1'), p.host);
    reviewing.open();
    await until(() => p.calls.length === 3);
    await dismissFinding(p.project, p.state().id, 'T1', 'F2', 'It is meant so');
    fixing.open();
    expect((await running).json.findings).toMatchObject([{ by: 'person', state: 'addressed' }, { state: 'parked' }]);
    expect(p.calls).toHaveLength(4);
    expect(p.report('summary.md')).toContain('(person) Ruling: dismiss — It is meant so');
  });

  test('stay open, and fail the run, where their fix cannot be merged', async () => {
    const fixer = inTurn(GOOD_ROLES.fixer, failing);
    const p = await pipelineProject(
      { T1: {} },
      { fixer },
      { config: { ...TRUSTING, check: '! grep -qs fixed T1.txt' } },
    );
    const { id } = (await p.runPlan()).json;
    await requestChanges(p.project, id, comment(p, 'T1'), p.host);
    expect(await p.ended()).toMatchObject({ status: 'failed', findings: [{ state: 'open' }] });
    expect(p.shown('T1.txt')).toBe('T1');
    await p.muster('land');
    expect((await p.muster('discard', id)).text).toContain('never merged: T1');
  });

  test('on a squad go to the member who wrote the file, in its conversation, also after landing', async () => {
    const members = ['T1', 'T2'].map((id) => ({ id, role: 'Writes', scope: `${id}.txt` }));
    const files = { '.formation/squad/pair.yaml': dump({ members, debate: { enabled: false } }) };
    const roles = { member: (call) => writing(`${call.subject}.txt`)(call), synthesizer: () => 'Both are there.' };
    const p = await pipelineProject({}, roles, { files, config: TRUSTING });
    const { id } = (await p.muster(...RUN, '--skill', 'pair', '--land')).json;
    await requestChanges(p.project, id, comment(p, 'T1'), p.host);
    expect(await p.ended()).toMatchObject({ status: 'done', findings: [{ subject: 'T1', state: 'addressed' }] });
    expect(p.cast().slice(3)).toEqual(['fixer T1', 're-reviewer T1']);
    expect(p.calls[3]).toMatchObject({
      conversation: p.calls.find(({ subject }) => subject === 'T1').conversation,
      prompt: expect.stringContaining('T1.txt:1: Say it nicely'),
    });
    expect([p.read('T1.txt'), p.read('T2.txt')]).toEqual([expect.stringMatching('fixed'), 'T2.txt']);
  });

  test('on a scheduler’s task are taken on the scheduler’s branch, and land with it', async () => {
    const p = await backlogProject({ 1: {} }, { agent: { ...GOOD_ROLES, agent: writing('T1.txt') } });
    const { id } = (await p.muster(...SCHEDULE)).json;
    const [{ run: task }] = p.state().queue;
    await expect(requestChanges(p.project, task, comment(p, ''), p.host)).rejects.toThrow(`on run ${id}`);
    await requestChanges(p.project, id, comment(p, ''), p.host);
    expect(await p.ended()).toMatchObject({ status: 'done', findings: [{ state: 'addressed' }] });
    await p.muster('land');
    expect([p.read('T1.txt'), statuses(p)]).toEqual([expect.stringMatching('fixed'), ['done']]);
  });
});
