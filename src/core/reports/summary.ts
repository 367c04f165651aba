import { branchOf } from '../journal/paths';
import { awaitsLanding, factsOf, type RunState, resultOf } from '../journal/state';
import { grantText } from '../prompts/scope';
import { compose, fenced, section } from '../prompts/sections';
import { count, duration, oneLine } from '../wording';
import { rulingText } from './ledger';
import { spendOf, tokenCount } from './spend';

/** `summary.md`. `published`: for a pull request, so without what only concerns this machine. */
export function summaryOf(run: RunState, { published = false } = {}): string {
  const { skill, assignment } = run.spec;
  const [result = '', ...details] = (resultOf(run) ?? '').split('\n');
  const shown = (subject: string, text: string): string => `${subject && `${subject}: `}${oneLine(text, 600)}`;
  const findings = (...states: string[]): string[] =>
    run.findings
      .filter(({ state }) => states.includes(state))
      .map(({ subject, id, severity, file, line, problem }) =>
        shown(`${subject} ${id}`.trim(), `(${severity})${file ? ` ${file}${line ? `:${line}` : ''}` : ''} ${problem}`),
      );
  const rows = rowsOf(run);
  const local = [
    section(
      'No Sandbox',
      factsOf(run, 'sandbox.missing').map(
        ({ text }) => `Agents had to ask, and tests ran unconfined: ${oneLine(text, 600)}.`,
      ),
    ),
    section('Denied', [
      ...new Set(
        run.calls.flatMap(({ name, denials = [] }) =>
          denials.map(({ tool, detail, reason }) => shown(name, `${tool} ${oneLine(detail, 200)} — ${reason}`)),
        ),
      ),
    ]),
    section(
      'Worktrees Kept',
      [...run.leases.values()].map(({ dir }) => dir),
    ),
    section(
      'Cost',
      `${spendOf(run)}${run.spec.estimatedCost ? '' : `, ${tokenCount(run.tokens)}`}, over ${duration(run.updatedAt - run.startedAt)}.`,
    ),
    section('Next Step', nextStep(run)),
  ];
  return compose(
    `# ${oneLine(assignment.title)}`,
    result,
    details.length > 0 && fenced(details.join('\n')),
    !published && `Run ${run.id} (${skill.formation}/${skill.name}) is ${run.status}.`,
    !published && run.reason !== undefined && run.reason !== resultOf(run) && fenced(run.reason),
    section(
      'Done',
      rows.filter(({ done }) => done).map(({ id, text }) => shown(id, text)),
    ),
    section(
      'Not Done',
      rows.filter(({ done }) => !done).map(({ id, text }) => shown(id, text)),
    ),
    section('Open Findings', findings('open')),
    section('Deferred and Parked', findings('deferred', 'parked')),
    section(
      'Rulings',
      run.rulings.map(
        (ruling) =>
          `${[ruling.subject, ruling.finding, `(${ruling.by})`].filter(Boolean).join(' ')} ${rulingText(ruling)}`,
      ),
    ),
    section(
      'Scope Granted',
      factsOf(run, 'scope.granted').map((grant) => shown(grant.subject, grantText(grant))),
    ),
    section(
      'Notes',
      factsOf(run, 'remark.made').map(({ subject, text }) => shown(subject, text)),
    ),
    ...(published ? [] : local),
  );
}

function rowsOf({ tasks, members, queue }: RunState): { id: string; text: string; done: boolean }[] {
  const because = (status: string, reason?: string): string => `${status}${reason ? `: ${reason}` : ''}`;
  return [
    ...tasks.map(({ id, planned, status, reason, fixRounds, reverted }) => {
      const done = status === 'done' && !reverted;
      const note = done
        ? fixRounds > 0 && count(fixRounds, 'fix round')
        : because(reverted ? 'reverted' : status, reason);
      return { id, done, text: `${planned.goal}${note ? ` (${note})` : ''}` };
    }),
    ...members.map(({ id, name, status, reason }) => ({
      id,
      done: status === 'done',
      text: status === 'done' ? name : `${name} (${because(status, reason)})`,
    })),
    ...queue.map(({ task, title, status, reason }) => ({
      id: task,
      done: status === 'done' || status === 'awaiting-landing',
      text: `${title} (${because(status.replace('-', ' '), reason)})`,
    })),
  ];
}

function nextStep(run: RunState): string {
  const { id, status, landed } = run;
  const replan = run.tasks.some((task) => task.status === 'blocked')
    ? `, or \`muster resume ${id} --replan\` plans it anew`
    : '';
  const steps = [
    status !== 'done' &&
      `\`muster resume ${id}\` ${status === 'failed' ? `tries again what failed${replan}` : 'goes on'}.`,
    awaitsLanding(run) && `The work is on \`${branchOf(id)}\`. Review it, then \`muster land ${id}\`.`,
    landed && !awaitsLanding(run) && `The work has landed${landed.url ? `: ${landed.url}` : '.'}`,
  ];
  return steps.filter(Boolean).join(' ') || 'Read the reports beside this file.';
}
