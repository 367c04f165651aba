import { choose } from '../../core/control/host';
import { proposeSettings, saveProposal } from '../../core/settings/init';
import { loadSettings } from '../../core/settings/reader';
import { oneLine, plain } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { hostOf, projectRoot } from '../host';
import { table } from '../table';
import type { Terminal } from '../terminal';

function listing({ setup, check, allow }: { setup?: string; check?: string; allow: string[] }, indent = ''): string[] {
  const rows = Object.entries({ setup, check, allow: allow.join(', ') });
  return table(
    rows.map(([name, value]) => [name, oneLine(value || '(none)', 2000)]),
    indent,
  );
}

export async function init(terminal: Terminal, _args: [], { yes }: { yes?: boolean }): Promise<number> {
  const root = projectRoot();
  const proposal = proposeSettings(root);
  const { person } = hostOf(terminal);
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
    ...(saved.check
      ? []
      : [paint('yellow', 'No test command was found. Until you set "check", results are untested.')]),
  ]);
  return EXIT.done;
}
