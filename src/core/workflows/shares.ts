import type { Brief } from '../prompts/sections';
import { dividerPrompt, type Share } from '../prompts/squad';
import { describeScope, mayOverlap, pathProblem, widens } from '../scopes/scope';
import type { SquadMember, SquadSkill } from '../skills/skill';
import type { Run } from './run';
import { type Consulted, consult } from './stages/consult';
import { type ReportedShare, requiring, SHARES } from './stages/replies';

export interface AssignedMember {
  member: SquadMember;
  share?: Share;
}

/** Decides which members work, and on what. With `divide`, a member that gets no share does not start. */
export async function assignMembers(run: Run, skill: SquadSkill, brief: Brief): Promise<Consulted<AssignedMember[]>> {
  if (!skill.divide) return { value: skill.members.map((member) => ({ member })) };
  const earlier = await run.read('earlier-shares', (state) => state.members);
  if (earlier.length > 0) {
    const value = skill.members.flatMap((member) => {
      const { task, scope } = earlier.find(({ id }) => id === member.id) ?? {};
      return task !== undefined && scope ? [{ member, share: { task, scope } }] : [];
    });
    return { value };
  }
  // A set-up or a hook that cannot work is found before the divider is paid.
  if (skill.members.some(({ readonly }) => !readonly))
    await run.step('warm-up', ({ worktrees, branch }) => worktrees.warmUp(branch.head, 1));
  const divided = await consult(
    run,
    'divider',
    {
      role: 'divider',
      subject: '',
      name: 'Divider',
      log: 'divider',
      access: 'read',
      prompt: dividerPrompt(skill, brief),
    },
    requiring(SHARES, ({ shares }) => problemWith(skill, shares)),
  );
  return 'blocked' in divided ? divided : { value: assignedBy(skill, divided.value.shares) };
}

function assignedBy(skill: SquadSkill, shares: ReportedShare[]): Required<AssignedMember>[] {
  return skill.members.flatMap((member) => {
    const given = shares.find((share) => share.member === member.id);
    if (!given) return [];
    const writable = given.writable.length > 0 ? given.writable : member.scope.writable;
    return [{ member, share: { task: given.task, scope: { writable, forbidden: member.scope.forbidden } } }];
  });
}

function problemWith(skill: SquadSkill, shares: ReportedShare[]): string | undefined {
  if (shares.length === 0) return 'no member has a share';
  for (const [index, { member, writable }] of shares.entries()) {
    if (!skill.members.some(({ id }) => id === member)) return `there is no member "${member}"`;
    if (shares.findIndex((share) => share.member === member) < index) return `"${member}" has two shares`;
    const bad = writable.find(pathProblem);
    if (bad !== undefined) return `the path "${bad}" ${pathProblem(bad)}`;
  }
  const writers = assignedBy(skill, shares).filter(({ member }) => !member.readonly);
  for (const [index, { member, share }] of writers.entries()) {
    if (member.scope.writable.length > 0 && widens(share.scope, [member.scope])) {
      return `"${member.id}" may only be given ${describeScope(member.scope)}`;
    }
    const rival = writers.slice(0, index).find((other) => mayOverlap(other.share.scope, share.scope));
    if (rival) return `the files of "${rival.member.id}" and "${member.id}" overlap`;
  }
  return undefined;
}
