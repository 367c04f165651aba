import type { Fact, MemberStatus, Outcome } from '../journal/events';
import type { RunState } from '../journal/state';
import type { Brief } from '../prompts/sections';
import { bullets, compose, section } from '../prompts/sections';
import { debatePrompt, type MemberReport, memberPrompt, synthesisPrompt } from '../prompts/squad';
import type { SquadSkill } from '../skills/skill';
import { oneLine, short } from '../wording';
import type { Run } from './run';
import { type AssignedMember, assignMembers } from './shares';
import { askForReport } from './stages/consult';
import { briefOf, contribute, lastCommitOf } from './stages/contribution';
import { integrate, testedText } from './stages/integration';
import { concludeTask, owesChange } from './stages/no-change';
import { conversationOf } from './stages/work';

/** This holds all that a member has produced so far, in this job or an earlier one. */
interface MemberResult extends AssignedMember {
  report?: string;
  rebuttal?: string;
  /** This says why there is no report. */
  reason?: string;
  conversation?: string;
  head?: string;
}

/** Runs the members side by side, then their debate, then one synthesis. A later job does only what is missing. */
export async function squad(run: Run, skill: SquadSkill, only?: string): Promise<Outcome> {
  const brief = await briefOf(
    run,
    skill.members.some(({ readonly }) => readonly),
  );
  const assigned = await assignMembers(run, skill, brief);
  if ('blocked' in assigned) return { ok: false, message: `The task could not be divided: ${assigned.blocked}` };
  const earlier = await run.read('earlier', (state) => assigned.value.map(({ member }) => givenBy(state, member.id)));
  const results: MemberResult[] = assigned.value.map((member, index) => ({ ...member, ...earlier[index] }));
  const silent = results.filter(({ member, report }) => report === undefined && (only ?? member.id) === member.id);

  await Promise.all(silent.map((result) => runMember(run.nested(`member-${result.member.id}`), skill, brief, result)));
  const answered = results.filter(({ report }) => report !== undefined);
  const missing = results
    .filter(({ report }) => report === undefined)
    .map(({ member, reason }) => ({ name: member.name, reason: oneLine(reason ?? 'it did not run', 300) }));
  const tally = `${answered.length} of ${results.length} members answered`;
  const absences = missing.map(({ name, reason }) => `${name}: ${reason}`);
  const told = (...parts: (string | undefined)[]): string =>
    [tally, ...parts].filter(Boolean).join(', ') + (absences.length > 0 ? ` (${absences.join('; ')})` : '');
  if (answered.length === 0) return { ok: false, message: told() };

  const debaters = skill.debate.enabled && answered.length > 1 ? answered.filter(({ rebuttal }) => !rebuttal) : [];
  await Promise.all(
    debaters.map((result) => debate(run.nested(`debate-${result.member.id}`), skill, brief, result, answered)),
  );

  const commits = answered.flatMap(({ member, head }) =>
    head ? [{ subject: member.id, head, name: member.id, title: member.name }] : [],
  );
  const problem = commits.length > 0 ? await integrate(run.nested('integrate'), commits) : undefined;

  const { head, current } = await run.read('merged', (state) => ({
    head: state.head,
    // A synthesis that counts fewer answers is out of date: an earlier job got more, and failed to replace it.
    current: state.reports.get('synthesis.md')?.startsWith(tally),
  }));
  const news = answered.some((result) => silent.includes(result) || (debaters.includes(result) && result.rebuttal));
  if (news || !current) {
    const answer = await askForReport(run, 'synthesis', {
      role: 'synthesizer',
      subject: '',
      name: 'Synthesizer',
      log: 'synthesis',
      access: 'read',
      commit: head,
      prompt: compose(
        synthesisPrompt(skill, brief, answered.map(reportOf), missing),
        section('The Merge Failed', problem?.message),
      ),
    });
    if ('blocked' in answer)
      return { ok: false, message: `${told('no synthesis')}. The synthesizer failed: ${answer.blocked}` };
    const text = compose(`${tally}.`, bullets(absences), answer.value);
    run.record('synthesized', { kind: 'report.written', name: 'synthesis.md', text });
  }
  if (problem) return { ...problem, message: `${told()}. ${problem.message}` };
  // If a writer did not finish, the task is not done, so nothing lands or leaves the backlog by itself.
  const unbuilt = results.some(({ member, report }) => !member.readonly && report === undefined);
  if (unbuilt && (owesChange(run) || (commits.length > 0 && run.spec.land)))
    return { ok: false, message: told('so the work is incomplete') };
  if (owesChange(run)) {
    const outcome = await concludeSquadsTask(run.nested('task'), commits.length > 0, answered);
    if (commits.length === 0) return { ...outcome, message: `${told()}. ${outcome.message}` };
  }
  const writers = results.some(({ member }) => !member.readonly);
  return { ok: true, message: told(commits.length > 0 ? testedText(run) : writers ? 'no changes' : undefined) };
}

/** Where the task is not done, its writers count as failed, so that a resume gives it to them again. */
async function concludeSquadsTask(run: Run, changed: boolean, answered: MemberResult[]): Promise<Outcome> {
  const reports = answered.map(({ member, report }) => section(member.name, report));
  const outcome = await concludeTask(run, changed, reports);
  if (outcome.ok) return outcome;
  const writers = answered.filter(({ member }) => !member.readonly);
  run.record(
    'not-done',
    ...writers.map(
      ({ member: { id, name } }): Fact => ({
        kind: 'member.changed',
        id,
        name,
        status: 'failed',
        reason: outcome.message,
      }),
    ),
  );
  return outcome;
}

function givenBy(state: RunState, id: string): Omit<MemberResult, keyof AssignedMember> {
  const member = state.members.find((known) => known.id === id);
  return {
    report: member?.status === 'done' ? state.reports.get(`${id}.md`) : undefined,
    rebuttal: state.reports.get(`${id}-r2.md`),
    reason: member?.reason,
    conversation: conversationOf(state, id),
    head: lastCommitOf(state, id),
  };
}

function reportOf({ member, report, rebuttal }: MemberResult): MemberReport {
  return { id: member.id, name: member.name, report: report ?? '', rebuttal };
}

async function runMember(run: Run, skill: SquadSkill, brief: Brief, result: MemberResult): Promise<void> {
  const { member, share } = result;
  const { id, name } = member;
  const scope = share?.scope ?? member.scope;
  const changed = (status: MemberStatus, reason?: string): Fact => {
    return { kind: 'member.changed', id, name, status, reason, scope, task: share?.task };
  };
  // A member shows as running only once its agent starts, which may have to wait for a free slot.
  run.record('started', changed('pending'));
  const contribution = await contribute(
    run,
    {
      role: 'member',
      subject: id,
      name,
      log: id,
      member,
      access: member.readonly ? 'read' : 'write',
      scopes: [scope],
      prompt: memberPrompt(skill, member, brief, share),
    },
    result.reason,
  );
  Object.assign(result, { conversation: contribution.conversation, head: contribution.head });
  const { text, head, blocked } = contribution;
  const report: Fact[] = text === undefined ? [] : [{ kind: 'report.written', name: `${id}.md`, text }];
  if (blocked === undefined) {
    result.report = text;
    run.record('ended', ...report, changed('done'));
  } else {
    result.reason = `${oneLine(blocked, 240)}${head ? ` (its edits are kept, unmerged, as ${short(head)})` : ''}`;
    run.record('ended', ...report, changed('failed', result.reason));
  }
}

/** A member that fails here keeps its first report. */
async function debate(
  run: Run,
  skill: SquadSkill,
  brief: Brief,
  result: MemberResult,
  answered: MemberResult[],
): Promise<void> {
  const { member, share, conversation, head } = result;
  const others = answered
    .filter((other) => other !== result)
    .map((other) => ({ ...reportOf(other), rebuttal: undefined }));
  const answer = await askForReport(run, 'agent', {
    role: 'debater',
    subject: member.id,
    name: member.name,
    log: member.id,
    member,
    access: 'read',
    commit: head,
    prompt: debatePrompt(skill, member, others),
    continues: {
      conversation,
      recap: compose(memberPrompt(skill, member, brief, share), section('Your Report', result.report)),
    },
  });
  if ('value' in answer) result.rebuttal = answer.value;
  run.record(
    'ended',
    'value' in answer
      ? { kind: 'report.written', name: `${member.id}-r2.md`, text: answer.value }
      : {
          kind: 'remark.made',
          subject: member.id,
          text: `took no part in the debate: ${oneLine(answer.blocked, 300)}`,
        },
  );
}
