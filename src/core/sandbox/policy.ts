import { hostOf, localPorts } from '../settings/hosts';

/** What a confined process may do. Paths are absolute. It is plain JSON, and reaches the launcher in a variable. */
export interface Policy {
  /** The process works in this folder. It is unset for a git hook, which works where git starts it. */
  worktree?: string;
  /** This is the run's temp folder. A process can write only to its own subfolder. */
  temp: string;
  /** These are writable besides the worktree. */
  writable: string[];
  /** These stay read-only even inside a writable folder. */
  readOnly: string[];
  hidden: string[];
  /** Each is a name, `*.name` or an address, with or without `:port`. */
  hosts: string[];
  /** These commands and git hooks run unconfined. */
  outside: string[];
  /** This lets the process listen on and connect to Unix sockets. */
  sockets: boolean;
  /** The process does not get these variables. */
  unset: string[];
}

/** This is one program to confine. `temp` is its own temp folder. */
export interface ToConfine {
  policy: Policy;
  argv: string[];
  cwd: string;
  temp: string;
}

/** A runner and a launcher that stands by exchange these as lines of JSON. Each request gets one `line`. */
export type StandbyRequest = ToConfine | 'ended';
export type StandbyReply = { line: string } | { refused: string };

export const POLICY_VARIABLE = 'MUSTER_SANDBOX';

/** The scripts beside the launcher, by their path in its folder. */
export const SCRIPTS = {
  confine: 'confine',
  shell: 'claude-shell',
  enter: 'enter',
  bin: 'bin',
  hooks: 'hooks',
  unnested: 'unnested',
};

/** The launcher prints this line for a connection that it refuses. */
export function refusedHostLine(host: string): string {
  return `[sandbox] ${host} is not among the hosts that can be reached (sandbox.hosts).`;
}

export function refusedHostsIn(output: string): string[] {
  return [
    ...new Set([...output.matchAll(/\[sandbox\] (\S+) is not among/g)].flatMap(([, host = '']) => hostOf(host) ?? [])),
  ];
}

/** Returns the policy in the form that both sandbox-runtime and Claude Code's settings take. */
export function runtimeRules({ worktree, writable, readOnly, hidden, hosts, sockets, unset }: Policy) {
  return {
    filesystem: { allowWrite: [...(worktree ? [worktree] : []), ...writable], denyWrite: readOnly, denyRead: hidden },
    network: {
      allowedDomains: [...hosts, ...localPorts(hosts).map((port) => `127.0.0.1:${port}`)],
      allowAllUnixSockets: sockets,
      // On Linux each command has a loopback of its own. On macOS a test could not listen without this.
      allowLocalBinding: true,
    },
    credentials: { envVars: unset.map((name) => ({ name, mode: 'deny' as const })) },
  };
}
