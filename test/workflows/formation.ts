import { expect } from 'vitest';
import { teamFacts } from '../../src/core/runner/team';
import type { MemoryHandler } from '../memory/agents';
import { type MemoryOptions, type MemoryProject, memoryProject, type Request } from '../memory/project';

/** Writes a file that holds its own name. It serves a scripted agent as well. */
export const writing = (path: string) => async (call) => `Wrote ${path}: ${await call.write(path, path)}`;

export const ownFile = (call) => writing(`${call.subject}/new.txt`)(call);
export const failing: MemoryHandler = (call) => call.fail({ message: 'API Error: 400' });
export const timingOut: MemoryHandler = (call) => call.fail({ kind: 'timeout', message: 'It was silent too long' });

export function expectInOrder(text: string, parts: string[]) {
  let rest = text;
  for (const part of parts) {
    expect(rest).toContain(part);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}

export const SQUAD_ROLES = {
  member: ({ subject }) => `REPORT-${subject}`,
  debater: ({ subject }) => `REPLY-${subject}`,
  synthesizer: () => 'SYNTHESIS',
};

export const named = (...ids: string[]) => ids.map((id) => ({ id }));
export const readers = (...ids: string[]) => ({ readonly: true, members: named(...ids) });

/** Each of these two members writes in the folder that has its name, but not in `old` there. */
export const SCOPED = { members: ['a', 'b'].map((id) => ({ id, scope: { include: id, exclude: `${id}/old` } })) };

export const byMember = (handlers: object) => (call) => (handlers[call.subject] ?? SQUAD_ROLES.member)(call);

/** Makes a squad in memory, whose agents only report unless `roles` says otherwise. */
export function memorySquad(skill: object, roles: Record<string, MemoryHandler> = {}, options: MemoryOptions = {}) {
  const p = memoryProject({ ...options, agent: { ...SQUAD_ROLES, ...roles } });
  return {
    ...p,
    launch: (request?: Request) => p.run({ skill: { formation: 'squad', ...skill }, task: 'Tidy up', ...request }),
    last: (role: string, subject = '') => p.calls.findLast((call) => call.role === role && call.subject === subject),
  };
}

/** Records what the runner does when it sees a lead spawn a teammate. Without `ok`, the teammate never ends. */
export function spawnTeammate(p: MemoryProject, name: string, ok?: boolean) {
  p.record(teamFacts(p.state(), { kind: 'spawn', name }));
  if (ok !== undefined) p.record(teamFacts(p.state(), { kind: 'teammate-ended', name, ok, summary: 'The end.' }));
}
