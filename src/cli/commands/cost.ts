import { readRun, stateIfReadable } from '../../core/journal/runs';
import { requireProject } from '../../core/project';
import { amountOf, costsOf, type NamedSpend } from '../../core/reports/costs';
import { shortNumber } from '../../core/reports/spend';
import { oneLine } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { table } from '../table';
import type { Terminal } from '../terminal';

const COLUMNS = ['COST', 'CALLS', 'INPUT', 'OUTPUT', 'CACHED'];

export function cost(terminal: Terminal, [name]: [string?]): number {
  const project = requireProject(process.cwd());
  const run = readRun(project, name);
  const costs = costsOf(run, (id) => stateIfReadable(project, id));
  const { estimatedCost: estimated, assignment } = run.spec;
  terminal.result({ id: run.id, estimated, ...costs }, (paint) => {
    const heading = `${paint('bold', run.id)}  ${oneLine(assignment.title)}`;
    if (costs.byRole.length === 0) return [heading, '', 'No agent has been called yet.'];
    const section = (title: string, spends: NamedSpend[]): string[][] => [
      [],
      [title, ...COLUMNS].map((text) => paint('dim', text)),
      ...spends.map(rowOf),
    ];
    const rows = [
      ...section('ROLE', costs.byRole),
      ...section(run.members.length > 0 ? 'MEMBER' : 'TASK', costs.byTask),
      ...section('MODEL', costs.byModel),
      [],
      rowOf({ ...costs, name: 'Total' }).map((text) => paint('bold', text)),
    ];
    const note = estimated ? ['', 'A subscription pays, so these amounts are estimates that no one is charged.'] : [];
    return [heading, ...table(rows), ...note];
  });
  return EXIT.done;
}

function rowOf(spend: NamedSpend): string[] {
  const { input, cacheWrite, output, cacheRead } = spend.tokens;
  const tokens = [input + cacheWrite, output, cacheRead].map(shortNumber);
  return [oneLine(spend.name, 60) || '(whole run)', amountOf(spend), String(spend.calls), ...tokens];
}
