import { describe, expect, test } from 'vitest';
import { contestOf } from '../../src/core/journal/attempts';
import { attemptsOf, whyNotChoose } from '../../src/core/reports/attempts';
import { BY_PERSON } from '../../src/core/workflows/choose';
import { adoptionFacts } from '../../src/core/workflows/stages/adoption';
import { type MemoryOptions, memoryPipeline, memoryProject } from '../memory/project';
import { addressing, CLEAN, DONE, finding, GOOD_ROLES, objecting, promptOf, ruling } from '../support/roles';

// The code is the words in lib.txt. A test is a file under test/, and passes if the code has each of its words.

const wordsIn = (text = '') => text.split(/\s+/).filter(Boolean);
const commands = {
  tests: (files) => {
    const wanted = Object.keys(files).flatMap((path) => (path.startsWith('test/') ? wordsIn(files[path]) : []));
    const lacking = wanted.filter((word) => !wordsIn(files['lib.txt']).includes(word));
    return lacking.length === 0 || `lacks ${lacking.join(', ')}`;
  },
};

/** An attempt is written as "code | tests", or is a handler. Each has a test file of its own name. */
const writers = (attempts) => async (call) => {
  const attempt = attempts[call.attempt - 1];
  if (typeof attempt === 'function') return attempt(call);
  const [code, tests, name = `${call.attempt}`] = attempt.split(/ *\| */);
  await call.write('lib.txt', `${code}\n`);
  if (tests) await call.write(`test/${name}.txt`, `${tests}\n`);
  return call.role === 'agent' ? `Wrote ${code}.` : { ...DONE, summary: `Wrote ${code}.` };
};

const TASK = { verify: 'tests', writable: 'lib.txt, test/' };

function contest(attempts, roles = {}, options: MemoryOptions = {}) {
  const tasks = { T1: { ...TASK, attempts: attempts.length } };
  return memoryPipeline(tasks, { implementer: writers(attempts), ...roles }, { commands, ...options });
}

function unit(attempts, roles = {}, options: MemoryOptions = {}) {
  const config = { check: 'tests', attempts: attempts.length, ...options.config };
  return memoryProject({ commands, ...options, config, agent: { ...GOOD_ROLES, agent: writers(attempts), ...roles } });
}

const pairIn = (prompt: string) => [...prompt.matchAll(/^## Attempt (\d+)$/gm)].map(([, number]) => Number(number));
const preferring =
  (...order: number[]) =>
  ({ prompt }) => ({ winner: order.find((number) => pairIn(prompt).includes(number)), why: 'It is plainer.' });
const adding = (word: string) => async (call) => {
  await call.write('lib.txt', `${(await call.read('lib.txt')).trim()} ${word}\n`);
  return DONE;
};
const givingUp = () => ({ status: 'BLOCKED', summary: 'No way.' });
const rolesOf = (p) => p.calls.map(({ role }) => role);
const statuses = (attempts) => attempts.map(({ status, chosen }) => (chosen ? `${status} chosen` : status));
/** With these roles, work that has the word "bad" ends blocked. */
const STRICT = {
  reviewer: ({ prompt }) => (/^\+.*bad/m.test(prompt) ? objecting(finding('It is bad')) : CLEAN),
  fixer: givingUp,
};
const choose = (p, subject: string, attempt: number) => p.aside({ kind: 'choose', subject, attempt }, {});

describe('the choice by code', () => {
  test('one that passes the tests of all others wins with no selector, and only it is reviewed', async () => {
    const p = contest(['a | a', 'a b | a b', 'a | a c']);
    const { json } = await p.runPlan();
    expect(rolesOf(p)).toEqual(['implementer', 'implementer', 'implementer', 'reviewer']);
    expect(json.tasks[0]).toMatchObject({ status: 'done', choice: { number: 2, by: 'tests' }, proof: 'red-to-green' });
    expect(json.tasks[0].attempts).toMatchObject([
      { number: 1, agent: 'claude', status: 'green', chosen: false, costUsd: 0.01, passes: [1] },
      { number: 2, agent: 'claude', status: 'green', chosen: true, costUsd: 0.01, passes: [1, 2] },
      { number: 3, agent: 'claude', status: 'red', chosen: false, costUsd: 0.01, passes: null },
    ]);
    expect([p.shown('lib.txt'), p.changed(), p.worktrees()]).toEqual(['a b', ['lib.txt', 'test/2.txt'], []]);
    expect(p.report('task-1-report.md')).toContain('Wrote a b.');
    expect(p.report('progress.md')).toContain('T1: attempt 1 fails the tests of attempt 2');
    expect(p.report('summary.md')).toMatch(/T1: Attempt 2 was chosen\. It passes all.*\n.*Attempt 1, claude/);
  });

  test('each attempt has its own worktree and conversation, and the same prompt', async () => {
    const p = contest(['a | a', 'a b | a b', 'a b c | a b c'], {}, { config: { limits: { maxParallel: 1 } } });
    await p.runPlan();
    const distinct = (key: string) => new Set(p.calls.slice(0, 3).map((call) => call[key])).size;
    expect(['cwd', 'conversation', 'prompt'].map(distinct)).toEqual([3, 3, 1]);
  });

  test('an attempt that deletes an old test to get green loses to one that keeps it', async () => {
    const cheat = async (call) => {
      call.change('test/old.txt');
      return writers(['new | new'])(call);
    };
    const p = contest([cheat, 'old new | new'], {}, { files: { 'lib.txt': 'old\n', 'test/old.txt': 'old\n' } });
    expect((await p.runPlan()).json.tasks[0].choice).toMatchObject({ number: 2, by: 'tests' });
  });

  test('identical diffs count once', async () => {
    const p = contest(['a | a | same', 'a | a | same', 'a | a | same']);
    const { json } = await p.runPlan();
    expect(json.tasks[0].attempts.map(({ sameAs }) => sameAs)).toEqual([null, 1, 1]);
    expect(json.tasks[0].choice).toEqual({ number: 1, by: 'tests', why: 'No different attempt is green.' });
  });

  test('a red that may have another cause decides nothing', async () => {
    const tests = (files) => commands.tests(files) === true || 'listen EADDRINUSE';
    const p = contest(['a | a', 'a b | a b'], { selector: preferring(1) }, { commands: { tests } });
    expect((await p.runPlan()).json.tasks[0].choice).toMatchObject({ number: 1, by: 'selector' });
    expect(attemptsOf(p.state(), 'T1').grid.rows[0].cells.map(({ result }) => result)).toEqual(['pass', 'unclear']);
  });

  test('a cell that is red only once passes', async () => {
    let reds = 1;
    const tests = (files) => (files['lib.txt'] === 'a x\n' && files['test/2.txt'] && reds-- > 0 ? 'flaky' : true);
    const p = contest(['a x | a', 'a y | a'], { selector: preferring(1) }, { commands: { tests } });
    expect((await p.runPlan()).json.tasks[0].attempts.map(({ passes }) => `${passes}`)).toEqual(['1,2', '1,2']);
  });
});

describe('the selector', () => {
  test('compares in pairs those that no other outdoes, sees the results, and is not told the agents', async () => {
    const config = { attempts: [{ model: 'first-model' }, { agent: 'opencode', model: 'second-model' }] };
    const p = contest(['a x | a x', 'a y | a y', 'a | a', 'a z | a z'], { selector: preferring(2, 4) }, { config });
    const { json } = await p.runPlan();
    const selectors = p.calls.filter(({ role }) => role === 'selector');
    expect(selectors.map(({ prompt }) => pairIn(prompt).join())).toEqual(['1,2', '2,4']);
    expect(selectors[0]).toMatchObject({ access: 'read', agent: 'claude', model: undefined });
    expect(selectors[0].prompt).toMatch(/fails with the tests of attempt 2.*lacks y.*\+a x.*## Attempt 2.*\+a y/s);
    expect(selectors[0].prompt).not.toMatch(/opencode|claude|-model/i);
    expect(json.tasks[0].choice).toEqual({ number: 2, by: 'selector', why: 'It is plainer.' });
    expect(json.tasks[0].attempts.map(({ agent, model }) => `${agent} ${model}`)).toEqual(
      Array(2).fill(['claude first-model', 'opencode second-model']).flat(),
    );
  });

  test('one that twice names neither attempt loses no work: the earlier attempt goes on', async () => {
    const p = contest(['x | x', 'y | y'], { selector: () => ({ winner: 3, why: 'Why not.' }) });
    const { json } = await p.runPlan();
    expect(promptOf(p, 'selector')).toContain('"winner" must be 1 or 2');
    expect(json.tasks[0]).toMatchObject({ status: 'done', choice: { number: 1, by: 'order' } });
  });
});

describe('after the choice', () => {
  test('the winner is fixed by its own agent, in its own conversation, also on a later request', async () => {
    const config = { attempts: [{}, { agent: 'opencode' }, {}] };
    const reviewer = () => objecting(finding('It lacks c'));
    const p = contest(['a | a', 'a b | a b', 'a | a'], { reviewer, fixer: adding('c') }, { config });
    const { json } = await p.runPlan();
    const comment = { subject: 'T1', severity: 'important', problem: 'More', commit: p.state().head, by: 'person' };
    p.record([{ kind: 'finding.raised', finding: { ...comment, round: 1 } }], { kind: 'changes' });
    await p.resume();
    const own = { agent: 'opencode', conversation: p.calls.find(({ attempt }) => attempt === 2).conversation };
    expect(p.calls.filter(({ role }) => role === 'fixer')).toMatchObject([own, own]);
    expect(json.tasks[0].attempts.map(({ costUsd }) => costUsd)).toEqual([0.01, 0.02, 0.01]);
  });

  test('if the winner ends blocked, the runner-up gets a review of its own, and no old finding', async () => {
    const p = contest(['a | a', 'a b bad | a b', 'z | a'], STRICT);
    const { json } = await p.runPlan();
    expect(statuses(json.tasks[0].attempts)).toEqual(['green chosen', 'blocked', 'red']);
    expect(json.tasks[0].choice.why).toBe('Attempt 2 ended blocked. No other attempt that is left is green.');
    expect([json.status, p.shown('lib.txt'), p.changed()]).toEqual(['done', 'a', ['lib.txt', 'test/1.txt']]);
    expect(rolesOf(p).slice(3)).toEqual(['reviewer', 'fixer', 'fixer', 'reviewer']);
    expect(json.findings).toMatchObject([{ problem: 'It is bad', state: 'addressed' }]);
  });

  test('a job gives two attempts a turn, and a resume goes on to the third with nothing written again', async () => {
    const p = contest(['a | a', 'a b bad | a b', 'a b c bad | a b c'], STRICT);
    const { json } = await p.runPlan();
    expect(json.tasks[0]).toMatchObject({
      status: 'blocked',
      reason: expect.stringContaining('attempt 3 was blocked'),
    });
    expect(statuses((await p.resume()).json.tasks[0].attempts)).toEqual(['green chosen', 'blocked', 'blocked']);
    expect([p.state().status, rolesOf(p).filter((role) => role === 'implementer').length]).toEqual(['done', 3]);
  });

  test('a winner whose fixer a person stops keeps its place', async () => {
    const p = contest(['a | a', 'a b bad | a b'], { ...STRICT, fixer: (call) => call.stop() });
    expect(statuses((await p.runPlan()).json.tasks[0].attempts)).toEqual(['green', 'green chosen']);
  });

  test('if all are red, the best is fixed, and hears what the others tried', async () => {
    const p = contest(['x | a', 'y | y b', givingUp], { selector: preferring(2), fixer: adding('b') });
    const { json } = await p.runPlan();
    expect(promptOf(p, 'selector')).toMatch(/It is red.*lacks a.*It is red.*lacks b/s);
    expect(promptOf(p, 'fixer')).toMatch(/lacks b.*Other agents tried.*Wrote x\..*lacks a.*did not finish.*No way/s);
    expect(statuses(json.tasks[0].attempts)).toEqual(['red', 'red chosen', 'failed']);
    expect([json.status, p.shown('lib.txt')]).toEqual(['done', 'y b']);
  });

  test('if none finishes, the task is blocked, and a resume goes on from the edits of each', async () => {
    const stuck = async (call) => {
      if (call.prompt.includes('Earlier Attempt')) return adding('b')(call);
      await call.write('lib.txt', `draft${call.attempt}\n`);
      return givingUp();
    };
    const p = contest([stuck, stuck], { selector: preferring(2) });
    expect((await p.runPlan()).json.tasks[0].reason).toMatch(/no attempt finished.*Attempt 1: .*No way.*Attempt 2/s);
    expect([(await p.resume()).json.status, p.shown('lib.txt')]).toEqual(['done', 'draft2 b']);
  });

  test('attempts whose commits a hook rejects keep their edits, and the chosen one is fixed in place', async () => {
    const hook = ({ files }) => !files['lib.txt'].includes('linted') && 'Lint it.';
    const p = contest(['x | x', 'y | y'], { selector: preferring(2), fixer: adding('linted') }, { hook });
    expect((await p.runPlan()).json.status).toBe('done');
    expect([p.shown('lib.txt'), p.worktrees()]).toEqual(['y linted', ['/memory/work-T1 1']]);
    expect(whyNotChoose(p.state(), 'T1', 1)).toBe('Attempt 1 has no commit to choose.');
  });

  test('each attempt that asks for a path gets to write it, though another was granted it first', async () => {
    let granted: (_: unknown) => void;
    const firstHasIt = new Promise((resolve) => {
      granted = resolve;
    });
    const asking = async (call) => {
      if (await call.write('NOTES.md', `${call.attempt}\n`)) return granted(true) ?? DONE;
      await call.write('lib.txt', 'a\n');
      if (call.attempt === 2) await firstHasIt;
      return { ...DONE, needs: [{ path: 'NOTES.md', why: 'One line' }] };
    };
    const p = contest([asking, asking], { selector: preferring(2) });
    await p.runPlan();
    expect(p.shown('NOTES.md')).toBe('2');
  });
});

describe('a unit', () => {
  test('takes the best attempt by the check, with no further call', async () => {
    const p = unit(['a | a', 'a b | a b', 'z | a']);
    const { json } = await p.run({ land: true });
    expect(statuses(json.attempts)).toEqual(['green', 'green chosen', 'red']);
    expect([rolesOf(p), p.repo.files('main')['lib.txt']]).toEqual([Array(3).fill('agent'), 'a b\n']);
    expect(p.report('report.md')).toBe('Wrote a b.');
  });

  test('with no check, the selector chooses', async () => {
    const p = unit(['x', 'y'], { selector: preferring(2) }, { config: { check: '' } });
    expect(statuses((await p.run()).json.attempts)).toEqual(['untested', 'untested chosen']);
    expect(p.shown('lib.txt')).toBe('y');
  });

  test('if all are red, the best is fixed and reviewed', async () => {
    const p = unit(['x | a', 'y | b'], { selector: preferring(2), fixer: adding('b') });
    expect([(await p.run()).json.status, p.shown('lib.txt')]).toEqual(['done', 'y b']);
    expect(rolesOf(p).slice(2)).toEqual(['selector', 'fixer', 'reviewer']);
  });

  test('work that stays red is on the branch, and a resume goes on with that attempt alone', async () => {
    const second = (call) => (call.resumed ? adding('b')(call).then(() => 'Mended.') : writers([0, 'y | b'])(call));
    const p = unit(['x | a', second], { selector: preferring(1), fixer: givingUp });
    expect((await p.run()).json).toMatchObject({ status: 'failed', reason: expect.stringContaining('check is red') });
    const before = p.calls.length;
    expect([(await p.resume()).json.status, p.shown('lib.txt')]).toEqual(['done', 'y b']);
    expect(p.calls.slice(before)).toMatchObject([{ role: 'agent', attempt: 2 }]);
  });

  test('the setting leaves a reader with one call', async () => {
    const p = unit([0, 0], { agent: () => 'Read it.' });
    await p.run({ skill: { formation: 'unit', readonly: true } });
    expect(rolesOf(p)).toEqual(['agent']);
  });
});

describe('a person chooses another', () => {
  test('it takes the place of the merged one with its fixes, and is tested, proved and reviewed', async () => {
    const reviewer = ({ prompt }) => (prompt.includes('+a b') ? objecting(finding('It lacks c')) : CLEAN);
    const p = contest(['a | a', 'a b | a b'], { reviewer, fixer: adding('c') });
    await p.runPlan();
    expect(await choose(p, 'T1', 1)).toMatchObject({ ok: true });
    expect([p.shown('lib.txt'), p.changed()]).toEqual(['a', ['lib.txt', 'test/1.txt']]);
    expect(promptOf(p, 'reviewer')).toMatch(/Wrote a\..*\+a$/ms);
    expect(promptOf(p, 'reviewer')).not.toContain('a b c');
    expect(attemptsOf(p.state(), 'T1').choice).toMatchObject({ number: 1, by: 'person' });
    expect(p.report('summary.md')).toMatch(/T1: proven/);

    expect(await choose(p, 'T1', 2)).toMatchObject({ ok: true });
    expect([p.shown('lib.txt'), p.changed()]).toEqual(['a b c', ['lib.txt', 'test/2.txt']]);
    await p.land();
    expect(whyNotChoose(p.state(), 'T1', 1)).toMatch(/has begun to land.*git diff/);
  });

  test('one that does not pass leaves the branch, the choice and the run as they were', async () => {
    const p = contest(['a bad | a', 'a b | a b'], {
      ...STRICT,
      fixer: adding('more'),
      're-reviewer': addressing(),
      judge: ruling('stop'),
    });
    await p.runPlan();
    const { head } = p.state();
    expect(await choose(p, 'T1', 1)).toMatchObject({ ok: false, message: expect.stringContaining('was not taken') });
    expect(p.state()).toMatchObject({ head, status: 'done', findings: [{ state: 'addressed' }] });
    expect(statuses(attemptsOf(p.state(), 'T1').attempts)).toEqual(['blocked', 'green chosen']);
    expect(p.calls.filter(({ role }) => role === 'fixer').map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1, 1]);
  });

  test('one that conflicts with later work is refused before anyone is paid', async () => {
    const first = writers(['a | a', 'a b | a b']);
    const implementer = (call) => (call.subject === 'T1' ? first(call) : adding('later')(call));
    const p = memoryPipeline(
      { T1: { ...TASK, attempts: 2 }, T2: { ...TASK, depends: 'T1' } },
      { implementer },
      { commands },
    );
    await p.runPlan();
    const calls = p.calls.length;
    expect((await choose(p, 'T1', 1)).message).toMatch(/conflicts in lib\.txt.*git diff/);
    expect([p.shown('lib.txt'), p.calls.length]).toEqual(['a b later', calls]);
  });

  test('for a unit too', async () => {
    const p = unit(['a | a', 'a b | a b']);
    await p.run();
    expect(await choose(p, '', 1)).toMatchObject({ ok: true });
    expect([p.shown('lib.txt'), p.report('report.md'), rolesOf(p).at(-1)]).toEqual(['a', 'Wrote a.', 'reviewer']);
  });

  test('a blocked task goes on with it, and no runner-up overrules the person', async () => {
    const p = contest(['a | a', 'a b bad | a b', 'a b c bad | a b c'], STRICT);
    await p.runPlan();
    const take = async (number: number) => {
      const facts = adoptionFacts(p.state(), contestOf(p.state(), 'T1'), { number, ...BY_PERSON });
      p.record(facts, { kind: 'work', only: 'T1' });
      return (await p.resume()).json.tasks[0];
    };
    expect(await take(3)).toMatchObject({ status: 'blocked', choice: { number: 3 } });
    expect(await take(1)).toMatchObject({ status: 'done', choice: { number: 1, by: 'person' } });
    expect([p.shown('lib.txt'), rolesOf(p).at(-1)]).toEqual(['a', 'reviewer']);
  });
});

describe('approval', () => {
  test('says what the attempts multiply, and a task’s own key beats the setting', async () => {
    const tasks = { T1: {}, T2: { attempts: 1 }, T3: {}, T4: { readonly: true, accept: 'it is known' } };
    const p = memoryPipeline(tasks, {}, { config: { attempts: 3 } });
    await p.runPlan({ yes: false });
    expect(p.state().questions[0].detail).toContain(
      "\n- T1, T3: 3 implementers in place of one, and to choose among them up to 6 runs against each other's tests and 2 selector calls",
    );
  });

  test('a new plan that raises the attempts is asked about', async () => {
    const plans = [{}, { attempts: 2 }].map(
      (keys, at) =>
        `# Plan\n### T${at + 1}: Make it\n${Object.entries({ accept: 'made', ...TASK, ...keys })
          .map(([key, value]) => `- ${key}: ${value}`)
          .join('\n')}\n`,
    );
    const p = memoryPipeline({}, { planner: () => ({ plan: plans.shift() }), implementer: givingUp }, { commands });
    await p.runGoal({ person: ({ id }) => (id === 'Q1' ? 'approve' : 'cancel') });
    expect(p.state().questions.map(({ detail }) => detail.includes('2 implementers'))).toEqual([false, true]);
  });
});

test('the budget counts every attempt, and a resume repeats none', async () => {
  const p = contest(['a | a', 'a b | a b', 'a b c | a b c']);
  expect((await p.runPlan({ limits: { maxParallel: 1, budgetUsd: 0.02 } })).json.status).toBe('paused');
  expect(rolesOf(p)).toEqual(['implementer', 'implementer']);
  await p.resume({ limits: { budgetUsd: 1 } });
  expect([rolesOf(p).length, p.shown('lib.txt')]).toEqual([4, 'a b c']);
});

const SCENARIOS = {
  'a task whose runner-up wins': () => {
    const p = contest(['x | x', 'y bad | y', 'z | z', 'q | a'], { ...STRICT, selector: preferring(2, 3) });
    return { p, start: p.runPlan, subject: 'T1' };
  },
  'a unit whose attempts are all red': () => {
    const p = unit(['x | x b', 'y | y b', 'z | z b'], { selector: preferring(3, 2), fixer: adding('b') });
    return { p, start: p.run, subject: '' };
  },
};

test.each(Object.keys(SCENARIOS))(
  '%s, and a person’s choice, end the same after a kill at any line',
  async (name) => {
    const play = async (killAt?: number) => {
      const { p, start, subject } = SCENARIOS[name]();
      const goOn = async () => p.state().status === 'interrupted' && (await p.resume());
      await start({ killAt });
      await goOn();
      const { choice } = attemptsOf(p.state(), subject);
      const between = p.lines.length;
      await p.aside({ kind: 'choose', subject, attempt: 1 }, { killAt: killAt > between + 1 ? killAt : undefined });
      await goOn();
      const finished = p.calls.filter((call) => call.finished).map(({ role, attempt }) => `${role} ${attempt}`);
      const { status, costUsd } = p.state();
      const result = { choice, status, costUsd, finished: finished.sort(), files: p.repo.files(p.branch) };
      return { lines: p.lines.length, result: { ...result, worktrees: p.worktrees() } };
    };
    const { lines, result } = await play();
    expect(result).toMatchObject({ status: 'done', choice: { number: 3, by: 'selector' }, worktrees: [] });
    expect(result.files['lib.txt']).toMatch(/^x/);
    for (let killAt = 1; killAt < lines; killAt++)
      expect((await play(killAt)).result, `killed at line ${killAt}`).toEqual(result);
  },
  180_000,
);
