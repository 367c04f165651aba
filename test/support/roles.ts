import assert from 'node:assert';
import type { AgentHandler } from './scripted-agent';

// Replies and handlers for scripted agents, in a real project or one in memory.

export const DONE = { status: 'DONE', summary: 'Did it.' };
export const CLEAN = { spec: 'met', summary: 'Fine.', findings: [] };

export const finding = (problem: string, more = {}) => ({ severity: 'important', problem, ...more });
export const objecting = (...findings: object[]) => ({ ...CLEAN, findings });

/** The ids of the findings that a prompt lists. */
export const findingsIn = (prompt: string) => [...prompt.matchAll(/^- (F\d+) \(/gm)].map(([, id]) => id);

/** Task `T1` writes `T1.txt` and is verified by its being there, unless its keys say otherwise. */
export function planOf(tasks: Record<string, Record<string, string | number | boolean>>) {
  const sections = Object.entries(tasks).map(([id, given]) => {
    const keys = given.readonly
      ? given
      : { accept: `${id}.txt exists`, verify: `test -f ${id}.txt`, writable: `${id}.txt`, ...given };
    return [`### ${id}: Make ${id}`, ...Object.entries(keys).map(([key, value]) => `- ${key}: ${value}`)].join('\n');
  });
  return `# The plan\n\n## Global Constraints\nKeep it simple.\n\n${sections.join('\n\n')}\n`;
}

let edits = 0;

/** Agents that do their part without fault. */
export const GOOD_ROLES: Record<string, AgentHandler> = {
  'plan-reviewer': () => ({ problems: [] }),
  explorer: () => ({ status: 'DONE', summary: 'It is in README.md:1.' }),
  implementer: async (call) => {
    await call.write(`${call.subject}.txt`, `${call.subject}\n`);
    return DONE;
  },
  fixer: async (call) => {
    await call.write(`${call.subject || 'T1'}.txt`, `fixed ${++edits}\n`);
    return DONE;
  },
  reviewer: () => CLEAN,
  'final-reviewer': () => CLEAN,
  're-reviewer': ({ prompt }) => ({
    verdicts: findingsIn(prompt).map((id) => ({ id, addressed: true, evidence: 'Gone.' })),
    findings: [],
  }),
};

/** Gives each call the next handler or reply, and the last from then on. */
export function inTurn(...turns: (AgentHandler | object | string)[]): AgentHandler {
  let next = 0;
  return (call) => {
    const turn = turns[Math.min(next++, turns.length - 1)];
    return typeof turn === 'function' ? turn(call) : turn;
  };
}

/** An agent that writes these files, each of which must be allowed, and then gives the reply. */
export const writing =
  (files: Record<string, string>, reply: object = DONE): AgentHandler =>
  async (call) => {
    for (const [path, text] of Object.entries(files)) assert(await call.write(path, text), `${path} was refused.`);
    return reply;
  };

/** The reply of a writer that cannot go on without these paths. */
export const needing = (...paths: string[]) => ({
  status: 'BLOCKED',
  summary: 'I need more.',
  needs: paths.map((path) => ({ path, why: 'The feature is listed there' })),
});

/** An implementer that does its part without fault, except in the tasks that have a handler here. */
export const byTask =
  (handlers: Record<string, AgentHandler>): AgentHandler =>
  (call) =>
    (handlers[call.subject] ?? GOOD_ROLES.implementer)(call);

/** A re-reviewer that finds these findings addressed, and the others not. */
export const addressing =
  (...ids: string[]): AgentHandler =>
  ({ prompt }) => ({ verdicts: findingsIn(prompt).map((id) => ({ id, addressed: ids.includes(id) })), findings: [] });

/** A judge that gives this decision on every finding. */
export const ruling =
  (decision: string): AgentHandler =>
  ({ prompt }) => ({
    rulings: findingsIn(prompt).map((id) => ({ id, decision, why: 'my reason', costIfWrong: 'little' })),
  });

/** Returns the prompt of the role's last call. */
export const promptOf = ({ calls }: { calls: { role: string; prompt: string }[] }, role: string) =>
  calls.findLast((call) => call.role === role).prompt;
