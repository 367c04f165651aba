import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runPaths } from '../../src/core/journal/paths';
import { pipelineProject } from '../support/pipeline';
import { ASKING, gate, makeProject, until } from '../support/project';
import { DONE, GOOD_ROLES, inTurn } from '../support/roles';
import type { AgentHandler } from '../support/scripted-agent';
import { processesOf } from './audit';

const LINE = 5;

/** A live run that has merged T1, and whose implementer of T2 has an uncommitted edit. */
async function halfway() {
  const reached = gate();
  const working: AgentHandler = async (call) => {
    await call.write('T2.txt', 'only here\n');
    reached.open();
    await until(() => call.signal.aborted);
    return DONE;
  };
  const implementer = inTurn(GOOD_ROLES.implementer, working, GOOD_ROLES.implementer);
  const p = await pipelineProject({ T1: {}, T2: { depends: 'T1' } }, { implementer });
  const { id, branch } = { ...(await p.runPlan('--detach')).json, branch: `muster/${p.state().id}` };
  await reached.opened;
  const { journal } = runPaths(p.project, id);
  const damage = () => {
    const lines = readFileSync(journal, 'utf8').split('\n');
    const text = lines.with(LINE - 1, '\0'.repeat(Buffer.byteLength(lines[LINE - 1]))).join('\n');
    writeFileSync(journal, text, { flag: 'r+' });
    return text;
  };
  return { ...p, id, branch, journal, damage, worktree: p.calls.at(-1)?.cwd as string };
}

describe('a journal that is damaged in the middle', () => {
  test('is kept, is named with its line, and hides no other run', async () => {
    const p = await halfway();
    await p.kill();
    const other = (await p.runPlan()).json.id;
    const text = p.damage();
    for (const command of ['status', 'resume', 'land', 'logs']) {
      const { code, stderr } = await p.muster(command, p.id);
      expect([command, code, stderr]).toEqual([command, 2, expect.stringContaining(`${p.journal}:${LINE}`)]);
    }
    expect((await p.muster('runs', '--json')).json).toMatchObject({
      runs: [{ id: other, status: 'done' }],
      problems: [{ file: p.journal, line: LINE }],
    });
    expect((await p.muster('land')).code).toBe(0);
    expect(readFileSync(p.journal, 'utf8')).toBe(text);
    expect([p.shown('T1.txt', p.id), readFileSync(join(p.worktree, 'T2.txt'), 'utf8')]).toEqual(['T1', 'only here\n']);
  });

  test('comes with the branch and the worktree that hold its work, and can be discarded', async () => {
    const p = await halfway();
    await p.kill();
    p.damage();
    const { stderr } = await p.muster('status', p.id);
    for (const words of [p.branch, p.worktree, `muster discard ${p.id}`]) expect(stderr).toContain(words);

    expect([(await p.muster('discard', p.id)).code, existsSync(p.worktree)]).toEqual([2, true]);
    expect((await p.muster('discard', p.id, '--yes')).code).toBe(0);
    expect([p.git('for-each-ref', '--format=%(refname)'), p.worktrees()]).toEqual(['refs/heads/main', []]);
    expect((await p.muster('runs', '--json')).json).toEqual({ runs: [], problems: [] });
  });

  test.each([
    ['though the setting has changed', (text: string) => text.replace('\n', '\nnot json\n'), ''],
    ['though nothing of it is left', () => 'not json\nnot json\n', 'branchPrefix: team/\n'],
  ])('is discarded with a branch of another prefix, %s', async (_, damage, settings) => {
    const agent = async (call) => `Wrote: ${await call.write('new.txt', 'new\n')}`;
    const p = await makeProject({ agent, config: { ...ASKING, branchPrefix: 'team/' } });
    const { id } = (await p.muster('run', '--task', 'Add it', '--json')).json;
    const { journal } = runPaths(p.project, id);
    writeFileSync(journal, damage(readFileSync(journal, 'utf8')));
    p.write({ '.formation/config.yaml': settings });
    p.git('branch', `backup/${id}`, `team/${id}`);
    expect((await p.muster('discard', id)).stderr).toContain(`the branch team/${id}`);
    expect((await p.muster('discard', id, '--yes')).code).toBe(0);
    expect(p.git('for-each-ref', '--format=%(refname:short)')).toBe(`backup/${id}\nmain`);
  });

  test.each(['by its id', 'with all others'])('does not keep its run from being stopped %s', async (how) => {
    const p = await halfway();
    p.damage();
    await p.muster('stop', how === 'by its id' ? p.id : '--all');
    await expect.poll(() => processesOf(p), { timeout: 10_000 }).toEqual([]);
    expect(readFileSync(join(p.worktree, 'T2.txt'), 'utf8')).toBe('only here\n');
  });
});

describe('a journal that is cut short', () => {
  test('in its last line reads as interrupted, and is whole again after a resume', async () => {
    const p = await halfway();
    await p.kill();
    writeFileSync(p.journal, '{"type":"agent.ended","call":2,"outcome":{"text":"é\0\0', { flag: 'a' });
    expect((await p.muster('status', '--json')).json).toMatchObject({ status: 'interrupted' });
    expect((await p.muster('resume')).code).toBe(0);
    expect(p.cast().filter((part) => part.endsWith('T1'))).toEqual(['implementer T1', 'reviewer T1']);
    const lines = readFileSync(p.journal, 'utf8').trimEnd().split('\n');
    expect(lines.map((line) => JSON.parse(line)).at(-1)).toMatchObject({ type: 'run.ended', status: 'done' });
  });

  test('by half loses no edit in a worktree that it no longer names', async () => {
    const p = await halfway();
    await p.kill();
    const text = readFileSync(p.journal, 'utf8');
    writeFileSync(p.journal, text.slice(0, text.lastIndexOf('"workspace.leased"')));
    const { text: said } = await p.muster('resume');
    const kept = join(p.worktree, 'T2.txt');
    expect(existsSync(kept) && readFileSync(kept, 'utf8')).toBe('only here\n');
    expect(said).toContain(p.worktree);
    expect(p.shown('T1.txt')).toBe('T1');
  });

  test('to nothing hides no other run, and can be discarded', async () => {
    const p = await halfway();
    await p.kill();
    const other = (await p.runPlan()).json.id;
    writeFileSync(p.journal, '');
    expect((await p.muster('runs', '--json')).json.runs).toMatchObject([{ id: other }]);
    expect((await p.muster('discard', p.id, '--yes')).code).toBe(0);
    expect([p.git('branch', '--list', p.branch), p.worktrees()]).toEqual(['', []]);
  });
});
