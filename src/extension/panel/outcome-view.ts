import { reviewedCheck } from '../../core/journal/review';
import {
  type Finding,
  factsOf,
  isLive,
  type Member,
  type QueuedTask,
  type RunState,
  type Task,
} from '../../core/journal/state';
import { concernsOf, notesOf } from '../../core/reports/account';
import { proofMeaning, proofsOf, proofWord } from '../../core/reports/proof';
import { hasChanges, hasDiff, progressOf, reasonOf, withAdvice } from '../../core/reports/run-view';
import { spendOf, tokenCount } from '../../core/reports/spend';
import { count, dollars, oneLine, plain } from '../../core/wording';
import { editorAdvice } from '../advice';
import { inOrder, joined, present } from '../lists';
import { authorName, capital, findingName, locationOf, stateName } from '../review/finding-words';
import { bySeverity, checkMark, mark, proofMark, severityMark, statusMark } from './marks';
import type { Figure, ListRow, RulingView } from './model';

const ROW_LENGTH = 300;

export function figuresOf(run: RunState, doubts: ListRow[]): Figure[] {
  const { budgetUsd } = run.settings.limits;
  return [
    doneFigure(run),
    doubtFigure(run, doubts),
    {
      label: run.spec.estimatedCost ? 'Estimated cost' : 'Cost',
      value: capital(spendOf({ ...run, spec: { ...run.spec, estimatedCost: false } })),
      note: joined(
        tokenCount(run.tokens),
        run.calls.length > 0 && count(run.calls.length, 'agent call'),
        budgetUsd !== null && `budget ${dollars(budgetUsd)}`,
      ),
    },
  ];
}

function doubtFigure(run: RunState, doubts: ListRow[]): Figure {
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
      joined(
        ...named.map(({ label, amount }) => `${amount} ${label.toLowerCase()}`),
        named.length > 0 && others > 0 && `${others} other`,
        findings('addressed') > 0 && `${count(findings('addressed'), 'finding')} fixed`,
        reviewed && run.findings.length === 0 && 'no findings',
        scheduler ? 'findings are in each task’s run' : !reviewed && hasChanges(run) && 'changes not reviewed',
      ),
    ),
  };
}

function doneFigure(run: RunState): Figure {
  const changes = hasChanges(run) ? 'Changes made' : run.spec.review ? 'Reviewed' : 'No changes';
  const whole = run.status === 'done' ? changes : isLive(run) ? 'Not yet' : 'Unfinished';
  const parts = progressOf(run);
  const checks = factsOf(run, 'work.checked').filter(({ of }) => of !== 'base');
  const last = reviewedCheck(run) ?? checks.findLast(({ result }) => result.commit === run.head)?.result;
  const rounds = factsOf(run, 'round.ended').length;
  const proofs = proofsOf(run);
  const proven = proofs.filter(({ verdict }) => verdict === 'red-to-green').length;
  const note = joined(
    last && `Last check ${checkMark(last).label.toLowerCase()}`,
    proofs[0] && (proofs[0].subject ? `${proven} proven` : proofWord(proofs[0])),
    rounds > 0 && count(rounds, 'fix round'),
  );
  return {
    label: 'Done',
    value: parts || whole,
    note: note || (parts && !isLive(run) ? changes : ''),
  };
}

/** Lists what a person should weigh before they rely on the run, starting with the most serious. */
export function doubtsOf(run: RunState): ListRow[] {
  const findings = (state: Finding['state']): ListRow[] =>
    run.findings
      .filter((finding) => finding.state === state)
      .sort((a, b) => bySeverity(a, b) || inOrder(a.subject, b.subject))
      .map(findingRow);
  return [
    ...failures(run),
    ...findings('open'),
    ...testDoubts(run),
    ...findings('parked'),
    ...concerns(run),
    ...incidents(run),
    ...findings('deferred'),
    ...unproven(run),
  ];
}

function findingRow(finding: Finding): ListRow {
  const severity = severityMark(finding);
  return {
    mark: severity,
    name: findingName(finding),
    text: oneLine(finding.problem, ROW_LENGTH),
    facts: present(severity.label, stateName(finding), locationOf(finding)),
    request: { type: 'showFinding', subject: finding.subject, id: finding.id },
  };
}

function failures(run: RunState): ListRow[] {
  const row = (name: string, part: Task | Member | QueuedTask, link: Partial<ListRow>): ListRow | [] => {
    if (part.status !== 'blocked' && part.status !== 'failed') return [];
    const state = statusMark(run, part.status);
    const text = oneLine(reasonOf(run, part, editorAdvice) ?? 'No reason was recorded.', ROW_LENGTH);
    return { mark: state, name, text, facts: [state.label], ...link };
  };
  return [
    ...run.tasks.flatMap((task) => row(task.id, task, { subject: task.id })),
    ...run.members.flatMap((member) => row(member.name, member, { request: { type: 'showOutput', log: member.id } })),
    ...run.queue.flatMap((entry) => row(entry.task, entry, { request: { type: 'openRun', id: entry.run } })),
  ];
}

function testDoubts(run: RunState): ListRow[] {
  const checks = factsOf(run, 'work.checked');
  const doubts = checks.flatMap(({ subject, of, result }): ListRow | [] => {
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
  const check = reviewedCheck(run);
  if (check?.green === false) {
    const text = `\`${oneLine(check.command)}\` fails with this change.`;
    doubts.push({ mark: checkMark(check), name: '', text, facts: [], request: { type: 'showOutput' } });
  }
  if (hasDiff(run) && !run.settings.check) {
    const tested = checks.length > 0 || run.queue.length > 0;
    const text = `The project has no \`check\` command, so ${tested ? 'its own tests were not run as a whole' : 'the result is untested'}.`;
    doubts.push({ mark: mark('beaker', 'warn', 'Untested'), name: '', text, facts: [] });
  }
  return doubts;
}

function unproven(run: RunState): ListRow[] {
  return proofsOf(run)
    .filter(({ verdict }) => verdict === 'always-green' || verdict === 'inconclusive')
    .map((proof) => {
      const [{ subject }, state] = [proof, proofMark(proof)];
      return { mark: state, name: subject, text: `${capital(proofMeaning(proof))}.`, facts: [state.label], subject };
    });
}

function concerns(run: RunState): ListRow[] {
  return concernsOf(run).map(({ subject, text }) => ({
    mark: mark('question', 'muted', 'Concern'),
    name: subject,
    text: oneLine(text, ROW_LENGTH),
    facts: ['The agent’s own concern'],
    subject,
  }));
}

function incidents(run: RunState): ListRow[] {
  const denials = run.calls.flatMap(({ name, log, denials = [] }): ListRow | [] => {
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
  // A flaky check has a row of its own, so the remark that follows it is left out.
  const remarks = notesOf(run)
    .filter(({ flaky }) => !flaky)
    .map(
      ({ subject, text, cause }): ListRow => ({
        mark: mark('note', 'muted', 'Note'),
        name: subject,
        text: capital(oneLine(withAdvice(text, editorAdvice(run.id, cause)), ROW_LENGTH)),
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
