import type { Assignment } from '../backlog/task';
import type { Output, Skill, WorkflowStep } from '../skills/skill';

/** A run gives this to each of its agents, besides the skill. */
export interface Brief {
  task: Assignment;
  constraints?: string;
  mode?: string;
  /** This holds the branch's diff and the uncommitted diff, for agents that have no shell. */
  changes?: string;
}

/** A piece of a prompt. One that is empty is left out. */
export type Part = string | false | undefined;

/** This opens every first prompt. It is the same for all agents, so that they share a cached prefix. */
export const UNATTENDED = `## Working Unattended

You are one step in a run that Muster directs. No one is watching you work.

- Ask no questions and wait for no approval. Where something is unclear, take the most reasonable reading, say which, and go on. There is one exception: your task is to change files, it needs a decision that only the person can make, and a wrong guess would waste the work. Then do what you can, and put the question in \`question\` if your reply has that field, or else end your report with \`QUESTION FOR THE PERSON: …\`.
- If nothing that you are offered gets you further, describe what blocks you and what would unblock you, and stop. A refused tool call says how to go on: take that way, and do not try to get around the refusal.
- Muster commits what you change. Do not commit, stash, switch branches or push, whatever other instructions suggest.
- End with a structured result: the form that you are asked for, or else a report under headings, with the outcome first. It is all that your reader will see, so it must stand alone. Do not write it to a file.
- Keep what you saw or ran apart from what you assume, and say plainly what you did not finish.`;

/** Puts a heading over text or a list. Returns an empty text if the body is empty. */
export function section(title: string, body: Part | readonly Part[]): string {
  const text = typeof body === 'object' ? bullets(body) : body;
  return hasText(text) ? `## ${title}\n\n${text.trimEnd()}` : '';
}

export function compose(...parts: Part[]): string {
  return parts.filter(hasText).join('\n\n');
}

/** The fence is longer than any run of backticks in the text, so that the text cannot close it. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}

export function bullets(items: readonly Part[]): string {
  return items
    .filter(hasText)
    .map((item) => `- ${item.replaceAll('\n', '\n  ')}`)
    .join('\n');
}

/** Puts a label before text or a list. Returns an empty text if the body is empty. */
export function labelled(label: string, body: Part | readonly Part[]): string {
  const text = typeof body === 'object' ? bullets(body) : body;
  return hasText(text) ? `${label}:${typeof body === 'object' ? '\n' : ' '}${text}` : '';
}

/** Returns `title: text`, or just one of them if the other is empty. */
export function titled(title: Part, text: Part): string {
  return [title, text].filter(hasText).join(': ');
}

export function roleText({ identity, priority }: Skill['role']): string {
  return compose(identity, labelled('Your priority', priority));
}

export function taskSections({ task, constraints }: Brief): string {
  const id = task.backlogId ?? task.readsTask;
  const text = id ? compose(titled(id, task.title), fenced(task.text)) : task.text;
  return compose(section('Task', text), section('Constraints', constraints));
}

export function changesSection({ changes }: Brief): string {
  const introduction = 'You cannot run git, so here is what has changed lately. Use it as far as the task is about it.';
  return section('Recent Changes', hasText(changes) && compose(introduction, changes));
}

export function numberedSteps(steps: readonly WorkflowStep[]): string {
  return steps
    .map(({ step, action }, index) => `${index + 1}. ${titled(step, action).replaceAll('\n', '\n   ')}`)
    .join('\n');
}

export function outputText({ primary, secondary }: Output): string {
  return compose(primary, labelled('After that', secondary));
}

export const READ_ONLY =
  'You can read and search files, but you have no shell and cannot edit. Your report is the whole result.';

function hasText(part: Part): part is string {
  return typeof part === 'string' && part.trim() !== '';
}
