const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL/i;
/** A shorter value, such as `true` or `test`, would be found everywhere. */
const MIN_LENGTH = 12;
const VENDOR_KEY = /\bsk-(?:ant|proj)-[\w-]{16,}/g;

/** The values that must not be printed or committed, from the environment and from the texts of `.env` files. */
export function findSecrets(env: NodeJS.ProcessEnv, dotenvTexts: string[] = []): string[] {
  const assigned = dotenvTexts.flatMap((text) =>
    [...text.matchAll(/^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']+)/gm)].map(([, name = '', value]) => [name, value]),
  );
  const values = [...Object.entries(env), ...assigned]
    .filter(([name = '', value = '']) => SECRET_NAME.test(name) && value.length >= MIN_LENGTH)
    // A path to a key is not the key, and GIT_CONFIG_KEY_0 holds the name of a setting.
    .filter(([name = '', value = '']) => !/^([/~]|\.\/|\w:\\)|\s/.test(value) && !name.startsWith('GIT_CONFIG_KEY'))
    .map(([, value = '']) => value);
  return [...new Set(values)].sort((a, b) => b.length - a.length);
}

export function redact(text: string, secrets: string[]): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, '[redacted]');
  return clean.replace(VENDOR_KEY, '[redacted]');
}

/** A copy of a JSON value with every string redacted. */
export function redactAll<T>(value: T, secrets: string[]): T {
  return JSON.parse(JSON.stringify(value), (_, item) => (typeof item === 'string' ? redact(item, secrets) : item));
}
