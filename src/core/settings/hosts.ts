const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)$/;

/** Returns the ports of the hosts that are on this machine. */
export function localPorts(hosts: string[]): string[] {
  return [...new Set(hosts.flatMap((host) => LOOPBACK.exec(host)?.[1] ?? []))];
}

/** Returns the host of a URL or a host name as the sandbox takes it, or undefined if the sandbox would refuse it. */
export function hostOf(text: string): string | undefined {
  const [, scheme, name = '', given] =
    /^(?:([a-z+]+):\/\/(?:[^/@\s]*@)?)?([^/:\s]+|\[::1\])(?::(\d{1,5}))?(?:\/\S*)?$/.exec(text.trim().toLowerCase()) ??
    [];
  if (given !== undefined && (Number(given) < 1 || Number(given) > 65_535)) return undefined;
  if (LOOPBACK.test(`${name}:1`)) {
    const port = given ?? (scheme && (scheme.endsWith('https') ? '443' : '80'));
    return port && `localhost:${Number(port)}`;
  }
  if (!/^(\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)+$/.test(name)) return undefined;
  return given ? `${name}:${Number(given)}` : name;
}
