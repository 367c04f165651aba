import type { Job, Outcome } from '../journal/events';
import { changes } from './changes';
import { choose } from './choose';
import { edits } from './edits';
import { land } from './land';
import { legion } from './legion';
import { pipeline } from './pipeline/pipeline';
import { revert } from './revert';
import type { Run } from './run';
import { scheduler } from './scheduler';
import { single } from './single';
import { squad } from './squad';
import { sync } from './sync';

export function doJob(run: Run, job: Job): Promise<Outcome> {
  const { skill } = run.spec;
  if (job.kind === 'changes') return changes(run, job.onlyNew);
  if (job.kind === 'edits') return edits(run, job);
  if (job.kind === 'land') return land(run, { form: job.form, again: !job.onlyNew, draft: job.draft });
  if (job.kind === 'sync') return sync(run, job);
  if (job.kind === 'choose') return choose(run, job.subject, job.attempt);
  if (job.kind === 'revert') return revert(run, job.task);
  switch (skill.formation) {
    case 'unit':
    case 'solo':
      return single(run, skill);
    case 'squad':
      return squad(run, skill, job.only);
    case 'legion':
      return legion(run, skill);
    case 'legacy':
      return scheduler(run, skill);
    case 'pipeline':
      return pipeline(run, job);
  }
}
