import type { AttemptChoice } from '../../core/journal/attempt-facts';
import { isLive, type RunState } from '../../core/journal/state';
import { type AttemptsView, type AttemptView, agentText, type GridCell } from '../../core/reports/attempts';
import { shortCost } from '../../core/reports/spend';
import { plain } from '../../core/wording';
import { canChoose, rivalsOf, standingOf } from '../attempt-words';
import { present } from '../lists';
import { capital } from '../review/finding-words';
import { mark } from './marks';
import type { Action, AttemptLine, AttemptTable, Mark } from './model';

const OUTPUT_LENGTH = 4000;

const STATUSES: Record<AttemptView['status'], Mark> = {
  running: mark('loading', 'busy', 'Running'),
  interrupted: mark('debug-disconnect', 'warn', 'Interrupted'),
  green: mark('pass', 'good', 'Green'),
  red: mark('error', 'bad', 'Red'),
  untested: mark('circle-large', 'muted', 'Untested'),
  failed: mark('error', 'bad', 'Did not finish'),
  blocked: mark('circle-slash', 'bad', 'Blocked'),
};

const RESULTS: Record<GridCell['result'], Mark> = {
  pass: mark('check', 'good', 'Passes'),
  fail: mark('close', 'bad', 'Fails'),
  unclear: mark('question', 'warn', 'Unclear'),
  pending: mark('ellipsis', 'muted', 'Not run'),
};

const CHOOSERS: Record<AttemptChoice['by'], string> = {
  tests: 'The tests chose',
  selector: 'The selector chose',
  order: 'Muster took',
  person: 'You chose',
};

export function attemptTable(run: RunState, view: AttemptsView): AttemptTable {
  const { attempts, grid, comparisons, choice } = view;
  // The last comparison is often the reason for the choice, and need not stand twice.
  const others = comparisons.filter(({ winner, why }) => !(winner === choice?.number && choice.why.endsWith(why)));
  return {
    choice: choice && {
      title: `${CHOOSERS[choice.by]} attempt ${choice.number}.`,
      why: choice.by === 'person' ? '' : plain(choice.why),
    },
    columns: grid?.tests.map((number) => `Tests of ${number}`) ?? [],
    lines: attempts.map((attempt) => lineOf(run, view, attempt)),
    comparisons: others.map(({ between, winner, why }) => ({
      label: `Attempt ${winner} beat attempt ${between.find((number) => number !== winner)}`,
      text: plain(why),
    })),
  };
}

function lineOf(run: RunState, view: AttemptsView, attempt: AttemptView): AttemptLine {
  const { number, status, chosen, costUsd, sameAs, reason } = attempt;
  const cells = view.grid?.rows.find(({ code }) => code === number)?.cells ?? [];
  const waiting = isLive(run) ? mark('loading', 'busy', 'Running') : RESULTS.pending;
  return {
    name: `Attempt ${number}`,
    chosen,
    facts: present(agentText(attempt), costUsd !== undefined && shortCost(run, costUsd)),
    state: {
      mark: sameAs ? mark('copy', 'muted', capital(standingOf(view, attempt))) : STATUSES[status],
      about: `Attempt ${number}`,
      output: endOf(reason),
    },
    cells: cells.map(({ tests, result, output }) => ({
      mark: result === 'pending' ? waiting : RESULTS[result],
      about: `Attempt ${number} with the tests of attempt ${tests}`,
      output: endOf(output),
    })),
    actions: actionsOn(run, view, attempt),
  };
}

function endOf(output: string | undefined): string | undefined {
  return output && plain(output.length > OUTPUT_LENGTH ? `…${output.slice(-OUTPUT_LENGTH)}` : output);
}

function actionsOn(run: RunState, view: AttemptsView, attempt: AttemptView): Action[] {
  const { number, commit, log } = attempt;
  const own = { subject: view.subject, attempt: number };
  const actions: Action[] = [];
  if (log !== undefined) actions.push({ label: 'Output', request: { type: 'showOutput', log } });
  if (commit) actions.push({ label: 'Changes', request: { type: 'review', ...own } });
  if (rivalsOf(view, attempt).length > 0)
    actions.push({ label: 'Compare…', request: { type: 'compareAttempts', ...own } });
  if (canChoose(run, view, attempt)) actions.push({ label: 'Choose…', request: { type: 'chooseAttempt', ...own } });
  return actions;
}
