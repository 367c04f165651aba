import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../editor/support/until.mjs';
import { startVSCode } from '../editor/support/workbench.mjs';
import { median, range, times } from './figures.mjs';
import { independent, inPlannedSandbox, runPlan } from './plans.mjs';
import { inSandbox, writeFiles } from './sandbox.mjs';

const AGENTS = 8;
const EVENTS = 500_000;
/** Events a second. With no limit the flood takes every core, and the editor waits its turn for one. */
const PACE = 10_000;
const SKILL = `readonly: true
debate: { enabled: false }
members:
${range(AGENTS)
  .map((index) => `  - { id: m${index}, name: Member ${index}, role: Reads }\n`)
  .join('')}`;

/** Waits for the file `go`, then prints at the pace that the file `pace` gives. Each text holds the time of its printing. */
const FLOOD_AGENT = `#!${process.execPath}
const { existsSync, readFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const line = (event) => JSON.stringify({ session_id: 'bench', ...event }) + '\\n';
const message = (type, block) => line({ type, message: { content: [block] } });
const print = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
async function flood() {
  await print(line({ type: 'system', subtype: 'init', model: 'bench' }));
  while (!existsSync(__dirname + '/go')) await sleep(20);
  const [start, msPerStep] = [Date.now(), ${3000 * AGENTS} / readFileSync(__dirname + '/pace', 'utf8')];
  const steps = process.env.MUSTER_ROLE === 'member' ? ${Math.ceil(EVENTS / AGENTS / 3)} : 0;
  for (let step = 0, text = ''; step < steps; step++) {
    const huge = process.env.MUSTER_SUBJECT === 'm0' && step === steps >> 1;
    text += message('assistant', { type: 'text', text: 'Printed at ' + Date.now() });
    text += message('assistant', { type: 'tool_use', id: 't' + step, name: 'Read', input: { file_path: step + '.txt' } });
    text += message('user', { type: 'tool_result', tool_use_id: 't' + step, content: 'x'.repeat(huge ? 1e7 : 200) });
    if (step % 10 !== 0 && step < steps - 1) continue;
    await print(text);
    text = '';
    const early = start + step * msPerStep - Date.now();
    if (early > 0) await sleep(early);
  }
  await print(line({ type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: 0.01 }));
}
if (process.argv.includes('--version')) console.log('benchmark agent');
else process.stdin.resume(), flood();
`;

/**
 * An extension beside Muster in its host. While `go` exists it notes the longest turn of the event loop, by the clock and
 * in processor time. It prints the time to a channel of its own if that was asked for, which shows what the Output view
 * takes with no Muster in between.
 */
const PROBE = {
  'package.json': JSON.stringify({
    name: 'probe',
    publisher: 'bench',
    version: '1.0.0',
    engines: { vscode: '^1.96.0' },
    main: 'probe.js',
    activationEvents: ['onStartupFinished'],
    contributes: { commands: [{ command: 'probe.print', title: 'Probe: Print the Time' }] },
  }),
  'probe.js': `const { existsSync, writeFileSync } = require('node:fs');
const delay = require('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 });
const vscode = require('vscode');
let measuring = false;
let channel;
let busiest = 0;
let used = 0;
setInterval(() => {
  const { user, system } = process.cpuUsage();
  busiest = Math.max(busiest, user + system - used);
  used = user + system;
}, 4);
vscode.commands.registerCommand('probe.print', () => {
  channel = vscode.window.createOutputChannel('Probe ' + process.hrtime.bigint() % 1000000n);
  channel.appendLine('The probe is ready.');
  channel.show(true);
});
exports.activate = () => setInterval(() => {
  if (measuring) channel?.appendLine('Printed at ' + Date.now());
  if (measuring === existsSync(__dirname + '/go')) return;
  measuring = !measuring;
  if (measuring) return (busiest = 0), delay.reset(), delay.enable();
  delay.disable();
  channel = undefined;
  writeFileSync(__dirname + '/blocked', JSON.stringify({ longest: delay.max / 1e6, busiest: busiest / 1e3 }));
}, 40);`,
};

/** In the page. At each redraw of the Output view, how long the oldest event that was not on screen yet has waited. */
function watchOutput() {
  const lines = document.querySelector('.output-view .view-lines');
  let newest = 0;
  window.waits = [];
  new MutationObserver(() => {
    const printed = Math.max(...(lines.textContent.match(/\d{13}/g) ?? []).map(Number));
    if (printed <= newest) return;
    window.waits.push(Date.now() - (newest || printed));
    newest = printed;
  }).observe(lines, { childList: true, subtree: true });
}

async function withEditor(options, use) {
  const vs = await startVSCode(options);
  try {
    await vs.openContainer();
    return await use(vs);
  } finally {
    await vs.stop();
  }
}

async function showRun(vs, title) {
  await vs.inlineAction('Runs', title, 'Show Output');
  await until(async () => (await vs.outputText()).includes(`${AGENTS - 1}][Start]`), 'the agents to start');
}

async function showProbe(vs) {
  await vs.runCommand('Probe: Print the Time');
  await until(async () => (await vs.outputText()).includes('The probe is ready'), 'the probe');
}

function mediansOf(samples) {
  const of = (figure) => Math.round(median(samples.map((sample) => sample[figure])));
  return { longest: of('longest'), busiest: of('busiest'), usual: of('usual'), worst: of('worst') };
}

function floodRows(runs) {
  return inSandbox({ '.formation/squad/flood.yaml': SKILL }, (sandbox) => {
    const companion = join(sandbox.dir, 'probe');
    const [agent, go, blocked] = ['agent.cjs', 'go', 'blocked'].map((name) => join(companion, name));
    writeFiles(companion, { ...PROBE, 'agent.cjs': FLOOD_AGENT });
    chmodSync(agent, 0o755);

    async function flood(vs, title, pace, show) {
      const args = [
        'run',
        '--formation',
        'squad',
        '--skill',
        'flood',
        '--task',
        title,
        '--max-parallel',
        '8',
        '--detach',
      ];
      await sandbox.muster(args, { MUSTER_AGENT_COMMAND: agent });
      await show(vs, title);
      await vs.page.evaluate(watchOutput);
      writeFiles(companion, { pace: String(pace), go: '' });
      await vs.toast(`${title}” is done`).waitFor({ timeout: 300_000 });
      rmSync(go);
      const turns = JSON.parse(await until(() => existsSync(blocked) && readFileSync(blocked, 'utf8'), 'the probe'));
      rmSync(blocked);
      const waits = await vs.page.evaluate('waits');
      assert.ok(waits.length > 5, 'The flood was not drawn as it came.');
      await vs.runCommand('Notifications: Clear All Notifications');
      return { ...turns, usual: median(waits), worst: Math.max(...waits) };
    }

    async function rowsAt(vs, pace, words) {
      const [ours, probes] = [[], []];
      for (const run of range(runs)) {
        ours.push(await flood(vs, `Flood ${run} at ${pace}`, pace, showRun));
        probes.push(await flood(vs, `Unseen ${run} at ${pace}`, pace, showProbe));
      }
      const [{ longest, busiest, usual, worst }, alone] = [ours, probes].map(mediansOf);
      return [
        {
          work: `The extension host during 500,000 events ${words}, with the Runs tree and the output shown`,
          measured: `${longest} ms at the longest, and at most ${busiest} ms of processor time in a turn; ${alone.longest} ms with no output of Muster’s shown`,
          target: 'never blocked over 50 ms',
          met: longest <= 50,
        },
        {
          work: 'An event of that flood, from the agent to the screen',
          measured: `${usual} ms in the middle, ${worst} ms at worst; the Output view alone takes ${alone.usual} and ${alone.worst} ms`,
          target: '250 ms',
          met: worst <= 250,
        },
      ];
    }

    return withEditor({ workspace: sandbox.root, companion }, async (vs) => {
      try {
        return [
          ...(await rowsAt(vs, PACE, `at ${PACE.toLocaleString('en')} a second`)),
          ...(await rowsAt(vs, Number.POSITIVE_INFINITY, 'as fast as they can be printed')),
        ];
      } finally {
        await sandbox.muster(['stop', '--all']);
      }
    });
  });
}

/** A repository with `size` copies of a finished pipeline run, and five times as many tasks. */
function history(sandbox, run, size) {
  const root = join(sandbox.dir, `history-${size}`);
  sandbox.git('init', '--quiet', root);
  writeFiles(root, { '.formation/config.yaml': '' });
  const journal = readFileSync(join(sandbox.root, '.git', 'muster', 'runs', run.id, 'journal.jsonl'), 'utf8');
  for (const index of range(size)) {
    const id = `20250101-000000-${index.toString(16).padStart(4, '0')}`;
    writeFiles(root, { [`.git/muster/runs/${id}/journal.jsonl`]: journal.replaceAll(run.id, id) });
  }
  for (const number of range(5 * size).map((index) => index + 1)) {
    const task = `id: TASK_${number}\ntitle: Number ${number}\npriority: P${number % 4}\n`;
    writeFiles(root, { [`.collaboration/tasks/backlog/TASK_${number}_bench.yaml`]: task });
  }
  return { root, size, samples: [] };
}

/** Activation as VS Code reports it, and the time until both trees have all of their rows, as the extension logs it. */
async function opening(vs, { root, size }) {
  const readings = (what) => vs.extensionLog().match(new RegExp(`(?<=Read ${what} in )\\d+`, 'g')) ?? [];
  const parts = [`${size} runs`, `${5 * size} tasks`].map((what) => ({ what, before: readings(what).length }));
  await vs.open(root);
  await vs.openContainer();
  await until(() => parts.every(({ what, before }) => readings(what).length > before), 'the trees', 120_000);
  if (size > 0) for (const view of ['Runs', 'Tasks']) await until(async () => (await vs.treeRows(view)).length > 1);
  await vs.runCommand('Developer: Show Running Extensions');
  const row = vs.page.locator('.runtime-extensions-editor .monaco-list-row').filter({ hasText: 'Muster' });
  const activation = Number(/\d+/.exec(await row.locator('.activation-time').innerText()));
  await vs.runCommand('View: Close All Editors');
  return { activation, trees: Math.max(...parts.map(({ what }) => Number(readings(what).at(-1)))) };
}

function historyRows(runs) {
  const workload = independent(6, 3);
  return inPlannedSandbox(workload, {}, async (sandbox) => {
    const { run } = await runPlan(sandbox, workload);
    const projects = [0, 100, 1000].map((size) => history(sandbox, run, size));
    await withEditor({ settings: { 'muster.agentCommand': process.execPath, 'git.enabled': false } }, async (vs) => {
      for (const _ of range(runs)) for (const project of projects) project.samples.push(await opening(vs, project));
    });
    const [empty, tenth, whole] = projects.map(({ samples }) => ({
      activation: median(samples.map(({ activation }) => activation)),
      trees: median(samples.map(({ trees }) => trees)),
    }));
    const row = (work, figure, base, of, most) => ({
      work,
      measured: `${whole[figure]} ms, ${times(whole[figure] / base[figure])} the ${base[figure]} ms ${of}`,
      target: `${most}×`,
      met: whole[figure] <= most * base[figure],
    });
    return [
      row('Activation with 1,000 past runs and 5,000 backlog tasks', 'activation', empty, 'of an empty project', 2),
      row('Reading them all for the trees', 'trees', tenth, 'at a tenth of the size', 10),
    ];
  });
}

export async function editorRows({ runs }) {
  return [...(await floodRows(runs)), ...(await historyRows(runs))];
}
