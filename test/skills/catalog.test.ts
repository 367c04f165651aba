import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InputError } from '../../src/core/problem';
import { formationOf, listSkills, loadSkill, rememberingReader } from '../../src/core/skills/catalog';
import { FORMATIONS, writes } from '../../src/core/skills/skill';
import { copySkill, createSkill } from '../../src/core/skills/templates';
import { folderWith } from '../documents/folders';
import { BUILT_INS } from './samples';

test("the built-ins read without a problem, each formation's default first", () => {
  const root = folderWith();
  const entries = listSkills(root, BUILT_INS);
  expect(entries.flatMap(({ problems }) => problems)).toEqual([]);
  expect(entries.map(({ formation, name }) => `${formation}/${name}`).join(' ')).toBe(
    'unit/do solo/analyze squad/council squad/blitz legion/forge legacy/backlog legacy/overnight pipeline/ship pipeline/sprint',
  );
  expect(entries.filter(({ skill }) => skill && !writes(skill)).map(({ name }) => name)).toEqual([
    'analyze',
    'council',
  ]);
  expect(FORMATIONS.map((formation) => loadSkill(root, BUILT_INS, formation).skill.name).join(' ')).toBe(
    'do analyze council forge backlog ship',
  );
  expect(loadSkill(root, BUILT_INS, 'pipeline', 'sprint').skill.limits).toEqual({
    maxParallel: 1,
    agentMinutes: 10,
    runMinutes: 30,
  });
});

test("a project's skill shadows a built-in, in any letter case and with either ending", () => {
  const root = folderWith({ '.formation/Unit/Do.YML': 'description: Ours\nextra: 1' });
  const file = join(root, '.formation/Unit/Do.YML');
  expect(listSkills(root, BUILT_INS).filter(({ formation }) => formation === 'unit')).toMatchObject([
    { file, builtIn: false, description: 'Ours' },
  ]);
  expect(loadSkill(root, BUILT_INS, 'unit')).toMatchObject({ file, warnings: [{ line: 2 }] });
});

test('listed again, only a changed skill is parsed again, and no warning doubles', () => {
  const root = folderWith({ '.formation/unit/a.yaml': 'description: One', '.formation/unit/a.yml': '' });
  const parse = rememberingReader();
  const list = () => listSkills(root, BUILT_INS, parse).filter(({ formation }) => formation === 'unit');
  const [first, second] = [list(), list()];
  expect(second).toEqual(first);
  expect(second[1]).toMatchObject({ description: 'One', problems: { length: 1 } });
  writeFileSync(join(root, '.formation/unit/a.yaml'), 'description: Two');
  const [builtIn, changed] = list();
  expect(builtIn?.skill).toBe(first[0]?.skill);
  expect(changed?.description).toBe('Two');
});

test('a broken skill stays listed, hides no other, and never gives way to the built-in', () => {
  const root = folderWith({
    '.formation/unit/do.yaml': 'name: do\ndescription: Fix: it',
    '.formation/unit/folder.yaml/x': '',
    '.formation/unit/good.yaml': '',
    '.formation/unit/.#good.yaml': '[',
    '.formation/unit/notes.md': '[',
  });
  const own = listSkills(root, BUILT_INS).filter(({ builtIn }) => !builtIn);
  expect(own.map(({ name, skill, problems }) => [name, Boolean(skill), problems.length])).toEqual([
    ['do', false, 1],
    ['folder', false, 1],
    ['good', true, 0],
  ]);
  expect(() => loadSkill(root, BUILT_INS, 'unit')).toThrow(/do\.yaml:2: .*unquoted colon/);
  expect(loadSkill(root, BUILT_INS, 'unit', 'good').warnings).toEqual([]);
});

test('a folder that cannot be listed is shown, and hides no other formation', () => {
  const root = folderWith({ '.formation/solo/mine.yaml': '' });
  symlinkSync('unit', join(root, '.formation/unit'));
  const entries = listSkills(root, BUILT_INS).filter(({ builtIn }) => !builtIn);
  expect(entries.map(({ name, problems }) => [name, problems.length])).toEqual([
    ['unit', 1],
    ['mine', 0],
  ]);
  expect(() => loadSkill(root, BUILT_INS, 'unit')).toThrow(InputError);
});

test('of two files with one name, the one that is ignored says so', () => {
  const root = folderWith({ '.formation/unit/a.yml': '', '.formation/unit/a.yaml': '' });
  expect(loadSkill(root, BUILT_INS, 'unit', 'a')).toMatchObject({
    file: join(root, '.formation/unit/a.yaml'),
    warnings: [{ file: join(root, '.formation/unit/a.yml') }],
  });
});

test('an unknown name lists the known ones and points to the formation that has it', () => {
  const root = folderWith();
  expect(() => loadSkill(root, BUILT_INS, 'squad', 'ship')).toThrow(
    'Known: council, blitz. The formation pipeline has',
  );
  expect([formationOf(root, BUILT_INS, 'Council'), formationOf(root, BUILT_INS, 'nope')]).toEqual(['squad', undefined]);
});

test('a name never leads out of its folder', () => {
  const root = folderWith({ 'outside.yaml': '', '.formation/unit/a.yaml': '' });
  for (const name of ['../../outside', join(root, 'outside'), '../solo/analyze', '']) {
    expect(() => loadSkill(root, BUILT_INS, 'unit', name)).toThrow('There is no unit skill');
    expect(() => createSkill(root, 'unit', name)).toThrow(InputError);
  }
});

test.each(FORMATIONS)('a new %s skill reads without a problem', (formation) => {
  const root = folderWith();
  const file = createSkill(root, formation, '007');
  expect(loadSkill(root, BUILT_INS, formation, '007')).toMatchObject({ file, warnings: [] });
});

test('a copy is exact, and neither a copy nor a new skill overwrites or shadows one of the project', () => {
  const root = folderWith({ '.formation/solo/Mine.yml': '' });
  const [original] = listSkills(root, BUILT_INS);
  expect(readFileSync(copySkill(root, original))).toEqual(readFileSync(original.file));
  expect(() => copySkill(root, original)).toThrow('already has');
  expect(() => createSkill(root, 'solo', 'mine')).toThrow('already has');
});

test('nothing is written through a link that leaves the project', () => {
  const [root, elsewhere] = [folderWith(), folderWith()];
  symlinkSync(elsewhere, join(root, '.formation'), 'junction');
  expect(() => createSkill(root, 'unit', 'a')).toThrow('leads out of the project');
  expect(readdirSync(elsewhere)).toEqual([]);
});
