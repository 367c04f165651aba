import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startRun } from '../../src/core/control/start';
import { requireProject } from '../../src/core/project';
import { INSTALLATION } from '../support/project';
import { GOOD_ROLES, planOf } from '../support/roles';
import { type ScriptedAgent, startScriptedAgent } from '../support/scripted-agent';
import { startQueue, startWorker } from '../workers/loopback.mjs';
import type { Repository } from './support/repositories';
import { gate, sharedWindow, treeText, type Workbench } from './support/shared-window';

const writing = gate();
const stops: (() => Promise<unknown>)[] = [];
let queue: Awaited<ReturnType<typeof startQueue>>;
let agent: ScriptedAgent;
let repository: Repository;
let env: Record<string, string>;
let vs: Workbench;

sharedWindow(
  async (folders) => {
    queue = await startQueue(folders.dir);
    agent = await startScriptedAgent((call) => writing.passed.then(() => GOOD_ROLES[call.role](call)));
    repository = folders.repository('shop', {
      'plan.md': planOf({ T1: {}, T2: {} }),
      '.formation/config.yaml': 'check: "true"\nworkers: true\n',
    });
    const own = { MUSTER_QUEUE: queue.url, MUSTER_AGENT_COMMAND: agent.command };
    env = { ...own, PATH: process.env.PATH, HOME: folders.dir };
    return { workspace: repository.root, env: own };
  },
  (opened) => {
    vs = opened;
  },
);

afterAll(async () => {
  await Promise.all([...stops.map((stop) => stop()), agent?.close()]);
  await queue?.stop();
});

async function inBothThemes(name: string) {
  for (const theme of ['light', 'dark'] as const) {
    await vs.setTheme(theme);
    await vs.screenshot(`workers-${name}-${theme}`);
  }
}

test('the side bar shows a wait for workers, who is there, what each is doing, and a server that is away', async () => {
  await vs.pane('Skills').locator('.pane-header').click();
  await vs.pane('Workers').getByText('No worker is there').waitFor();
  const request = { plan: join(repository.root, 'plan.md'), yes: true };
  await startRun(requireProject(repository.root), request, { installation: INSTALLATION, env, notify: () => {} });
  await expect.poll(() => treeText(vs, 'Runs')).toContain('No worker is at');
  await inBothThemes('waiting');

  stops.push(await startWorker(join(env.HOME, 'first'), 2, env));
  await expect.poll(() => treeText(vs, 'Workers')).toMatch(/\(2 slots\)\n {2}T\d implementer.*\n {2}T\d implementer/);
  stops.push(await startWorker(join(env.HOME, 'second'), 1, env));
  await expect.poll(() => treeText(vs, 'Workers')).toContain('(idle · 1 slot)');
  await inBothThemes('busy');

  writing.open();
  await expect.poll(() => treeText(vs, 'Runs')).toContain('ready to land');
  await queue.stop();
  await vs.pane('Workers').getByText('cannot be used').waitFor();
  await expect.poll(() => treeText(vs, 'Workers')).toBe('');
});
