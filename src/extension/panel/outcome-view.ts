import { type Finding, factsOf, isLive, type RunState } from '../../core/journal/state';
import { spendOf, tokenCount } from '../../core/reports/spend';
import { count, dollars, oneLine, plain } from '../../core/wording';
import { concernsIn } from '../../core/workflows/report-texts';
import { authorName, capital, findingName, locationOf, stateName } from '../review/finding-words';
import { rangeOf } from '../review/ranges';
import { inOrder, present } from './grouping';
import { bySeverity, checkMark, mark, severityMark, statusMark } from './marks';
import type { Figure, Remark, RulingView } from './model';

const ROW_LENGTH = 300;

/** What was done, what was doubted and what it cost. */
export function figuresOf(run: RunState, doubts: Remark[]): Figure[] {
  const { budgetUsd } = run.settings.limits;
  return [
    doneFigure(run),
    doubtFigure(run, doubts),
    {
      label: run.spec.estimatedCost ? 'Estimated cost' : 'Cost',
      value: capital(spendOf({ ...run, spec: { ...run.spec, estimatedCost: false } })),
      note: present(
        tokenCount(run.tokens),
        run.calls.length > 0 && count(run.calls.length, 'agent call'),
        budgetUsd !== null && `budget ${dollars(budgetUsd)}`,
      ).join(' · '),
    },
  ];
}

function doubtFigure(run: RunState, doubts: Remark[]): Figure {
  const findings = (state: Finding['state']): number => run.findings.filter((one) => one.state === state).length;
  const named = [
    ...['Blocked', 'Failed'].map((label) => ({
      label,
      amount: doubts.filter(({ mark }) => mark.label === label).length,
    })),
    ...(['open', 'parked', 'deferred'] as const).map((label) => ({ label, amount: findings(label) })),
  ].filter(({ amount }) => amount > 0);
  const others = named.reduce((left, { amount }) => left - amount, doubts.length);
  const reviewed = factsOf(run, 'work.reviewed').length > 0;
  const scheduler = run.spec.skill.formation === 'legacy';
  return {
    label: 'Doubted',
    value: doubts.length === 0 ? `Nothing${isLive(run) ? ' so far' : ''}` : count(doubts.length, 'point'),
    note: capital(
      present(
        ...named.map(({ label, amount }) => `${amount} ${label.toLowerCase()}`),
        named.length > 0 && others > 0 && `${others} other`,
        findings('addressed') > 0 && `${count(findings('addressed'), 'finding')} fixed`,
        reviewed && run.findings.length === 0 && 'no findings',
        scheduler ? 'findings are in each task’s run' : !reviewed && rangeOf(run, {}) && 'changes not reviewed',
      ).join(' · '),
    ),
  };
}

function doneFigure(run: RunState): Figure {
  const tasks = run.tasks.filter(({ status }) => status !== 'superseded');
  const part = (all: { status: string; reverted?: boolean }[], noun: string): string | false =>
    all.length > 0 &&
    `${all.filter(({ status, reverted }) => /^(done|awaiting)/.test(status) && !reverted).length} of ${count(all.length, noun)}`;
  const members = part(run.members, run.spec.skill.formation === 'legion' ? 'teammate' : 'member');
  const changes = rangeOf(run, {}) ? 'Changes made' : 'No changes';
  const whole = run.status === 'done' ? changes : isLive(run) ? 'Not yet' : 'Unfinished';
  const parts = part(tasks, 'task') || members || part(run.queue, 'task');
  const checks = factsOf(run, 'work.checked').filter(({ of }) => of !== 'base');
  const last = checks.findLast(({ result }) => result.commit === run.head)?.result;
  const rounds = factsOf(run, 'round.ended').length;
  const note = present(
    last && `Last check ${checkMark(last).label.toLowerCase()}`,
    rounds > 0 && count(rounds, 'fix round'),
  );
  return {
    label: 'Done',
    value: parts || whole,
    note: note.join(' · ') || (parts && !isLive(run) ? changes : ''),
  };
}

/** All that a person should weigh before they rely on the run, the gravest first. */
export function doubtsOf(run: RunState): Remark[] {
  const findings = (state: Finding['state']): Remark[] =>
    run.findings
      .filter((finding) => finding.state === state)
      .sort((a, b) => bySeverity(a, b) || inOrder(a.subject, b.subject))
      .map(findingRemark);
  return [
    ...failures(run),
    ...findings('open'),
    ...testDoubts(run),
    ...findings('parked'),
    ...concerns(run),
    ...incidents(run),
    ...findings('deferred'),
  ];
}

function findingRemark(finding: Finding): Remark {
  const severity = severityMark(finding);
  return {
    mark: severity,
    name: findingName(finding),
    text: oneLine(finding.problem, ROW_LENGTH),
    facts: present(severity.label, stateName(finding), locationOf(finding)),
    request: { type: 'showFinding', subject: finding.subject, id: finding.id },
  };
}

function failures(run: RunState): Remark[] {
  const row = (name: string, status: 'blocked' | 'failed', reason = 'No reason was recorded.'): Remark => {
    const state = statusMark(run, status);
    return { mark: state, name, text: oneLine(reason, ROW_LENGTH), facts: [state.label] };
  };
  return [
    ...run.tasks.flatMap(({ id, status, reason }) =>
      status === 'blocked' ? { ...row(id, status, reason), subject: id } : [],
    ),
    ...run.members.flatMap(({ id, name, status, reason }): Remark | [] =>
      status === 'failed' ? { ...row(name, status, reason), request: { type: 'showOutput', log: id } } : [],
    ),
    ...run.queue.flatMap(({ task, status, reason, run: id }): Remark | [] =>
      status === 'blocked' ? { ...row(task, status, reason), request: { type: 'openRun', id } } : [],
    ),
  ];
}

function testDoubts(run: RunState): Remark[] {
  const checks = factsOf(run, 'work.checked');
  const doubts = checks.flatMap(({ subject, of, result }): Remark | [] => {
    const redBase = of === 'base' && !result.green;
    if (!redBase && !result.flaky) return [];
    const text = redBase ? 'failed before the run changed anything.' : 'failed, then passed on the same files.';
    const label = redBase ? 'Already failing' : 'Flaky';
    return {
      mark: mark('beaker', 'warn', label),
      name: subject,
      text: `\`${oneLine(result.command)}\` ${text}`,
      facts: [label],
      subject,
    };
  });
  if (rangeOf(run, {}) && !run.settings.check) {
    const tested = checks.length > 0 || run.queue.length > 0;
    const text = `The project has no \`check\` command, so ${tested ? 'its own tests were not run as a whole' : 'the result is untested'}.`;
    doubts.push({ mark: mark('beaker', 'warn', 'Untested'), name: '', text, facts: [] });
  }
  return doubts;
}

/** What an implementer itself was unsure of. */
function concerns(run: RunState): Remark[] {
  return run.tasks.flatMap(({ id, report = '' }) =>
    concernsIn(report).map((concern) => ({
      mark: mark('question', 'muted', 'Concern'),
      name: id,
      text: oneLine(concern, ROW_LENGTH),
      facts: ['The agent’s own concern'],
      subject: id,
    })),
  );
}

function incidents(run: RunState): Remark[] {
  const denials = run.calls.flatMap(({ name, log, denials = [] }): Remark | [] => {
    const [first] = denials;
    if (!first) return [];
    return {
      mark: mark('shield', 'muted', 'Refused'),
      name,
      text: oneLine(`${first.tool} ${first.detail}: ${first.reason}`, ROW_LENGTH),
      facts: [denials.length > 1 ? `Refused, with ${denials.length - 1} more` : 'Refused'],
      request: { type: 'showOutput', log },
    };
  });
  // A flaky check has a row of its own.
  const remarks = factsOf(run, 'remark.made')
    .filter(({ text }) => !text.startsWith('flaky:'))
    .map(
      ({ subject, text }): Remark => ({
        mark: mark('note', 'muted', 'Note'),
        name: subject,
        text: capital(oneLine(text, ROW_LENGTH)),
        facts: [],
        subject,
      }),
    );
  return [...denials, ...remarks];
}

const DECISIONS = new Map([
  ['park', 'Parked'],
  ['fix', 'To be fixed'],
  ['stop', 'Stopped the task'],
]);

export function rulingsOf(run: RunState): RulingView[] {
  return run.rulings.map(({ subject, finding: id = '', by, what, why, costIfWrong }) => {
    const finding = run.findings.find((one) => one.subject === subject && one.id === id);
    const decision = finding && by === 'person' ? 'Dismissed' : (DECISIONS.get(what) ?? capital(plain(what)));
    return {
      name: findingName({ subject, id }),
      by: authorName(by),
      what: present(decision, finding && oneLine(finding.problem, ROW_LENGTH)).join(': '),
      why: plain(why),
      costIfWrong: costIfWrong && plain(costIfWrong),
    };
  });
}
