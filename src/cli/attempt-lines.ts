import type { RunState } from '../core/journal/state';
import { allAttempts, attemptCells, choiceText, whyNotChoose } from '../core/reports/attempts';
import { oneLine } from '../core/wording';
import type { Paint } from './paint';
import { indented, table } from './table';

const COLOURS = { green: 'green', red: 'red', failed: 'red', blocked: 'red' } as const;

/** Returns a section of the summary for each task, or unit, that had several attempts. */
export function attemptSections(run: RunState, paint: Paint): string[][] {
  return allAttempts(run).map((view) => {
    const { subject, attempts, choice } = view;
    const rows = attempts.map((attempt) => {
      const [number = '', agent = '', status = '', ...rest] = attemptCells(run, view, attempt);
      const colour = status in COLOURS ? COLOURS[status as keyof typeof COLOURS] : 'dim';
      return [attempt.chosen ? paint('bold', number) : number, agent, paint(colour, status), ...rest];
    });
    const canChoose = attempts.some(({ number }) => whyNotChoose(run, subject, number) === undefined);
    const command = ['muster choose', run.id, oneLine(subject), 'N'].filter(Boolean).join(' ');
    return [
      subject ? `Attempts at ${oneLine(subject)}:` : 'Attempts:',
      ...table(rows, '  '),
      ...(choice ? indented(choiceText(choice)) : []),
      ...(canChoose ? indented(`To take another: ${paint('cyan', command)}`) : []),
    ];
  });
}
