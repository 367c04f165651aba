import { choose } from '../../core/control/host';
import { describeProblem, type Problem } from '../../core/problem';
import { type Proposal, proposeSettings, saveProposal } from '../../core/settings/init';
import { loadSettings } from '../../core/settings/reader';
import { oneLine, plain } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { hostOf, projectRoot } from '../host';
import { table } from '../table';
import type { Terminal } from '../terminal';

function listing({ setup, check, allow }: Proposal, indent = ''): string[] {
  const rows = Object.entries({ setup, check, allow: allow.join(', ') });
  return table(
    rows.map(([name, value]) => [name, oneLine(value || '(none)', 2000)]),
    indent,
  );
}

const NO_CHECK =
  'No test command was found. Run this again in your project’s own folder, or set "check". Until then, results are untested.';

/** A repository has one settings file, so a second project in it finds the first one's commands there. */
function notesOn(saved: Proposal, proposal: Proposal): string[] {
  if (!saved.check) return [NO_CHECK];
  return (['setup', 'check'] as const).flatMap((key) => {
    const found = proposal[key];
    if (!found || saved[key]?.includes(found)) return [];
    return [`Your "${key}" was kept. For this folder, Muster would have proposed: ${oneLine(found, 2000)}`];
  });
}

export async function init(terminal: Terminal, _args: [], { yes }: { yes?: boolean }): Promise<number> {
  const root = projectRoot();
  const problems: Problem[] = [];
  const proposal = proposeSettings(root, process.cwd(), problems);
  const host = hostOf(terminal);
  for (const problem of problems) host.notify(describeProblem(problem));
  const { person } = host;
  if (person && !yes) {
    const text = 'Save these settings? What is set already stays as it is.';
    await choose(person, { text, detail: listing(proposal).join('\n'), choices: [{ id: 'save', label: 'Save Them' }] });
  }
  const file = saveProposal(root, proposal);
  const { value } = loadSettings(root);
  const saved = { setup: value.worktrees?.setup, check: value.check, allow: value.allow ?? [] };
  terminal.result({ file, setup: saved.setup ?? null, check: saved.check ?? null, allow: saved.allow }, (paint) => [
    `${plain(file)} now has:`,
    ...listing(saved, '  '),
    ...notesOn(saved, proposal).map((note) => paint('yellow', note)),
  ]);
  return EXIT.done;
}
