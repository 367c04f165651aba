import { declinedRun } from '../journal/declined';
import { branchOf } from '../journal/paths';
import { factsOf, type RunState, resultOf } from '../journal/state';
import { grantText } from '../prompts/scope';
import { bullets, compose, fenced, section } from '../prompts/sections';
import { oneLine } from '../wording';
import { concernsOf, notesOf } from './account';
import { commandAdvice, nextCommands } from './advice';
import { attemptItems } from './attempts';
import { rulingText } from './ledger';
import { proofsOf, proofTally, proofText } from './proof';
import { elapsed, landingOf, partsOf, runReason, withAdvice } from './run-view';
import { spendOf, tokenCount } from './spend';

/** Returns the text of `summary.md`. */
export function summaryOf(run: RunState): string {
  const { skill, assignment } = run.spec;
  const [result = '', ...details] = (resultOf(run) ?? '').split('\n');
  const shown = (subject: string, text: string): string => `${subject && `${subject}: `}${oneLine(text, 600)}`;
  const findings = (...states: string[]): string[] =>
    run.findings
      .filter(({ state }) => states.includes(state))
      .map(({ subject, id, severity, file, line, problem }) =>
        shown(`${subject} ${id}`.trim(), `(${severity})${file ? ` ${file}${line ? `:${line}` : ''}` : ''} ${problem}`),
      );
  const reason = runReason(run, commandAdvice);
  const parts = (done: boolean): string[] =>
    partsOf(run, commandAdvice)
      .filter((part) => part.done === done)
      .map(({ id, title, status, note }) => {
        const state = [status !== 'done' && status.replace('-', ' '), note].filter(Boolean).join(': ');
        return shown(id, state ? `${title} (${state})` : title);
      });
  const proofs = proofsOf(run).flatMap((proof) => (proof.subject ? shown(proof.subject, proofText(proof)) : []));
  const tokens = run.spec.estimatedCost ? '' : `, ${tokenCount(run.tokens)}`;
  const local = [
    section('Attempts', attemptItems(run)),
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
    section('Cost', `${spendOf(run)}${tokens}, over ${elapsed(run, run.updatedAt)}.`),
    section('Next Step', nextStep(run)),
  ];
  return compose(
    `# ${oneLine(assignment.title)}`,
    result,
    details.length > 0 && fenced(details.join('\n')),
    `Run ${run.id} (${skill.formation}/${skill.name}) is ${declinedRun(run) ?? run.status}.`,
    reason !== undefined && reason !== resultOf(run) && fenced(reason),
    section('Done', parts(true)),
    section('Not Done', parts(false)),
    section(
      'Proof',
      compose(
        proofTally(run)
          ?.replace(/^./, (first) => first.toUpperCase())
          .concat('.'),
        bullets(proofs),
      ),
    ),
    section('Open Findings', findings('open')),
    section(
      'Concerns',
      concernsOf(run).map(({ subject, text }) => shown(subject, text)),
    ),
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
      notesOf(run).map(({ subject, text, cause }) => shown(subject, withAdvice(text, commandAdvice(run.id, cause)))),
    ),
    ...local,
  );
}

function nextStep(run: RunState): string {
  const where = {
    'not landed': `The work is on \`${branchOf(run)}\`.`,
    'pull request opened': `The work is in a pull request: ${run.landed?.url}`,
    landed: 'The work has landed.',
  };
  const landing = landingOf(run);
  const commands = nextCommands(run).map(([command, why]) => `- \`${command}\`: ${why}`);
  const buttons =
    commands.length > 0 && 'In the editor, use the buttons on the run’s row in the Runs view. In a terminal:';
  return compose(landing && where[landing], buttons, commands.join('\n')) || 'Read the reports beside this file.';
}
