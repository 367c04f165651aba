import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { addIssue } from '../github/issues';
import { fixer } from '../github/opened';
import { othersPull } from '../github/others-pull';
import { withPulls } from '../github/pulls';
import { type GitHub, startGitHub } from '../support/github';
import { finding, GOOD_ROLES, objecting, writing } from '../support/roles';
import { type ScriptedAgent, startScriptedAgent } from '../support/scripted-agent';
import { task } from './support/repositories';
import { sharedWindow, treeText, type Workbench } from './support/shared-window';

const BUG = finding('The first row is left out.', { file: 'sum.js', line: 1, fix: 'Drop the slice.' });
const CONFIG = 'check: "true"\npermissions: ask\nbacklog:\n  github: { label: muster }\n';
const ROLES = {
  ...GOOD_ROLES,
  agent: writing({ 'cart.txt': 'A cart\n' }, 'I added a cart.'),
  fixer,
  reviewer: () => ({ ...objecting(BUG), summary: 'Adds a sum, which misses a row.' }),
};
let agent: ScriptedAgent;
let hub: GitHub;
let remote: ReturnType<GitHub['addRepository']>;
let pulls: ReturnType<typeof withPulls>;
let vs: Workbench;

sharedWindow(
  async (folders) => {
    agent = await startScriptedAgent((call) => ROLES[call.role](call));
    hub = await startGitHub(join(folders.dir, 'github'));
    pulls = withPulls(hub, folders.dir);
    const { root, git } = folders.repository('shop', {
      '.formation/config.yaml': CONFIG,
      ...task('TASK_1', 'Import from a bank'),
    });
    remote = hub.addRepository('team/shop', { writers: ['me', 'maintainer'] });
    git('push', '--quiet', remote.bare, 'main');
    git('remote', 'add', 'origin', `${remote.url}.git`);
    addIssue(hub, remote, { number: 12, title: 'Export fails', labels: ['muster', 'P0'] });
    addIssue(hub, remote, { number: 15, title: 'Dark theme', labeller: 'visitor' });
    // Unless it was started from a terminal, VS Code takes PATH from a login shell.
    const env = { ...hub.env, MUSTER_AGENT_COMMAND: agent.command, VSCODE_CLI: '1' };
    // MCP needs the chat, whose control would replace the command center.
    const settings = { 'chat.disableAIFeatures': false, 'chat.agentsControl.enabled': 'hidden' };
    return { workspace: root, env, settings };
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

async function inBothThemes(name: string) {
  for (const theme of ['light', 'dark'] as const) {
    await vs.setTheme(theme);
    await vs.screenshot(`${name}-${theme}`);
  }
}

test('the Tasks view lists the labelled issues among the local tasks', async () => {
  await vs.setSideBarWidth(348);
  await expect
    .poll(() => treeText(vs, 'Tasks'))
    .toMatch(/GH-12: Export fails \(next · P0.*\n.*TASK_1.*\n.*GH-15: Dark theme \(waits for a label from someone/);
});

test('a run opens a draft, answers its review, and has landed once that is merged', async () => {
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
  await vs.treeRow('Runs', 'Add a cart').hover();
  await inBothThemes('github');

  const tip = pull.push('visitor', { 'theirs.txt': 'A stranger wrote this.\n' });
  await sync();
  await vs.toast('If you trust them, choose Sync Pull Request again').waitFor();
  await sync();
  await vs.dialog.getByText(`commits up to ${tip.slice(0, 7)}`).waitFor();
  await vs.screenshot('github-trust');
  await vs.dialog.getByRole('button', { name: 'Trust and Sync' }).click();
  await vs.toast('took in the commits of others').waitFor();

  pull.merge();
  await sync();
  await expect.poll(runs).toContain('Add a cart (landed');
});

test('a pull request is reviewed, and its review is posted once the person has read it', async () => {
  const pull = othersPull(hub, remote, 'maintainer', { 'sum.js': 'rows.slice(1).reduce(add);\n' });
  await vs.runCommand('Muster: Review a Pull Request…');
  await vs.enter('Review a Pull Request', '5');
  await vs.toast('1 finding').waitFor();
  await vs.contextMenu('Runs', 'Review #5: Add totals', 'Post Review to GitHub…');
  await vs.toast('Post this review on').waitFor();
  await expect.poll(vs.editorText).toContain('The first row is left out.');
  await inBothThemes('github-post');
  expect(pull.reviews).toEqual([]);
  await vs.toast('Post this review on').getByRole('button', { name: 'Post', exact: true }).click();
  await vs.toast('The review is posted.').waitFor();
  expect(pull.reviews).toMatchObject([{ threads: [{ path: 'sum.js', line: 1 }] }]);

  pull.push({ '.mcp.json': '{}\n' });
  Object.assign(pull, { author: hub.user('visitor'), headRepositoryOwner: hub.user('visitor') });
  await vs.runCommand('Muster: Review a Pull Request…');
  await vs.enter('Review a Pull Request', '5');
  const commit = pull.headRefOid.slice(0, 7);
  await vs.toast(`The change at ${commit} edits .mcp.json`).waitFor();
  await vs.screenshot('github-refused');
  await vs.toast('edits .mcp.json').getByRole('button', { name: 'Review a Commit…' }).click();
  await vs.enter('1/2', commit);
  await vs.pick('The Main Branch');
  await expect.poll(runs).toContain(`Review ${commit} (`);
});

test('the editor starts Muster’s MCP server and finds its tools', async () => {
  for (const action of ['Start Server', 'Show Output']) {
    await vs.runCommand('MCP: List Servers');
    await vs.pick('Muster');
    await vs.pick(action);
  }
  await expect.poll(vs.outputText).toContain('Discovered 8 tools');
  await vs.screenshot('github-mcp');
});
