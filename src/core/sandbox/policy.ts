import { hostOf, localPorts } from '../settings/hosts';

/** What a confined process may do. Paths are absolute. It is plain JSON, and reaches the launcher in a variable. */
export interface Policy {
  /** The folder that the process works in. Unset for a git hook, which works where git starts it. */
  worktree?: string;
  /** The run's own temp folder. A process can write only the folder in it that is made for it. */
  temp: string;
  /** Besides the worktree. */
  writable: string[];
  /** Exceptions to all that is writable. */
  readOnly: string[];
  hidden: string[];
  /** Each is a name, `*.name` or an address, with or without `:port`. */
  hosts: string[];
  /** The commands and git hooks that run unconfined. */
  outside: string[];
  /** Whether it may listen on and connect to Unix sockets. */
  sockets: boolean;
  /** The variables that it does not get. */
  unset: string[];
}

export const POLICY_VARIABLE = 'MUSTER_SANDBOX';

/** The scripts beside the launcher, by their path in its folder. */
export const SCRIPTS = { confine: 'confine', shell: 'claude-shell', enter: 'enter', bin: 'bin', hooks: 'hooks' };

/** The line that the launcher prints for a connection that it refuses. */
export function refusedHostLine(host: string): string {
  return `[sandbox] ${host} is not among the hosts that can be reached (sandbox.hosts).`;
}

export function refusedHostsIn(output: string): string[] {
  return [
    ...new Set([...output.matchAll(/\[sandbox\] (\S+) is not among/g)].flatMap(([, host = '']) => hostOf(host) ?? [])),
  ];
}

/** The rules in the form that both sandbox-runtime and Claude Code's settings take. */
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
