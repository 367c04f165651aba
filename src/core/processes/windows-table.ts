import { type ChildProcessByStdio, execFile, spawn, spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';
import { win32 } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { LOOK_MS, type Look, MARK_VARIABLE, type ProcessRow } from './process-row';
import { findGitBash } from './windows';

// Windows has had no wmic since 11 24H2, and the libraries that list processes either give no start time or are native.

const FLAGS = ['-NoProfile', '-NoLogo', '-NonInteractive'];
const END = 'muster-end';

function powerShell(): string {
  return win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe');
}

/** This uses nothing that PowerShell's constrained language mode forbids. */
function tableScript(filter = ''): string {
  const row = "'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc()";
  const query = `Get-CimInstance Win32_Process -Property ProcessId, ParentProcessId, CreationDate ${filter}`;
  return `${query} | Where-Object CreationDate | ForEach-Object { ${row} }`;
}

export function lookOnWindows(pid: number): Look {
  const args = [...FLAGS, '-Command', tableScript(`-Filter 'ProcessId=${pid}'`)];
  const { stdout } = spawnSync(powerShell(), args, { encoding: 'utf8', windowsHide: true, timeout: LOOK_MS });
  return parseWindowsTable(stdout ?? '')[0];
}

/** PowerShell takes up to seconds to start, so one serves every listing. It ends when this process closes its input. */
class Lister {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private readonly waiting: ((table: string) => void)[] = [];
  private lines: string[] = [];
  ended = false;

  constructor() {
    this.child = spawn(powerShell(), [...FLAGS, '-InputFormat', 'Text', '-Command', '-'], {
      // Windows cannot remove a folder that a process works in.
      cwd: process.env.SystemRoot,
      stdio: ['pipe', 'pipe', 'ignore'],
      windowsHide: true,
    });
    const { stdin, stdout } = this.child;
    this.child.on('error', () => this.end()).on('close', () => this.end());
    stdin.on('error', () => this.end());
    createInterface({ input: stdout }).on('line', (line) => {
      if (line.trim() !== END) return void this.lines.push(line);
      this.waiting.shift()?.(this.lines.join('\n'));
      this.lines = [];
    });
    for (const handle of [this.child, stdin as Socket, stdout as Socket]) handle.unref();
  }

  /** Returns '' if PowerShell fails. */
  table(): Promise<string> {
    const timer = setTimeout(() => this.end(), LOOK_MS);
    this.child.stdin.write(`${tableScript()}\n'${END}'\n`);
    return new Promise<string>((resolve) => this.waiting.push(resolve)).finally(() => clearTimeout(timer));
  }

  private end(): void {
    this.ended = true;
    this.child.kill();
    for (const resolve of this.waiting.splice(0)) resolve('');
  }
}

let lister: Lister | undefined;

export async function listOnWindows(): Promise<ProcessRow[]> {
  if (!lister || lister.ended) lister = new Lister();
  const [table, known] = await Promise.all([lister.table(), gitBashTable()]);
  return parseWindowsTable(table, known);
}

/**
 * Git Bash starts each program through a process that then ends, so Windows sees only orphans. Its own `/proc` has the
 * true parents, and the environment of its own programs. Each line is `pid parent windows-pid mark`.
 */
const GIT_BASH_SCRIPT = `for p in "$1"/[0-9]*; do
  parent= windows= mark=
  read -r parent < "$p/ppid"; read -r windows < "$p/winpid"
  while IFS= read -r -d '' entry; do
    case $entry in ${MARK_VARIABLE}=*) mark=\${entry#*=};; esac
  done < "$p/environ"
  echo "\${p##*/} $parent $windows $mark"
done 2>/dev/null`;

/** Returns as much as could be read. The script goes in on standard input, past Windows' rules for quoting. */
export function gitBashTable(bash = findGitBash(process.env), proc = '/proc'): Promise<string> {
  if (!bash) return Promise.resolve('');
  const options = { env: { ...process.env, [MARK_VARIABLE]: undefined }, windowsHide: true, timeout: LOOK_MS };
  return new Promise((resolve) => {
    const { stdin } = execFile(bash, ['-s', proc], options, (_, stdout) => resolve(stdout));
    stdin?.on('error', () => {}).end(GIT_BASH_SCRIPT);
  });
}

export function parseWindowsTable(output: string, gitBash = ''): ProcessRow[] {
  const known = [...gitBash.matchAll(/^(\d+) (\d+) (\d+) (\S*)/gm)];
  const windowsPids = new Map(known.map(([, pid, , windows]) => [pid, windows]));
  const extras = new Map(
    known.map(([, , parent, windows, mark]) => [windows, { parent: windowsPids.get(parent), mark }]),
  );
  return [...output.matchAll(/^(\d+) (\d+) (\d+)/gm)].map(([, pid, parent, time]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(extras.get(pid)?.parent ?? parent),
    started: `:${time}`,
    variable: (name) => (name === MARK_VARIABLE && extras.get(pid)?.mark) || undefined,
  }));
}
