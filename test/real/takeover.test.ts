import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inTerminal, NO_TMUX } from '../cli/terminal';
import { type ProjectOptions, type TestProject, until } from '../support/project';
import { type Route, reply, write } from '../support/real-claude';
import { CLEAN, planOf } from '../support/roles';
import { castOf, claudeProject, never, ROLE, requestsWith } from './real-project';

const REQUEST = 'Please add my note';
const PERSON = { when: REQUEST, steps: [write('note.txt', 'by hand\n'), { text: 'The note is written.' }] };
const REVIEWER = { when: ROLE.reviewer, steps: [reply(CLEAN)] };

/** Claude Code greets a new user by calling its maker, and a running one rewrites this file, so it is written first. */
async function knownProject(agent: Route, options: ProjectOptions) {
  const p = await claudeProject([PERSON, REVIEWER, agent], options);
  const known = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [p.env.ANTHROPIC_API_KEY.slice(-20)] },
    projects: { [p.root]: { hasTrustDialogAccepted: true } },
  };
  mkdirSync(p.env.CLAUDE_CONFIG_DIR, { recursive: true });
  writeFileSync(join(p.env.CLAUDE_CONFIG_DIR, '.claude.json'), JSON.stringify(known));
  return p;
}

/** Takes over, asks for a note, allows the edit and leaves. */
async function addNote(p: TestProject, subject: string, whileThere = async () => {}) {
  // A request for any other host ends at the mock.
  const env = { HTTPS_PROXY: p.env.ANTHROPIC_BASE_URL, NO_PROXY: '127.0.0.1' };
  const terminal = inTerminal(p, ['takeover', p.state().id, subject], { env });
  /** Claude Code takes an Enter that comes with the text for part of a paste. */
  const say = async (text: string) => {
    terminal.press(text);
    await terminal.shows(new RegExp(`^[❯>]\\s${text}`, 'm'));
    terminal.press('Enter');
  };
  await terminal.shows(/for shortcuts|shift\+tab/);
  await whileThere();
  await say(REQUEST);
  // It ignores keys on a question that it has only just asked.
  await until(() => /The note is written/.test(terminal.screen()) || void terminal.press('Enter'), 'the note');
  await say('/exit');
  expect(await terminal.exitCode()).toBe(0);
}

test.skipIf(NO_TMUX)(
  'a working agent is taken over in its worktree, and what is left there is tested and reviewed',
  async () => {
    const implementer = { when: ROLE.implementer('T1'), steps: [write('T1.txt', 'half\n'), never] };
    const p = await knownProject(implementer, { files: { 'plan.md': planOf({ T1: {} }) } });
    await p.muster('run', '--plan', 'plan.md', '--yes', '--detach');
    await until(() => requestsWith(p.requests, 'tool_result').length > 0, 'the first edit');

    await addNote(p, 'T1', async () => {
      const { json } = await p.muster('status', '--json');
      expect(json).toMatchObject({ status: 'waiting', reason: 'You have taken over T1 implementer' });
    });

    const [asked] = requestsWith(p.requests, REQUEST).filter(({ tools }) => tools?.length);
    expect(JSON.stringify(asked.messages)).toMatch(/You carry out one task.*half.*A person has taken over/s);
    expect(castOf(p)).toEqual(['implementer T1', 'reviewer T1']);
    expect(JSON.stringify(requestsWith(p.requests, ROLE.reviewer)[0].messages)).toMatch(
      /by hand.*test -f T1.txt` passed/s,
    );
    expect([p.shown('T1.txt'), p.shown('note.txt')]).toEqual(['half', 'by hand']);
  },
);

test.skipIf(NO_TMUX)('the conversation of a finished run goes on in a worktree of its result', async () => {
  const agent = { when: 'Write the greeting', steps: [write('hello.txt', 'hello\n'), { text: 'Greeted.' }] };
  const p = await knownProject(agent, { config: { check: 'test -f hello.txt' } });
  await p.muster('run', '--task', 'Write the greeting');

  await addNote(p, 'agent');

  const [asked] = requestsWith(p.requests, REQUEST).filter(({ tools }) => tools?.length);
  expect(JSON.stringify(asked.messages)).toMatch(/Greeted\..*You now work in [^ ]*-result\./s);
  expect(castOf(p)).toEqual(['agent', 'reviewer']);
  expect(p.git('diff', '--name-only', 'main', `muster/${p.state().id}`)).toBe('hello.txt\nnote.txt');
});
