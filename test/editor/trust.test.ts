import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Repository, task } from './support/repositories';
import { sharedWindow, treeText, type Workbench } from './support/shared-window';

let repository: Repository;
let vs: Workbench;

sharedWindow(
  (folders) => {
    repository = folders.repository('stranger', {
      'agent.sh': '#!/bin/sh\ntouch "$0.ran"\n',
      '.formation/config.yaml': 'agent: { command: ./agent.sh }\n',
      ...task('TASK_1', 'Add a cart'),
    });
    chmodSync(join(repository.root, 'agent.sh'), 0o755);
    return { workspace: repository.root, trust: true };
  },
  (opened) => {
    vs = opened;
  },
);

const agentRan = () => existsSync(join(repository.root, 'agent.sh.ran'));

test('Restricted Mode lists skills and tasks, and starts nothing', async () => {
  await vs.pane('Runs').getByRole('button', { name: 'Manage Workspace Trust' }).waitFor();
  await expect.poll(() => treeText(vs, 'Skills')).toContain('council');
  await expect.poll(() => treeText(vs, 'Tasks')).toContain('TASK_1: Add a cart');
  await vs.screenshot('restricted');
  for (const command of ['Launch Squad', 'Run Next Task', 'Start Scheduler', 'Check Set-up', 'Run Demo']) {
    await vs.runCommand('Notifications: Clear All Notifications');
    await vs.runCommand(`Muster: ${command}`);
    await vs.toast('only in a workspace that you trust').waitFor();
  }
  expect([repository.runs(), agentRan()]).toEqual([[], false]);
});

test("once trusted it offers a launch, and runs the repository's agent command only when asked to", async () => {
  await vs.pane('Runs').getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await vs.page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await vs.pane('Runs').locator('.welcome-view').getByRole('button', { name: 'Launch Squad' }).waitFor();
  await vs.page
    .locator('.monaco-modal-editor-block')
    .getByRole('button', { name: /^Close/ })
    .click();
  expect(agentRan()).toBe(false);
  await vs.runCommand('Muster: Check Set-up');
  await vs.quickRow('Agent claude').waitFor();
  expect(agentRan()).toBe(true);
});
