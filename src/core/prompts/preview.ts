import type { RunSpec } from '../journal/events';
import type { Finding } from '../journal/state';
import { draftTask } from '../plans/draft';
import type { Role } from '../roles';
import { ANYWHERE } from '../scopes/scope';
import { attemptCount } from '../settings/attempts';
import type { Settings } from '../settings/settings';
import { budgetsOf, type SquadSkill } from '../skills/skill';
import { selectorPrompt } from './attempts';
import { briefText, fixerRecap, fixPrompt, goalOf, implementerPrompt, resolverPrompt } from './building';
import { leadPrompt } from './legion';
import { explorerPrompt, plannerPrompt, planReviewerPrompt } from './planning';
import { judgePrompt, reReviewerPrompt, reviewerPrompt, verifierPrompt } from './reviewing';
import { type Brief, compose } from './sections';
import { singlePrompt } from './single';
import { debatePrompt, dividerPrompt, memberPrompt, synthesisPrompt } from './squad';
import { abilitiesOf, folderSection, toolsSection } from './tools';

export interface Preview {
  title: string;
  text: string;
}

/** Returns the prompts of a run in order. Text that only a real run can give is a placeholder in angle brackets. */
export function promptsOf(spec: RunSpec, settings: Settings, changes: string | undefined, attached = ''): Preview[] {
  return callsOf(spec, settings, changes).map(({ title, text, continues, ...call }) => {
    const tools = toolsSection(abilitiesOf(call, settings.permissions, settings), settings);
    return { title, text: continues ? text : compose(text, attached, folderSection(spec.folder), tools) };
  });
}

type Call = Preview & Parameters<typeof abilitiesOf>[0] & { continues?: boolean };

function callsOf(spec: RunSpec, settings: Settings, changes: string | undefined): Call[] {
  const { skill, assignment: task, constraints, mode } = spec;
  const brief = { task, constraints, mode, changes };
  const access = skill.readonly ? 'read' : 'write';
  switch (skill.formation) {
    case 'unit':
    case 'solo': {
      const most = skill.formation === 'unit' && !skill.readonly ? attemptCount(settings) : 1;
      return [{ title: 'agent', role: 'agent', access, text: singlePrompt(skill, brief) }, ...selecting(spec, most)];
    }
    case 'legion':
      return [{ title: 'lead', role: 'lead', access, text: leadPrompt(skill, brief) }];
    case 'squad':
      return squadPrompts(skill, brief);
    default:
      return pipelinePrompts(spec, settings);
  }
}

function reader(role: Role, text: string, toolBudget?: number, occasion = ''): Call {
  return { title: role + occasion, role, access: 'read', toolBudget, text };
}

function selecting({ skill }: RunSpec, attempts: number): Call[] {
  const pair = [1, 2].map((number) => ({ number, head: '<its commit>', diff: '<its diff>', crossings: [] }));
  const text = selectorPrompt(skill, '<the brief>', '<the command>', pair);
  const occasion = `, where the tests cannot choose among ${attempts} attempts`;
  return attempts > 1 ? [reader('selector', text, budgetsOf(skill).reviewing, occasion)] : [];
}

function squadPrompts(skill: SquadSkill, brief: Brief): Call[] {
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
    ...(divide ? [reader('divider', dividerPrompt(skill, brief))] : []),
    ...members.map(
      (member): Call => ({
        title: `member ${member.id}`,
        role: 'member',
        access: member.readonly ? 'read' : 'write',
        text: memberPrompt(skill, member, brief, share),
      }),
    ),
    ...(debates ? members : []).map((member) => {
      const others = reports.filter(({ id }) => id !== member.id);
      return { ...reader('debater', debatePrompt(skill, member, others), undefined, ` ${member.id}`), continues: true };
    }),
    reader('synthesizer', synthesisPrompt(skill, brief, rebutted, [])),
  ];
}

const SOME_TASK = draftTask({
  id: 'T1',
  goal: '<a task of the plan>',
  accept: '<its acceptance>',
  verify: '<its command>',
  scope: { writable: ['<its files>'], forbidden: [] },
  line: 1,
});

const SOME_FINDING: Finding = {
  ...{ id: 'F1', subject: '', severity: 'important', problem: '<a finding>' },
  ...{ state: 'open', commit: '', round: 0, by: 'reviewer' },
};

function pipelinePrompts(spec: RunSpec, settings: Settings): Call[] {
  const { check } = settings;
  const { skill, plan } = spec;
  const { reading, writing, fixing, reviewing } = budgetsOf(skill);
  const goal = goalOf(spec);
  const writer = (role: Role, text: string, toolBudget: number, occasion: string, commands?: string[]): Call => ({
    ...reader(role, text, toolBudget, occasion),
    access: 'write',
    commands,
  });
  const planning = [
    reader('planner', plannerPrompt(spec, check)),
    reader('explorer', explorerPrompt(spec, '<the question>', goal), reading, ', for each of the planner’s questions'),
    reader('plan-reviewer', planReviewerPrompt(spec, check, '<the plan>'), reading),
  ];
  const tasks = plan?.plan.tasks ?? [SOME_TASK];
  const building = tasks.map((task) => {
    const dependencies = tasks
      .filter(({ id }) => task.depends.includes(id))
      .map((planned) => ({ id: planned.id, planned, status: 'done' as const, fixRounds: 0, report: '<its report>' }));
    const brief = briefText(
      task,
      { goal, constraints: [plan?.plan.constraints ?? '', spec.constraints ?? ''], check },
      dependencies,
    );
    const verify = [task.verify ?? check].filter((command) => command !== undefined);
    return task.readonly
      ? reader('explorer', explorerPrompt(spec, brief), task.budget ?? reading, ` ${task.id}`)
      : writer('implementer', implementerPrompt(skill, brief), task.budget ?? writing, ` ${task.id}`, verify);
  });
  const brief = '<the task’s brief>';
  const work = { brief, report: '<the implementer’s report>', points: [] };
  const part = { text: '<the diff>', number: 1, of: 1 };
  const findings = [SOME_FINDING];
  const history = ['<each round so far>'];
  const terms = { scopes: [ANYWHERE], verify: ['<the task’s command>'] };
  const fix = compose(fixerRecap(skill, brief, history), fixPrompt(skill, findings, '<what is red>', terms, false));
  const fixed = { ...work, report: '<the fixer’s report>' };
  const whole = { brief: '<the goal and the tasks>', points: [] };
  return [
    ...(plan ? [] : planning),
    ...building,
    ...selecting(spec, Math.max(...tasks.map((task) => attemptCount(settings, task)))),
    reader('reviewer', reviewerPrompt(skill, 'reviewer', work, part), reviewing, ', for each writing task'),
    { ...reader('verifier', verifierPrompt(skill, brief, '<the doubt>'), reading, ', for a doubt'), access: 'run' },
    writer('fixer', fix, fixing, ', in each fix round'),
    reader('re-reviewer', reReviewerPrompt(skill, findings, fixed, part), reviewing, ', after a fix'),
    reader(
      'judge',
      judgePrompt(skill, brief, findings, history, '<the occasion>'),
      reviewing,
      ', after the last round',
    ),
    writer(
      'resolver',
      resolverPrompt(skill, brief, ['<the files>'], ['<the other tasks>'], terms),
      fixing,
      ', for a conflict',
    ),
    reader('final-reviewer', reviewerPrompt(skill, 'final-reviewer', whole, part), reviewing),
  ];
}
