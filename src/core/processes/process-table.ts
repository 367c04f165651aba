import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../problem';
import { listOnMacos, lookOnMacos } from './macos-table';
import { type Look, type ProcessRow, valueIn } from './process-row';
import { listOnWindows, lookOnWindows } from './windows-table';

export function lookAt(pid: number): Look {
  if (process.platform === 'linux') return linuxRow(pid);
  return process.platform === 'win32' ? lookOnWindows(pid) : lookOnMacos(pid);
}

/** Throws if the processes cannot be listed. */
export async function listProcesses(): Promise<ProcessRow[]> {
  if (process.platform === 'linux') {
    const looks = readdirSync('/proc').map((name) => (Number(name) > 0 ? linuxRow(Number(name)) : undefined));
    return looks.filter((look) => typeof look === 'object');
  }
  const rows = await (process.platform === 'win32' ? listOnWindows() : listOnMacos());
  if (rows.some(({ pid }) => pid === process.pid)) return rows;
  const probe = process.platform === 'win32' ? '"Get-CimInstance Win32_Process" works in PowerShell' : '"ps -ax" works';
  throw new Error(`Muster could not list this machine's processes. Check that ${probe}, and try again.`);
}

/** A start time is rounded: by `ps` down to the second, and by Windows to a tick of its clock. */
const ROUNDING_MS = { ps: 1000, windows: 50 };
/** Windows counts tenths of microseconds since 1601. */
const WINDOWS_EPOCH_MS = 11_644_473_600_000;

/** Names a start that is known only to lie between two times. No later holder of the pid can have started then. */
export function startBetween(from: number, until: number): string {
  if (process.platform !== 'win32') return `:${from - ROUNDING_MS.ps}~${until}`;
  const ticks = (ms: number): string => `${Math.round(ms) + WINDOWS_EPOCH_MS}0000`;
  return `:${ticks(from - ROUNDING_MS.windows)}~${ticks(until + ROUNDING_MS.windows)}`;
}

/** `recorded` may be from `startBetween`. */
export function isSameStart(started: string, recorded: string): boolean {
  const until = recorded.split('~')[1];
  return until ? startedSince(started, recorded) && startedSince(`:${until}`, started) : started === recorded;
}

/** Returns false for times from different boots. */
export function startedSince(started: string, since: string): boolean {
  const [boot, time] = started.split(/[:~]/);
  const [sinceBoot, sinceTime] = since.split(/[:~]/);
  return boot === sinceBoot && Number(time) >= Number(sinceTime);
}

const GONE_OR_HIDDEN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];
let bootId: string | undefined;

function thisBoot(): string {
  bootId ??= unlessGone(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()) ?? '';
  return bootId;
}

export function isOfThisBoot(started: string): boolean {
  return started.startsWith(':') || started.startsWith(`${thisBoot()}:`);
}

function linuxRow(pid: number): Look {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!stat) return undefined;
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  if (fields[0] === 'Z' || fields[0] === 'X') return 'ended';
  return {
    pid,
    parent: Number(fields[1]),
    leader: Number(fields[3]),
    started: `${thisBoot()}:${fields[19]}`,
    variable: (name) => valueIn(unlessGone(() => readFileSync(`/proc/${pid}/environ`, 'utf8')) ?? '', '\0', name),
  };
}

/** Any other error, such as too many open files, must not make a living process look dead. */
function unlessGone(read: () => string): string | undefined {
  try {
    return read();
  } catch (error) {
    if (GONE_OR_HIDDEN.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}
