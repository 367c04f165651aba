import { checkSetup } from '../../core/control/doctor';
import { commandRemedy } from '../../core/reports/advice';
import { plain } from '../../core/wording';
import { EXIT } from '../exit-codes';
import { hostOf } from '../host';
import { indented } from '../table';
import type { Terminal } from '../terminal';

export async function doctor(terminal: Terminal): Promise<number> {
  const found = await checkSetup(process.cwd(), hostOf(terminal));
  const checks = found.map(({ remedy, ...check }) => (remedy ? { ...check, advice: commandRemedy(remedy) } : check));
  const ok = checks.every((check) => check.ok);
  terminal.result({ ok, checks }, (paint) =>
    checks.flatMap(({ name, ok: passed, detail, advice }) => [
      `${passed ? paint('green', 'ok  ') : paint('red', 'FAIL')}  ${paint('bold', plain(name))}`,
      ...indented(plain(detail), '      '),
      ...(advice ? indented(plain(advice), '      ').map((line) => paint('yellow', line)) : []),
    ]),
  );
  return ok ? EXIT.done : EXIT.badInput;
}
