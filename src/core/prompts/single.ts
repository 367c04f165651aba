import type { SoloSkill, UnitSkill } from '../skills/skill';
import { noChangeSection } from './no-change';
import {
  type Brief,
  bullets,
  changesSection,
  compose,
  labelled,
  numberedSteps,
  outputText,
  READ_ONLY,
  roleText,
  section,
  taskSections,
  titled,
  UNATTENDED,
} from './sections';

export function singlePrompt(skill: UnitSkill | SoloSkill, brief: Brief): string {
  return compose(
    UNATTENDED,
    section('Role', compose(roleText(skill.role), skill.readonly && READ_ONLY)),
    section('Behavior', skill.behavior),
    skill.formation === 'solo' && viewpoints(skill),
    taskSections(brief),
    skill.readonly && changesSection(brief),
    section('Workflow', numberedSteps(skill.workflow)),
    section('Expected Output', outputText(skill.output)),
    noChangeSection(brief, !skill.readonly),
  );
}

function viewpoints({ analysisPrinciples, perspectives }: SoloSkill): string {
  const principles = analysisPrinciples.map(({ name, description }) => titled(name, description));
  const lenses = perspectives.map(({ name, lens, trigger }) =>
    [titled(name, lens), labelled('Take it when', trigger)].filter(Boolean).join('\n'),
  );
  const introduction =
    'Change viewpoint as you go. Take each one that applies, say which one a finding comes from, and where two disagree, decide between them.';
  return compose(
    section('Analysis Principles', principles),
    section('Perspectives', lenses.length > 0 && compose(introduction, bullets(lenses))),
  );
}
