import { declinedRun } from '../../core/journal/declined';
import type { CheckResult, MemberStatus, Proof, QueuedStatus, Severity } from '../../core/journal/events';
import type { Finding, RunState, RunStatus, Task } from '../../core/journal/state';
import { proofWord } from '../../core/reports/proof';
import { shownStatus } from '../../core/reports/run-view';
import { capital, raiserName, stateName } from '../review/finding-words';
import type { Mark, Tone } from './model';

export function mark(icon: string, tone: Tone, label: string): Mark {
  return { icon, tone, label };
}

type Status = RunStatus | Task['status'] | MemberStatus | QueuedStatus;

const STATUSES: Record<Status, Mark> = {
  pending: mark('circle-large', 'muted', 'Pending'),
  running: mark('loading', 'busy', 'Running'),
  waiting: mark('bell', 'warn', 'Waiting'),
  paused: mark('debug-pause', 'warn', 'Paused'),
  interrupted: mark('debug-disconnect', 'warn', 'Interrupted'),
  stopped: mark('stop-circle', 'muted', 'Stopped'),
  done: mark('pass', 'good', 'Done'),
  failed: mark('error', 'bad', 'Failed'),
  blocked: mark('error', 'bad', 'Blocked'),
  superseded: mark('circle-slash', 'muted', 'Superseded'),
  'awaiting-landing': mark('git-merge', 'good', 'Awaiting landing'),
};

export function statusMark(run: RunState, status: Status): Mark {
  return STATUSES[shownStatus(run, status)];
}

export function runMark(run: RunState): Mark {
  const declined = declinedRun(run);
  return declined ? { ...STATUSES.stopped, label: capital(declined) } : statusMark(run, run.status);
}

export function taskMark(run: RunState, task: Task): Mark {
  return task.reverted ? mark('discard', 'muted', 'Reverted') : statusMark(run, task.status);
}

const SEVERITIES: Record<Severity, Mark> = {
  critical: mark('error', 'bad', 'Critical'),
  important: mark('warning', 'warn', 'Important'),
  minor: mark('info', 'muted', 'Minor'),
};

export function severityMark({ by, severity, from }: Finding): Mark {
  if (from) return mark('git-pull-request', 'busy', raiserName({ by, from }));
  return by === 'person' ? mark('comment', 'busy', 'Your comment') : SEVERITIES[severity];
}

const FINDING_STATES: Record<Finding['state'], [string, Tone]> = {
  open: ['circle-filled', 'warn'],
  addressed: ['check', 'good'],
  deferred: ['history', 'muted'],
  parked: ['law', 'muted'],
};

export function stateMark(finding: Finding): Mark {
  return mark(...FINDING_STATES[finding.state], stateName(finding));
}

export function checkMark({ green, flaky, timedOut }: CheckResult): Mark {
  if (flaky) return mark('warning', 'warn', 'Passed on a second try');
  return green ? mark('pass', 'good', 'Passed') : mark('error', 'bad', timedOut ? 'Timed out' : 'Failed');
}

export function proofMark(proof: Proof): Mark {
  const label = capital(proofWord(proof));
  return proof.verdict === 'red-to-green' ? mark('verified', 'good', label) : mark('unverified', 'warn', label);
}

export function bySeverity(a: Finding, b: Finding): number {
  const order = Object.keys(SEVERITIES);
  return order.indexOf(a.severity) - order.indexOf(b.severity);
}
