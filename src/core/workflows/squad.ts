import type { Fact, MemberStatus, Outcome } from '../journal/events';
import type { RunState } from '../journal/state';
import type { Brief } from '../prompts/sections';
import { bullets, compose, section } from '../prompts/sections';
import { debatePrompt, type MemberReport, memberPrompt, synthesisPrompt } from '../prompts/squad';
import type { SquadSkill } from '../skills/skill';
import { oneLine, short } from '../wording';
import { hear } from './consult';
import { briefOf, contribute, conversationOf, lastCommitOf } from './contribution';
import { integrate, testedText } from './integration';
import type { Run } from './run';
import { type Seated, seatMembers } from './shares';

/** A member and all that it has given so far, in this job or an earlier one. */
interface Voice extends Seated {
  report?: string;
  rebuttal?: string;
  /** Why there is no report. */
  reason?: string;
  conversation?: string;
  head?: string;
}

/** Members in parallel, again for the debate, one synthesis. A later job does only what is still missing. */
export async function squad(run: Run, skill: SquadSkill, only?: string): Promise<Outcome> {
  const brief = await briefOf(
    run,
    skill.members.some(({ readonly }) => readonly),
  );
  const seats = await seatMembers(run, skill, brief);
  if (!seats.ok) return { ok: false, message: `The task could not be divided: ${seats.reason}` };
  const earlier = await run.look('earlier', (state) => seats.value.map(({ member }) => givenBy(state, member.id)));
  const voices: Voice[] = seats.value.map((seat, index) => ({ ...seat, ...earlier[index] }));
  const silent = voices.filter(({ member, report }) => report === undefined && (only ?? member.id) === member.id);

  await Promise.all(silent.map((voice) => answer(run.scope(`member-${voice.member.id}`), skill, brief, voice)));
  const answered = voices.filter(({ report }) => report !== undefined);
  const missing = voices
    .filter(({ report }) => report === undefined)
    .map(({ member, reason }) => ({ name: member.name, reason: oneLine(reason ?? 'it did not run', 300) }));
  const tally = `${answered.length} of ${voices.length} members answered`;
  const absences = missing.map(({ name, reason }) => `${name}: ${reason}`);
  const told = (...parts: (string | undefined)[]): string =>
    [tally, ...parts].filter(Boolean).join(', ') + (absences.length > 0 ? ` (${absences.join('; ')})` : '');
  if (answered.length === 0) return { ok: false, message: told() };

  const debaters = skill.debate.enabled && answered.length > 1 ? answered.filter(({ rebuttal }) => !rebuttal) : [];
  await Promise.all(
    debaters.map((voice) => debate(run.scope(`debate-${voice.member.id}`), skill, brief, voice, answered)),
  );

  const commits = answered.flatMap(({ member, head }) =>
    head ? [{ subject: member.id, head, name: member.id, title: member.name }] : [],
  );
  const problem = commits.length > 0 ? await integrate(run.scope('integrate'), commits) : undefined;

  const { head, current } = await run.look('merged', (state) => ({
    head: state.head,
    // One that counts fewer answers was written before an earlier job heard more, and then failed to replace it.
    current: state.reports.get('synthesis.md')?.startsWith(tally),
  }));
  const news = answered.some((voice) => silent.includes(voice) || (debaters.includes(voice) && voice.rebuttal));
  if (news || !current) {
    const heard = await hear(run, 'synthesis', {
      role: 'synthesizer',
      subject: '',
      name: 'Synthesizer',
      log: 'synthesis',
      access: 'read',
      place: head === undefined ? undefined : { commit: head },
      prompt: compose(
        synthesisPrompt(skill, brief, answered.map(reportOf), missing),
        section('The Merge Failed', problem?.message),
      ),
    });
    if (!heard.ok) return { ok: false, message: `${told('no synthesis')}. The synthesizer failed: ${heard.reason}` };
    const text = compose(`${tally}.`, bullets(absences), heard.text);
    run.record('synthesized', { kind: 'report.written', name: 'synthesis.md', text });
  }
  if (problem) return { ...problem, message: `${told()}. ${problem.message}` };
  // With a share unbuilt the task is not done, so nothing lands or leaves the backlog without a person's look.
  const unbuilt = voices.some(({ member, report }) => !member.readonly && report === undefined);
  if (unbuilt && commits.length > 0 && (run.spec.land || run.spec.assignment.backlogId))
    return { ok: false, message: told('so the work is incomplete') };
  const writers = voices.some(({ member }) => !member.readonly);
  return { ok: true, message: told(commits.length > 0 ? testedText(run) : writers ? 'no changes' : undefined) };
}

function givenBy(state: RunState, id: string): Omit<Voice, keyof Seated> {
  const member = state.members.find((known) => known.id === id);
  return {
    report: member?.status === 'done' ? state.reports.get(`${id}.md`) : undefined,
    rebuttal: state.reports.get(`${id}-r2.md`),
    reason: member?.reason,
    conversation: conversationOf(state, id),
    head: lastCommitOf(state, id),
  };
}

function reportOf({ member, report, rebuttal }: Voice): MemberReport {
  return { id: member.id, name: member.name, report: report ?? '', rebuttal };
}

async function answer(run: Run, skill: SquadSkill, brief: Brief, voice: Voice): Promise<void> {
  const { member, share } = voice;
  const { id, name } = member;
  const scope = share?.scope ?? member.scope;
  const changed = (status: MemberStatus, reason?: string): Fact => {
    return { kind: 'member.changed', id, name, status, reason, scope, task: share?.task };
  };
  // It reads as running once its agent starts, which may have to wait for a place.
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
    voice.reason,
  );
  Object.assign(voice, { conversation: contribution.conversation, head: contribution.head });
  const { text, head } = contribution;
  const report: Fact[] = text === undefined ? [] : [{ kind: 'report.written', name: `${id}.md`, text }];
  if (contribution.ok) {
    voice.report = contribution.text;
    run.record('ended', ...report, changed('done'));
  } else {
    voice.reason = `${oneLine(contribution.reason, 240)}${head ? ` (its edits are kept, unmerged, as ${short(head)})` : ''}`;
    run.record('ended', ...report, changed('failed', voice.reason));
  }
}

/** A member that fails here keeps its first report. */
async function debate(run: Run, skill: SquadSkill, brief: Brief, voice: Voice, answered: Voice[]): Promise<void> {
  const { member, share, conversation, head } = voice;
  const others = answered
    .filter((other) => other !== voice)
    .map((other) => ({ ...reportOf(other), rebuttal: undefined }));
  const heard = await hear(run, 'agent', {
    role: 'debater',
    subject: member.id,
    name: member.name,
    log: member.id,
    member,
    access: 'read',
    place: head === undefined ? undefined : { commit: head },
    prompt: debatePrompt(skill, member, others),
    continues: {
      conversation,
      recap: compose(memberPrompt(skill, member, brief, share), section('Your Report', voice.report)),
    },
  });
  if (heard.ok) voice.rebuttal = heard.text;
  run.record(
    'ended',
    heard.ok
      ? { kind: 'report.written', name: `${member.id}-r2.md`, text: heard.text }
      : { kind: 'remark.made', subject: member.id, text: `took no part in the debate: ${oneLine(heard.reason, 300)}` },
  );
}
