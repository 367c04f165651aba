import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../problem';

/** A living process. A zombie has no row. */
export interface ProcessRow {
  pid: number;
  parent: number;
  /** This pid stays when the parent dies. It is the session on Linux, the group on macOS and the parent on Windows. */
  leader: number;
  /** `<boot>:<number>`, where the number grows with time. The boot is empty where the number is a date. */
  started: string;
  /** Reads a variable of the environment that the process started with, if the system shows it. */
  variable(name: string): string | undefined;
}

export function readProcess(pid: number): ProcessRow | undefined {
  if (process.platform === 'linux') return linuxRow(pid);
  const { command, args, env, parse } = query(pid);
  const { stdout, error } = spawnSync(command, args, { env, encoding: 'utf8', windowsHide: true });
  if (error) throw error;
  return parse(stdout)[0];
}

export async function listProcesses(): Promise<ProcessRow[]> {
  if (process.platform === 'linux') {
    return readdirSync('/proc').flatMap((name) => (Number(name) > 0 ? (linuxRow(Number(name)) ?? []) : []));
  }
  const { command, args, env, parse } = query();
  return new Promise((resolve, reject) => {
    execFile(command, args, { env, windowsHide: true, maxBuffer: 256 * 1024 * 1024 }, (error, stdout) =>
      error ? reject(error) : resolve(parse(stdout)),
    );
  });
}

/** Returns false for times from different boots. */
export function startedSince(started: string, since: string): boolean {
  const [boot, time] = started.split(':');
  const [sinceBoot, sinceTime] = since.split(':');
  return boot === sinceBoot && Number(time) >= Number(sinceTime);
}

const GONE_OR_HIDDEN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];
let bootId: string | undefined;

function linuxRow(pid: number): ProcessRow | undefined {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!stat) return undefined;
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  if (fields[0] === 'Z' || fields[0] === 'X') return undefined;
  bootId ??= unlessGone(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()) ?? '';
  return {
    pid,
    parent: Number(fields[1]),
    leader: Number(fields[3]),
    started: `${bootId}:${fields[19]}`,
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

function valueIn(environment: string, separator: string, name: string): string | undefined {
  return environment
    .split(separator)
    .find((entry) => entry.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}

interface Query {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  parse(output: string): ProcessRow[];
}

function query(pid?: number): Query {
  if (process.platform === 'win32') {
    const filter = pid === undefined ? '' : `-Filter 'ProcessId=${pid}'`;
    const row = "'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc()";
    const script = `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object { ${row} }`;
    return {
      command: `${process.env.SystemRoot}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`,
      args: ['-NoProfile', '-NonInteractive', '-Command', script],
      env: process.env,
      parse: parseWindowsTable,
    };
  }
  return {
    command: '/bin/ps',
    // -E appends the environment to the command.
    args: [...(pid === undefined ? ['-axwwE'] : ['-p', String(pid)]), '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='],
    env: { LC_ALL: 'C', TZ: 'UTC' },
    parse: parsePsTable,
  };
}

export function parsePsTable(output: string): ProcessRow[] {
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w{3} \w{3} +\d+ [\d:]{8} \d{4})(.*)$/gm);
  return [...rows].map(([, pid, parent, group, date, command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    started: `:${Date.parse(`${date} UTC`)}`,
    variable: (name) => valueIn(command, ' ', name),
  }));
}

export function parseWindowsTable(output: string): ProcessRow[] {
  return [...output.matchAll(/^(\d+) (\d+) (\d+)/gm)].map(([, pid, parent, time]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(parent),
    started: `:${time}`,
    variable: () => undefined,
  }));
}
