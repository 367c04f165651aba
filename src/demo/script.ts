import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { textOf } from '../core/files';
import { OPINIONS, SYNTHESIS } from './council';
import { type Edits, PLAN, type ScriptedTask, TASKS } from './pipeline';
import type { ScriptedCall } from './scripted-session';

const PAUSE_MS = 550;
const NOTICE = "_Written by the demo's scripted agent. No model was called, and nothing was spent._";
const NO_SCRIPT = "The demo's scripted agent has no lines for this. .formation/config.yaml says how to use your own.";

/** Answers a call from its role, its subject and the files in its folder alone, so that any run can be resumed. */
export async function play(call: ScriptedCall): Promise<string | object> {
  call.spend(0);
  await pause(call);
  const task = TASKS[call.subject];
  const opinion = OPINIONS[call.subject];
  if (call.role === 'member' && opinion) return afterReading(call, opinion.reads, `${opinion.report}\n\n${NOTICE}`);
  if (call.role === 'debater' && opinion) return afterReading(call, [], `${opinion.rebuttal}\n\n${NOTICE}`);
  if (call.role === 'implementer' && task) return implement(call, task);
  if (call.role === 'reviewer' && task) return review(call, task);
  switch (call.role) {
    case 'synthesizer':
      return afterReading(call, [], `${SYNTHESIS}\n\n${NOTICE}`);
    case 'planner':
      call.say('The encoder and the month filter can be built side by side, and the command after both.');
      return afterReading(call, ['README.md', 'src/commands.js'], { plan: PLAN });
    case 'plan-reviewer':
      return afterReading(call, ['src/commands.js'], { problems: [] });
    case 'fixer':
      return fix(call, task);
    case 're-reviewer': {
      const verdicts = findingsIn(call).map((id) => ({ id, addressed: true, evidence: 'The last commit answers it.' }));
      return afterReading(call, [], { verdicts, findings: [] });
    }
    case 'reviewer':
    case 'final-reviewer':
      return afterReading(
        call,
        ['src/commands.js'],
        approval('The export does what was asked, and each part is tested.'),
      );
    default:
      return call.fail({ message: NO_SCRIPT });
  }
}

/** Waits so that a person can read along. `MUSTER_DEMO_PACE` scales the wait, and 0 drops it. */
function pause({ env, signal, subject }: ScriptedCall): Promise<void> {
  // Agents that work side by side should not move in step.
  const tempo = 1 + ((subject.at(-1)?.charCodeAt(0) ?? 0) % 4) / 8;
  return sleep(PAUSE_MS * tempo * Number(env.MUSTER_DEMO_PACE ?? 1), undefined, { signal });
}

async function afterReading<T>(call: ScriptedCall, paths: string[], reply: T): Promise<T> {
  for (const path of paths) {
    await call.read(path);
    await pause(call);
  }
  await pause(call);
  return reply;
}

async function edit(call: ScriptedCall, edits: Edits, summary: string): Promise<object> {
  for (const [path, content] of Object.entries(edits)) {
    if (!(await call.write(path, content))) return { status: 'BLOCKED', summary: `Writing ${path} was refused.` };
    await pause(call);
  }
  call.say(summary);
  return { status: 'DONE', summary };
}

async function implement(call: ScriptedCall, task: ScriptedTask): Promise<object> {
  await afterReading(call, task.reads, undefined);
  return edit(call, task.edits, task.summary);
}

function sourceOf(task: ScriptedTask): string {
  return Object.keys(task.edits)[0] ?? '';
}

/** Returns the task's flaw, if the flawed version is still in place. */
function flawIn(call: ScriptedCall, task: ScriptedTask | undefined): ScriptedTask['flaw'] {
  return task && textOf(join(call.cwd, sourceOf(task))) === task.edits[sourceOf(task)] ? task.flaw : undefined;
}

function approval(summary: string): object {
  return { spec: 'met', summary, findings: [] };
}

async function review(call: ScriptedCall, task: ScriptedTask): Promise<object> {
  await afterReading(call, Object.keys(task.edits), undefined);
  const finding = flawIn(call, task)?.finding;
  call.say(finding?.problem ?? task.review);
  return { ...approval(task.review), findings: finding ? [finding] : [] };
}

function findingsIn({ prompt }: ScriptedCall): string[] {
  return [...new Set(prompt.match(/\bF\d+\b/g))];
}

async function fix(call: ScriptedCall, task: ScriptedTask | undefined): Promise<object> {
  const flaw = flawIn(call, task);
  if (flaw) {
    await afterReading(call, Object.keys(flaw.edits), undefined);
    return edit(call, flaw.edits, flaw.summary);
  }
  // The finding is a person's comment. No script can do what it asks, so this leaves a note in the file that says so.
  const own = (task ? [task] : Object.values(TASKS).reverse()).flatMap(({ edits }) => Object.keys(edits));
  const path = own.find((file) => call.prompt.includes(`${file}:`)) ?? own[0] ?? '';
  const note = `// ${findingsIn(call).join(', ')}: a real agent would make the change here. This one is scripted.\n`;
  const edits = { [path]: `${await call.read(path)}\n${note}` };
  return edit(call, edits, `A scripted agent cannot do what the comment asks, so it left a note in ${path}.`);
}
