import { join } from 'node:path';
import { listSkills } from '../../core/skills/catalog';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { INSTALLATION, projectRoot } from '../host';
import { table } from '../table';
import type { Terminal } from '../terminal';

export function skills(terminal: Terminal): number {
  const entries = listSkills(projectRoot(), join(INSTALLATION, 'skills'));
  const problems = entries.flatMap((entry) => entry.problems);
  const listed = entries.map(({ formation, name, description, file, builtIn, skill }) => {
    const modes = skill?.formation === 'squad' ? Object.keys(skill.modes) : [];
    return { formation, name, description, modes, file, builtIn, broken: !skill };
  });
  terminal.result({ skills: listed, problems }, (paint) =>
    table([
      ['FORMATION', 'SKILL', 'FROM', 'DESCRIPTION'].map((title) => paint('dim', title)),
      ...listed.map(({ formation, name, description, modes, builtIn, broken }) => [
        formation,
        paint('bold', oneLine(name)),
        builtIn ? 'built in' : 'project',
        broken
          ? paint('red', 'broken: see below')
          : `${oneLine(description)} ${modes.length > 0 ? paint('dim', oneLine(`(modes: ${modes.join(', ')})`)) : ''}`,
      ]),
    ]),
  );
  terminal.listProblems(problems);
  return EXIT.done;
}
