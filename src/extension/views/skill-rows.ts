import { errorsIn } from '../../core/problem';
import type { SkillEntry } from '../../core/skills/catalog';
import { FORMATIONS, type Formation } from '../../core/skills/skill';
import type { Folder } from '../folder-contents';
import { FORMATION_LABELS } from '../formations';
import { joined } from '../lists';
import { ICONS, type Row } from './row';

export interface SkillTarget {
  /** This is unset in a window with no folder. */
  folder?: Folder;
  formation: Formation;
  entry?: SkillEntry;
}

export function skillRows(skills: SkillEntry[], folder: Folder | undefined): Row<SkillTarget>[] {
  if (skills.length === 0) return [];
  return FORMATIONS.map((formation) => ({
    id: formation,
    label: FORMATION_LABELS[formation].label,
    description: FORMATION_LABELS[formation].summary,
    can: ['formation'],
    target: { folder, formation },
    children: () => skills.filter((entry) => entry.formation === formation).map((entry) => skillRow(entry, folder)),
    expanded: true,
  }));
}

function skillRow(entry: SkillEntry, folder: Folder | undefined): Row<SkillTarget> {
  const { name, formation, description, builtIn, problems } = entry;
  const [error] = errorsIn(problems);
  return {
    id: name,
    label: name,
    description: error ? `line ${error.line}: ${error.message}` : joined(!builtIn && 'project', description),
    tooltip: [
      `${formation}/${name}, ${builtIn ? 'built in' : "this project's own"}`,
      description,
      ...problems.slice(0, 5).map(({ line, message }) => `Line ${line}: ${message}`),
    ],
    icon: error ? ICONS.failed : { id: FORMATION_LABELS[formation].icon },
    state: error && 'broken',
    can: ['skill', !error && 'launch', builtIn && 'copy'],
    open: 'muster.openSkill',
    target: { folder, formation, entry },
  };
}
