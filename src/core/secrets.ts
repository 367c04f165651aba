const VENDOR_KEY = /\bsk-(?:ant|proj)-[\w-]{16,}/g;

/** Tells whether a file holds variables for one machine. The example file that a project commits does not count. */
export function isDotenv(path: string): boolean {
  return /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env)$/.test(path) && !/example|sample|template|dist$/i.test(path);
}

export function redact(text: string, secrets: string[]): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, '[redacted]');
  return clean.replace(VENDOR_KEY, '[redacted]');
}

/** Returns a copy of a JSON value with every string redacted. */
export function redactAll<T>(value: T, secrets: string[]): T {
  return JSON.parse(JSON.stringify(value), (_, item) => (typeof item === 'string' ? redact(item, secrets) : item));
}
