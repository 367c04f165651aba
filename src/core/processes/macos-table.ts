import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { LOOK_MS, type Look, type ProcessRow, valueIn } from './process-row';

const PS = '/bin/ps';
const COLUMNS = ['-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
const OPTIONS = { env: { LC_ALL: 'C', TZ: 'UTC' }, encoding: 'utf8', timeout: LOOK_MS, maxBuffer: 2 ** 28 } as const;

export function lookOnMacos(pid: number): Look {
  const output = spawnSync(PS, ['-p', String(pid), ...COLUMNS], OPTIONS).stdout ?? '';
  return /^ *\d+ +\d+ +\d+ +Z/.test(output) ? 'ended' : parsePsTable(output)[0];
}

export async function listOnMacos(): Promise<ProcessRow[]> {
  // -E appends the environment to the command.
  return parsePsTable((await promisify(execFile)(PS, ['-axwwE', ...COLUMNS], OPTIONS)).stdout);
}

export function parsePsTable(output: string): ProcessRow[] {
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w{3} \w{3} +\d+ [\d:]{8} \d{4})(.*)$/gm);
  return [...rows].map(([, pid, parent, group, date, command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    started: `:${Date.parse(`${date} UTC`)}`,
    variable: (name) => valueIn(command, ' ', name),
    hidden: !/ (PATH|HOME)=/.test(command),
  }));
}
