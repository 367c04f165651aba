import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { fixer } from '../github/opened';
import { withPulls } from '../github/pulls';
import { type GitHub, startGitHub } from '../support/github';
import { GOOD_ROLES, writing } from '../support/roles';
import { type ScriptedAgent, startScriptedAgent } from '../support/scripted-agent';
import { sharedWindow, treeText, type Workbench } from './support/shared-window';

const ROLES = { ...GOOD_ROLES, agent: writing({ 'cart.txt': 'A cart\n' }, 'I added a cart.'), fixer };
let agent: ScriptedAgent;
let hub: GitHub;
let pulls: ReturnType<typeof withPulls>;
let vs: Workbench;

sharedWindow(
  async (folders) => {
    agent = await startScriptedAgent((call) => ROLES[call.role](call));
    hub = await startGitHub(join(folders.dir, 'github'));
    pulls = withPulls(hub, folders.dir);
    const { root, git } = folders.repository('shop', { '.formation/config.yaml': 'check: "true"\npermissions: ask\n' });
    const remote = hub.addRepository('team/shop', { writers: ['me', 'maintainer'] });
    git('push', '--quiet', remote.bare, 'main');
    git('remote', 'add', 'origin', `${remote.url}.git`);
    // Unless it was started from a terminal, VS Code takes PATH from a login shell.
    return { workspace: root, env: { ...hub.env, MUSTER_AGENT_COMMAND: agent.command, VSCODE_CLI: '1' } };
  },
  (opened) => {
    vs = opened;
  },
);
afterAll(async () => {
  await agent?.close();
  hub?.close();
});

const runs = () => treeText(vs, 'Runs');
const sync = () => vs.contextMenu('Runs', 'Add a cart', 'Sync Pull Request');

test('a run opens a draft, answers its review, and has landed once that is merged', async () => {
  await vs.setSideBarWidth(348);
  await vs.runCommand('Muster: Launch…');
  await vs.pick('do');
  await vs.enter('2/2', 'Add a cart');
  await expect.poll(runs).toContain('Add a cart (ready to land');
  await vs.contextMenu('Runs', 'Add a cart', 'Land');
  await vs.pick('Draft');
  await expect.poll(runs).toContain('Add a cart (pull request opened');
  const [pull] = pulls;
  expect(pull.isDraft).toBe(true);
  await sync();
  await vs.toast('Nothing is new on').waitFor();

  const thread = pull.comment('maintainer', 'cart.txt', 1, 'Say what it holds.');
  await sync();
  await vs
    .toast('fixed 1 finding, pushed, replied to 1 comment')
    .getByRole('button', { name: 'Review Changes' })
    .click();
  expect([pull.shown('F1.txt'), thread.comments.length]).toEqual(['fixed', 2]);
  await vs.page.getByText('maintainer on GitHub').first().waitFor();
  for (const theme of ['light', 'dark'] as const) {
    await vs.setTheme(theme);
    await vs.treeRow('Runs', 'Add a cart').hover();
    await vs.screenshot(`github-${theme}`);
  }

  pull.merge();
  await sync();
  await expect.poll(runs).toContain('Add a cart (landed');
});
