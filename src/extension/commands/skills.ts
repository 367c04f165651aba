import { readFileSync } from 'node:fs';
import type * as vscode from 'vscode';
import { previewRun } from '../../core/control/preview';
import { errorsIn } from '../../core/problem';
import { folded, nameProblem } from '../../core/skills/names';
import { FORMATIONS, type Formation } from '../../core/skills/skill';
import { copySkill, createSkill } from '../../core/skills/templates';
import type { Folder } from '../folder-contents';
import { FORMATION_LABELS } from '../formations';
import { editorHost, openAtLine } from '../host';
import { askText, inSteps, type PickerTitle, pick } from '../pickers';
import { ReadOnlyTexts } from '../read-only-texts';
import { registerCommands, trusted } from '../registration';
import type { TreeNode } from '../views/row-tree';
import type { SkillTarget } from '../views/skill-rows';
import type { Workspace } from '../workspace';
import { chooseFolder, chooseSavedFolder } from './folder-choice';
import { askRequest } from './launch-steps';

type SkillNode = TreeNode<SkillTarget>;

export function registerSkillCommands(context: vscode.ExtensionContext, workspace: Workspace): void {
  const texts = new ReadOnlyTexts('muster-text', 'Open this again from the Skills view.');
  context.subscriptions.push(texts);

  async function showNew(folder: Folder, file: string): Promise<void> {
    await openAtLine({ file, line: 1 });
    await workspace.read(folder);
  }

  async function newSkill(target?: SkillTarget): Promise<void> {
    const folder = await chooseFolder(workspace, 'New Skill', target?.folder);
    const { formation, name } = await askNewSkill(folder, target?.formation);
    await showNew(folder, createSkill(folder.root, formation, name));
  }

  registerCommands(context, {
    async openSkill({ row }: SkillNode) {
      const entry = row.target?.entry;
      if (!entry) return;
      const { formation, name, file } = entry;
      if (entry.builtIn) await texts.show(`built-in/${formation}/${name}.yaml`, readFileSync(file, 'utf8'));
      else await openAtLine({ file, line: errorsIn(entry.problems)[0]?.line ?? 1 });
    },
    ...trusted({
      newSkill: () => newSkill(),
      newSkillHere: ({ row }: SkillNode) => newSkill(row.target),
      async copySkill({ row: { target } }: SkillNode) {
        if (!target?.entry) return;
        const folder = await chooseFolder(workspace, 'Copy into Project', target.folder);
        await showNew(folder, copySkill(folder.root, target.entry));
      },
      async previewPrompts(node?: SkillNode) {
        const title = 'Preview Prompts';
        const { folder: given, entry } = node?.row.target ?? {};
        const folder = await chooseSavedFolder(workspace, title, given);
        const task = '(Your task goes here.)';
        const request = await askRequest(folder, { title, formations: FORMATIONS, entry, task });
        const prompts = await previewRun(folder.root, request, editorHost(context, folder.project));
        const sections = prompts.map((prompt) => `# ━━━━━━━━ ${prompt.title} ━━━━━━━━\n\n${prompt.text.trim()}\n`);
        await texts.show(`${request.formation}/${request.skill} prompts.md`, sections.join('\n'));
      },
    }),
  });
}

async function askNewSkill(
  folder: Folder,
  given: Formation | undefined,
): Promise<{ formation: Formation; name: string }> {
  const skill = { formation: given ?? 'unit', name: '' };

  async function askFormation(frame: PickerTitle): Promise<void> {
    const options = FORMATIONS.map((value) => {
      const { label, summary, icon } = FORMATION_LABELS[value];
      return { value, label, description: summary, icon, preferred: value === skill.formation };
    });
    skill.formation = await pick({ ...frame, placeholder: 'Choose a formation', options });
  }

  async function askName(frame: PickerTitle): Promise<void> {
    const own = folder.skills.filter(({ formation, builtIn }) => formation === skill.formation && !builtIn);
    skill.name = await askText({
      ...frame,
      prompt: `Name the skill. It is saved in .formation/${skill.formation}.`,
      check(name) {
        if (own.some((entry) => folded(entry.name) === folded(name))) return 'The project has a skill of that name.';
        const problem = nameProblem(name);
        return problem && `The name ${problem}.`;
      },
    });
  }

  await inSteps('New Skill', () => (given ? [askName] : [askFormation, askName]));
  return skill;
}
