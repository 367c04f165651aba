import { queueOrder } from '../backlog/order';
import { readBacklog } from '../backlog/reader';
import { findSecrets } from '../find-secrets';
import { checkoutGit } from '../git/checkout';
import { recentChanges } from '../git/recent-changes';
import type { RunSpec } from '../journal/events';
import { describeProblem } from '../problem';
import { findProject } from '../project';
import { attachedSection } from '../prompts/attached';
import { type Preview, promptsOf } from '../prompts/preview';
import { redact } from '../secrets';
import type { SchedulerSkill } from '../skills/skill';
import { readToAttach } from './attach';
import { withFreshTask } from './fresh-task';
import type { Host } from './host';
import { withoutLanded } from './landed-tasks';
import { type Resolved, type RunRequest, resolveRequest } from './request';

/** Returns every prompt that the run would send. It starts none of the project's commands and writes nothing. */
export async function previewRun(root: string, given: RunRequest, host: Host): Promise<Preview[]> {
  const project = findProject(root);
  const request = project ? await withFreshTask(project, given, host) : given;
  const resolved = resolveRequest(root, request, host);
  const attached = attachedSection(readToAttach(root, request.attach));
  const { skill } = resolved.spec;
  if (skill.formation === 'legacy') return schedule(root, skill, resolved, host);
  const reads = skill.formation === 'squad' ? skill.members.some(({ readonly }) => readonly) : skill.readonly;
  const unlanded = project && (await withoutLanded(project, resolved.spec, host));
  const changes = reads && project ? await recentChanges(checkoutGit(root, host.env)) : undefined;
  const spec: RunSpec = { ...resolved.spec, ...unlanded, target: null, base: null, land: false, estimatedCost: false };
  const hidden = (text: string): string => redact(text, findSecrets(host.env));
  return promptsOf(spec, resolved.settings, changes && hidden(changes), hidden(attached));
}

function schedule(root: string, { config }: SchedulerSkill, { spec, settings }: Resolved, host: Host): Preview[] {
  const { tasks, problems } = readBacklog(root, settings.backlog);
  for (const problem of problems) host.notify(describeProblem(problem));
  const met = new Set(tasks.filter(({ status }) => status === 'done').map(({ id }) => id));
  const queue = queueOrder(tasks).map(({ id, priority, title, dependencies, metElsewhere = [], awaits }, place) => {
    const unmet = dependencies.filter((dependency) => !met.has(dependency) && !metElsewhere.includes(dependency));
    if (awaits) unmet.push(awaits);
    if (unmet.length === 0) met.add(id);
    const beyond = config.maxTasks !== null && place >= config.maxTasks ? ' (past max_tasks)' : '';
    return `${place + 1}. ${id} [${priority}] ${title}${unmet.length > 0 ? ` (waits for ${unmet.join(', ')})` : beyond}`;
  });
  const terms = {
    formation: config.formation,
    skill: spec.taskSkill?.name,
    initial_delay_secs: config.initialDelaySecs,
    interval_minutes: config.intervalMinutes,
    max_tasks: config.maxTasks,
    stop_when_empty: config.stopWhenEmpty,
    permissions: settings.permissions,
    check: settings.check,
    ...settings.limits,
  };
  return [
    {
      title: 'Settings',
      text: Object.entries(terms)
        .map(([name, value]) => `${name}: ${value ?? 'none'}`)
        .join('\n'),
    },
    { title: 'Queue', text: queue.join('\n') || 'No task is waiting.' },
  ];
}
