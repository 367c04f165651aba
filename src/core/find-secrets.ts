import { parse } from 'dotenv';

const SECRET_NAME = /(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIAL)S?(_|$)|PASSWORD/i;
/** Such a variable holds a secret's name or location. GIT_CONFIG_KEY_0 holds the name of a setting. */
const POINTER_NAME = /_(FILE|PATH|DIR|URL|URI|ENDPOINT|NAME)$|^GIT_CONFIG_KEY/i;
const PATH = /^([~.]?\/[\w.-]+\/|\w:\\)[^+=]*$/;
const URL_PASSWORD = /^[\w+.-]+:\/\/[^\s:/@]*:([^\s@]+)@/;
/** A shorter value, such as `true` or `postgres`, would be found everywhere. */
const MIN_LENGTH = 12;
/** dotenv drops a value whose name is set again, and all after a "#", so each value is also taken as it is written. */
const AS_WRITTEN = /^[^\S\r\n]*(?:export\s+)?(\w+)\s*=[^\S\r\n]*["']?([^\s"']+)/gm;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !POINTER_NAME.test(name);
}

/** Returns the values that must not be printed or committed, from the environment and the texts of `.env` files. */
export function findSecrets(env: NodeJS.ProcessEnv, dotenvTexts: string[] = []): string[] {
  const assigned = dotenvTexts.flatMap((text) => [
    ...Object.entries(parse(text, { fast: true })),
    ...Array.from(text.matchAll(AS_WRITTEN), (match) => match.slice(1)),
  ]);
  const values = [...Object.entries(env), ...assigned].map(([name = '', value = '']) => {
    const isSecret = isSecretName(name) && !PATH.test(value) && !/\s|:\/\//.test(value);
    return URL_PASSWORD.exec(value)?.[1] ?? (isSecret ? value : '');
  });
  return [...new Set(values.filter((value) => value.length >= MIN_LENGTH))].sort((a, b) => b.length - a.length);
}
