import type { RunSpec } from '../journal/events';
import type { Finding } from '../journal/state';
import type { PlanTask } from '../plans/plan';
import { ANYWHERE } from '../scope';
import type { Settings } from '../settings/settings';
import type { SquadSkill } from '../skills/skill';
import { briefText, fixerRecap, fixPrompt, implementerPrompt, resolverPrompt } from './building';
import { leadPrompt } from './legion';
import { explorerPrompt, plannerPrompt, planReviewerPrompt } from './planning';
import { judgePrompt, reReviewerPrompt, reviewerPrompt, verifierPrompt } from './reviewing';
import { type Brief, compose } from './sections';
import { singlePrompt } from './single';
import { debatePrompt, dividerPrompt, memberPrompt, synthesisPrompt } from './squad';

export interface Preview {
  title: string;
  text: string;
}

/** The prompts of a run in order. What only the run itself can tell stands in angle brackets. */
export function promptsOf(spec: RunSpec, settings: Settings, changes: string | undefined): Preview[] {
  const { skill, assignment: task, constraints, mode } = spec;
  const brief = { task, constraints, mode, changes };
  switch (skill.formation) {
    case 'unit':
    case 'solo':
      return [{ title: 'agent', text: singlePrompt(skill, brief) }];
    case 'legion':
      return [{ title: 'lead', text: leadPrompt(skill, brief) }];
    case 'squad':
      return squadPrompts(skill, brief);
    default:
      return pipelinePrompts(spec, settings);
  }
}

function squadPrompts(skill: SquadSkill, brief: Brief): Preview[] {
  const { members, divide } = skill;
  const debates = skill.debate.enabled && members.length > 1;
  const share = divide
    ? { task: '<its share of the task>', scope: { writable: ['<its files>'], forbidden: [] } }
    : undefined;
  const reports = members.map(({ id, name }) => ({ id, name, report: `<the report of ${name}>` }));
  const rebutted = reports.map((report) => ({
    ...report,
    rebuttal: debates ? `<the rebuttal of ${report.name}>` : undefined,
  }));
  return [
    ...(divide ? [{ title: 'divider', text: dividerPrompt(skill, brief) }] : []),
    ...members.map((member) => ({ title: `member ${member.id}`, text: memberPrompt(skill, member, brief, share) })),
    ...(debates ? members : []).map((member) => {
      const others = reports.filter(({ id }) => id !== member.id);
      return { title: `debater ${member.id}`, text: debatePrompt(skill, member, others) };
    }),
    { title: 'synthesizer', text: synthesisPrompt(skill, brief, rebutted, []) },
  ];
}

const SOME_TASK: PlanTask = {
  ...{ id: 'T1', goal: '<a task of the plan>', details: '', accept: '<its acceptance>', verify: '<its command>' },
  ...{
    files: [],
    readonly: false,
    scope: { writable: ['<its files>'], forbidden: [] },
    rules: [],
    depends: [],
    line: 1,
  },
};

const SOME_FINDING: Finding = {
  ...{ id: 'F1', subject: '', severity: 'important', problem: '<a finding>' },
  ...{ state: 'open', commit: '', round: 0, by: 'reviewer' },
};

function pipelinePrompts(spec: RunSpec, { check }: Settings): Preview[] {
  const { skill, plan } = spec;
  const planning = [
    { title: 'planner', text: plannerPrompt(spec, check) },
    { title: 'explorer, for each of the planner’s questions', text: explorerPrompt(spec, '<the question>') },
    { title: 'plan-reviewer', text: planReviewerPrompt(spec, check, '<the plan>') },
  ];
  const tasks = plan?.plan.tasks ?? [SOME_TASK];
  const building = tasks.map((task) => {
    const dependencies = tasks
      .filter(({ id }) => task.depends.includes(id))
      .map((planned) => ({ id: planned.id, planned, status: 'done' as const, fixRounds: 0, report: '<its report>' }));
    const text = briefText(task, [plan?.plan.constraints ?? '', spec.constraints ?? ''], dependencies);
    return task.readonly
      ? { title: `explorer ${task.id}`, text: explorerPrompt(spec, text) }
      : { title: `implementer ${task.id}`, text: implementerPrompt(skill, text) };
  });
  const brief = '<the task’s brief>';
  const work = { brief, report: '<the implementer’s report>', points: [] };
  const part = { text: '<the diff>', number: 1, of: 1 };
  const findings = [SOME_FINDING];
  const history = ['<each round so far>'];
  return [
    ...(plan ? [] : planning),
    ...building,
    { title: 'reviewer, for each writing task', text: reviewerPrompt(skill, 'reviewer', work, part) },
    { title: 'verifier, for a doubt', text: verifierPrompt(skill, brief, '<the doubt>') },
    {
      title: 'fixer, in each fix round',
      text: compose(fixerRecap(skill, brief, history), fixPrompt(skill, findings, '<what is red>', [ANYWHERE], false)),
    },
    { title: 're-reviewer, after a fix', text: reReviewerPrompt(skill, findings, [], part) },
    { title: 'judge, after the last round', text: judgePrompt(skill, brief, findings, history, '<the occasion>') },
    {
      title: 'resolver, for a conflict',
      text: resolverPrompt(skill, brief, ['<the files>'], ['<the other tasks>'], [ANYWHERE]),
    },
    {
      title: 'final-reviewer',
      text: reviewerPrompt(skill, 'final-reviewer', { brief: '<the goal and the tasks>', points: [] }, part),
    },
  ];
}
