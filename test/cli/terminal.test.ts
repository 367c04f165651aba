import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { identify } from '../../src/core/processes/identity';
import { pipelineProject } from '../support/pipeline';
import { ASKING, gate, makeProject, until } from '../support/project';
import { asksToRun, ESCAPES, endless, PAIR, writer } from './agents';
import { inTerminal, NO_TMUX } from './terminal';

const GO = ['run', '--task', 'Go'];

describe.skipIf(NO_TMUX)('in a real terminal', () => {
  test.each([100, 40])('the live block stays under the log, and leaves no trace, at %i columns', async (columns) => {
    const [left, right] = [gate(), gate()];
    const project = await makeProject({
      files: PAIR,
      agent: {
        synthesizer: () => 'In sum.',
        member: async (call) => {
          call.say(ESCAPES);
          call.say(`${call.subject} ${'は考えている '.repeat(20)}`);
          await { left, right }[call.subject]?.opened;
          return 'Read it.';
        },
      },
    });
    const terminal = inTerminal(project, [...GO, '--skill', 'pair'], { columns });
    await terminal.shows(/^. Left +\d+s +left .*^. Right +\d+s +right .*^2 agents working · 0 of 2 members done/ms);
    expect(terminal.coloured()).toContain('\x1b[36m');
    left.open();
    await terminal.shows(/^1 agent working · 1 of 2 members done/m);
    right.open();
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.screen()).not.toMatch(/working|[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]/);
    expect(terminal.screen().startsWith((await project.muster('logs')).stdout.split('\n')[0])).toBe(true);
    expect(terminal.screen().match(/\[Text\] beforeafter/g)).toHaveLength(2);
    expect(terminal.title()).not.toContain('taken');
  });

  test('NO_COLOR drops the colours, and the spend is still shown', async () => {
    const project = await makeProject({ agent: endless });
    const terminal = inTerminal(project, GO, { env: { NO_COLOR: '1' } });
    await terminal.shows(/Thinking hard.*1 agent working · \d+s · \$0\.00/s);
    expect(terminal.coloured()).not.toContain('\x1b');
  });

  test('a question is answered in place, and a stray Enter agrees to nothing', async () => {
    const project = await makeProject({ agent: asksToRun, config: ASKING });
    const terminal = inTerminal(project, GO);
    await terminal.shows(/\? .* wants to run: touch built\.txt.*4\) Deny\nChoose 1-4:/s);
    terminal.press('Enter');
    terminal.type('4');
    await terminal.shows(/The agent will read this/);
    terminal.type('Not today');
    await terminal.exitCode();
    expect(project.report('report.md')).toMatch(/It was refused: .*Not today/);
  });

  test('a plan is approved in place', async () => {
    const project = await pipelineProject({ T1: {} });
    const terminal = inTerminal(project, [...GO, '--skill', 'ship']);
    await terminal.shows(/T1: Make T1.*test -f T1\.txt.*You may edit it before you answer: .*plan\.md.*Choose 1-3:/s);
    terminal.type('approve');
    expect(await terminal.exitCode()).toBe(0);
    expect(project.shown('T1.txt')).toBe('T1');
  });

  test('a question that is answered elsewhere is dropped, and the next one is asked', async () => {
    const project = await makeProject({
      config: ASKING,
      agent: async (call) => {
        await call.shell('touch first.txt');
        return asksToRun(call);
      },
    });
    const terminal = inTerminal(project, GO);
    await terminal.shows(/Choose 1-4:/);
    terminal.press('4');
    await terminal.shows(/Choose 1-4: 4/);
    await project.muster('answer', project.state().id, 'Q1', 'once');
    await terminal.shows(/Q1 was answered elsewhere.*built\.txt.*Choose 1-4: *$/s);
    terminal.type('1');
    expect(await terminal.exitCode()).toBe(0);
    expect(project.report('report.md')).toContain('It was allowed.');
  });

  test("a scheduler's task asks through its scheduler, and Ctrl-D leaves the question open", async () => {
    const project = await makeProject({ agent: asksToRun, config: ASKING });
    await project.muster('tasks', 'add', 'Build it');
    const terminal = inTerminal(project, ['run', '--formation', 'legacy', '--yes']);
    await terminal.shows(/wants to run: touch built\.txt.*Choose 1-4:/s);
    terminal.press('C-d');
    await terminal.shows(/Q1 stays open/);
    const { json } = await project.muster('status', '--json');
    expect(json.questions).toMatchObject([{ id: 'Q1', kind: 'permission', run: json.queue[0].run }]);
    await project.muster('answer', json.questions[0].run, 'Q1', 'once');
    expect(await terminal.exitCode()).toBe(0);
    expect(project.shown('built.txt')).toBe('');
  });

  test.each([
    ['while an agent works', endless, /Thinking hard/],
    ['at a question', asksToRun, /Choose 1-4:/],
  ])('Ctrl-C %s stops the run, and says how to go on', async (_when, agent, sign) => {
    const project = await makeProject({ agent, config: ASKING });
    const terminal = inTerminal(project, GO);
    await terminal.shows(sign);
    terminal.press('C-c');
    expect(await terminal.exitCode()).toBe(130);
    expect([project.state().status, project.runner()]).toEqual(['stopped', undefined]);
    expect(terminal.screen()).toContain(`muster resume ${project.state().id}`);
  });

  test.each([
    ['Cancel', ['3', 'Enter'], 2],
    ['Ctrl-C', ['C-c'], 130],
  ])('%s at a question before the start starts nothing', async (_how, keys, code) => {
    const project = await makeProject({ agent: writer });
    project.write({ 'draft.txt': 'draft\n' });
    const terminal = inTerminal(project, GO);
    await terminal.shows(/draft\.txt.*3\) Cancel\nChoose/s);
    for (const key of keys) terminal.press(key);
    expect(await terminal.exitCode()).toBe(code);
    expect((await project.muster('runs', '--json')).json.runs).toEqual([]);
  });

  test('init asks before it saves', async () => {
    const project = await makeProject({ files: { 'package.json': '{ "scripts": { "test": "node --test" } }' } });
    const terminal = inTerminal(project, ['init']);
    await terminal.shows(/check +npm test.*Choose 1-2:/s);
    expect(existsSync(join(project.root, '.formation'))).toBe(false);
    terminal.type('1');
    expect(await terminal.exitCode()).toBe(0);
    expect(project.read('.formation/config.yaml')).toContain('check: npm test');
  });

  test('closing the terminal, even at a question, ends the command and leaves the run going', async () => {
    const project = await makeProject({ agent: asksToRun, config: ASKING });
    const terminal = inTerminal(project, GO);
    await terminal.shows(/Choose 1-4:/);
    const command = terminal.commandPid();
    terminal.close();
    await until(() => !identify(command), 'the command to end');
    expect(project.state().status).toBe('waiting');
    await project.muster('answer', project.state().id, 'Q1', 'once');
    expect((await project.ended()).status).toBe('done');
  });

  test('a terminal that falls far behind skips ahead, and says so', async () => {
    const flooded = gate();
    const project = await makeProject({
      config: ASKING,
      agent: async (call) => {
        // The log waits while a question is on screen, so all of this piles up.
        const asked = call.shell('touch built.txt');
        await flooded.opened;
        for (let line = 0; line < 20_000; line++) call.say(`line ${line} of the flood, which goes on and on`);
        await asked;
        return writer(call);
      },
    });
    const terminal = inTerminal(project, GO);
    await terminal.shows(/Choose 1-4:/);
    flooded.open();
    await until(async () => (await project.muster('logs')).stdout.includes('line 19999 '));
    terminal.type('1');
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.screen()).toMatch(/KB of log left out here.*\n\[\d\d:.*line 19999 /s);
  });
});
