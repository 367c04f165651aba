import { waitsFor } from '../../core/backlog/order';
import type { RunRequest } from '../../core/control/request';
import { errorsIn, InputError } from '../../core/problem';
import { compose } from '../../core/prompts/sections';
import type { SkillEntry } from '../../core/skills/catalog';
import { FORMATIONS, type Formation } from '../../core/skills/skill';
import type { Folder } from '../folder-contents';
import { FORMATION_LABELS } from '../formations';
import { joined } from '../lists';
import { askText, inSteps, type PickerTitle, pick } from '../pickers';

/** More would slow the picker down. Any task can still be named by typing its id. */
const MOST_TASKS = 500;

export const TAKE_A_TASK = FORMATIONS.filter((formation) => formation !== 'legacy');

export interface Launch {
  title: string;
  formations: readonly Formation[];
  /** The person is not asked for whichever of these are given. */
  entry?: SkillEntry;
  task?: string;
  plan?: string;
  attach?: string[];
  /** This says what the person has pointed at, and follows their own words in the task. */
  about?: string;
  /** The box for those words opens with this text. */
  suggestion?: string;
}

/** Asks for the skill, mode and task that are not given yet. The pickers open on what was chosen `last` time. */
export async function askRequest(folder: Folder, launch: Launch, last: RunRequest = {}): Promise<RunRequest> {
  // The given skill may have been saved since its row was drawn.
  const entries = launch.entry
    ? [folder.skills.find(({ file }) => file === launch.entry?.file) ?? launch.entry]
    : folder.skills.filter((one) => launch.formations.includes(one.formation));
  const isLast = ({ name, formation }: SkillEntry): boolean => name === last.skill && formation === last.formation;
  let entry = entries.find(isLast) ?? entries[0];
  if (!entry) throw new InputError('There is no skill to launch. Install Muster again to get its own back.');
  const chosen = (): SkillEntry => entry as SkillEntry;
  let { mode, land } = last;
  let { task } = launch;

  const modes = (): [string, string][] => {
    const { skill } = chosen();
    return skill?.formation === 'squad' ? Object.entries(skill.modes) : [];
  };
  const isScheduler = (): boolean => chosen().formation === 'legacy';

  async function askSkill(frame: PickerTitle): Promise<void> {
    const options = entries.map((value) => ({
      value,
      label: value.name,
      description: joined(!value.builtIn && 'project', errorsIn(value.problems)[0]?.message ?? value.description),
      icon: value.skill ? FORMATION_LABELS[value.formation].icon : 'error',
      group: launch.formations.length > 1 ? FORMATION_LABELS[value.formation].label : undefined,
      preferred: value === entry,
    }));
    entry = usable(await pick({ ...frame, placeholder: 'Choose a skill', options }));
  }

  async function askMode(frame: PickerTitle): Promise<void> {
    const options = modes().map(([value, description]) => ({
      value,
      label: value,
      description,
      preferred: value === mode,
    }));
    mode = await pick({ ...frame, placeholder: 'Choose a mode', options });
  }

  async function askWork(frame: PickerTitle): Promise<void> {
    const { about, suggestion } = launch;
    task =
      about === undefined
        ? await askTask(frame, folder, chosen().formation === 'pipeline' ? 'goal' : 'task')
        : compose(
            await askText({ ...frame, prompt: 'What should be done?', value: frame.draft?.text ?? suggestion }),
            about,
          );
  }

  async function askLanding(frame: PickerTitle): Promise<void> {
    const options = [
      { value: false, label: 'Keep on a Branch', description: 'You review and land the work', icon: 'git-branch' },
      { value: true, label: 'Land Each Task', description: 'Merge it as soon as it has passed', icon: 'git-merge' },
    ].map((option) => ({ ...option, preferred: option.value === land }));
    land = await pick({ ...frame, placeholder: 'What should become of finished tasks?', options });
  }

  if (entries.length === 1) usable(entry);
  await inSteps(launch.title, () => [
    ...(entries.length > 1 ? [askSkill] : []),
    ...(modes().length > 1 ? [askMode] : []),
    ...(isScheduler() ? [askLanding] : launch.task === undefined && launch.plan === undefined ? [askWork] : []),
  ]);
  return {
    formation: chosen().formation,
    skill: chosen().name,
    mode: modes().length > 1 ? mode : undefined,
    ...(isScheduler() ? { land } : { task, plan: launch.plan, attach: launch.attach }),
  };
}

function usable(entry: SkillEntry): SkillEntry {
  if (entry.skill) return entry;
  throw new InputError(`The skill "${entry.name}" cannot be used.`, errorsIn(entry.problems));
}

function askTask(frame: PickerTitle, { backlog }: Folder, noun: string): Promise<string> {
  const tasks = backlog?.tasks ?? [];
  const options = tasks
    .filter(({ status }) => status === 'backlog')
    .slice(0, MOST_TASKS)
    .map((task) => {
      const unmet = waitsFor(task, tasks);
      const description = joined(unmet.length > 0 && `waits for ${unmet.join(', ')}`, task.priority);
      return { value: task.id, label: `${task.id}: ${task.title}`, description, icon: 'checklist', group: 'Backlog' };
    });
  if (options.length === 0) return askText({ ...frame, prompt: `Describe the ${noun}.` });
  const typed = { description: `Use this text as the ${noun}`, value: (text: string): string => text };
  return pick({ ...frame, placeholder: `Describe the ${noun}, or choose one from the backlog`, options, typed });
}
