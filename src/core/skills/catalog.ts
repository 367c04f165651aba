import { basename, join } from 'node:path';
import { formationDir, type YamlFile, yamlFilesIn } from '../documents/folder';
import { readTextFile } from '../documents/text-file';
import { namesIn } from '../files';
import { errorsIn, InputError, messageOf, type Problem } from '../problem';
import { folded } from './names';
import { MAX_SKILL_BYTES, readSkill } from './reader';
import { FORMATIONS, type Formation, type Skill } from './skill';

/** A formation runs its default skill when none is named. */
export const DEFAULT_SKILLS: Record<Formation, string> = {
  unit: 'do',
  solo: 'analyze',
  squad: 'council',
  legion: 'forge',
  legacy: 'backlog',
  pipeline: 'ship',
};

export interface SkillEntry {
  formation: Formation;
  name: string;
  description: string;
  file: string;
  builtIn: boolean;
  /** This is unset if one of the problems is an error. */
  skill?: Skill;
  problems: Problem[];
}

interface SkillFile extends YamlFile {
  builtIn: boolean;
  /** These files of the project have the same name, such as `a.yml` beside `a.yaml`. */
  twins: string[];
}

/** Returns a `readSkill` that parses a file only when its text has changed, for a program that lists skills often. */
export function rememberingReader(): typeof readSkill {
  const known = new Map<string, { text: string; read: ReturnType<typeof readSkill> }>();
  return (text, file, formation) => {
    const before = known.get(file);
    const read = before?.text === text ? before.read : readSkill(text, file, formation);
    known.set(file, { text, read });
    return read;
  };
}

/** Sorts by formation, then the default first, then by name. A project's skill hides the built-in of its name. */
export function listSkills(root: string, builtInDir: string, parse: typeof readSkill = readSkill): SkillEntry[] {
  return FORMATIONS.flatMap((formation) => {
    try {
      return filesOf(root, builtInDir, formation).map((file) => entryOf(formation, file, parse));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const file = join(formationDir(root), formation);
      return [{ formation, name: formation, description: '', file, builtIn: false, problems: error.problems }];
    }
  });
}

/** Reads one skill and no other. Throws an `InputError` when it is unknown or broken. */
export function loadSkill(
  root: string,
  builtInDir: string,
  formation: Formation,
  name = DEFAULT_SKILLS[formation],
): { skill: Skill; file: string; warnings: Problem[] } {
  const files = filesOf(root, builtInDir, formation);
  const found = find(files, name);
  if (!found) {
    const elsewhere = formationOf(root, builtInDir, name);
    const hint = elsewhere ? ` The formation ${elsewhere} has a skill of that name.` : '';
    const known = files.map((file) => file.name).join(', ') || 'none';
    throw new InputError(`There is no ${formation} skill "${name}". Known: ${known}.${hint}`);
  }
  const { skill, file, problems } = entryOf(formation, found, readSkill);
  if (!skill) throw new InputError(`The skill "${found.name}" cannot be used.`, errorsIn(problems));
  return { skill, file, warnings: problems };
}

/** Returns the first of `FORMATIONS` that has a skill of this name. It reads no skill. */
export function formationOf(root: string, builtInDir: string, name: string): Formation | undefined {
  return FORMATIONS.find((formation) => find(filesOf(root, builtInDir, formation), name));
}

/** Returns the project's own skills of a formation, whatever the letter case of their folder. */
export function projectSkillFiles(root: string, formation: Formation): YamlFile[] {
  const dir = formationDir(root);
  try {
    return namesIn(dir)
      .filter((entry) => folded(entry) === formation)
      .flatMap((entry) => yamlFilesIn(join(dir, entry)));
  } catch (error) {
    const message = `This folder cannot be listed: ${messageOf(error)}`;
    const problem: Problem = { file: join(dir, formation), line: 1, message, severity: 'error' };
    throw new InputError(`The project's ${formation} skills cannot be found.`, [problem]);
  }
}

/** A name is only ever compared with what a folder holds, and never becomes a path. */
function find(files: SkillFile[], name: string): SkillFile | undefined {
  return files.find((file) => folded(file.name) === folded(name.trim()));
}

function filesOf(root: string, builtInDir: string, formation: Formation): SkillFile[] {
  const byName = new Map<string, SkillFile>();
  for (const file of yamlFilesIn(join(builtInDir, formation))) {
    byName.set(folded(file.name), { ...file, builtIn: true, twins: [] });
  }
  for (const file of projectSkillFiles(root, formation)) {
    const earlier = byName.get(folded(file.name));
    if (earlier && !earlier.builtIn) earlier.twins.push(file.file);
    else byName.set(folded(file.name), { ...file, builtIn: false, twins: [] });
  }
  const rank = (name: string): string => (name === DEFAULT_SKILLS[formation] ? '' : name);
  return [...byName].sort(([a], [b]) => (rank(a) < rank(b) ? -1 : 1)).map(([, file]) => file);
}

function entryOf(formation: Formation, { name, file, builtIn, twins }: SkillFile, parse: typeof readSkill): SkillEntry {
  const read = readTextFile(file, MAX_SKILL_BYTES);
  const { skill, problems: own } = 'problem' in read ? { problems: [read.problem] } : parse(read.text, file, formation);
  const message = `This file is ignored: ${basename(file)} has the same name. Rename or remove one.`;
  const problems = [...own, ...twins.map((twin): Problem => ({ file: twin, line: 1, message, severity: 'warning' }))];
  return { formation, name, description: skill?.description ?? '', file, builtIn, ...(skill && { skill }), problems };
}
