import { hooksIn, ownSettings } from '../agents/claude/own-settings';
import { objectOf } from '../agents/json';
import { InputError } from '../problem';
import { userEnvironment } from '../processes/environment';
import { findSandbox, type SandboxSupport } from '../sandbox/tools';
import { NO_SANDBOX } from '../sandbox/untrusted';
import type { Settings } from '../settings/settings';
import type { Host } from './host';

/** Finds the sandbox for a runner that is about to start, and tells the person if it is missing or has gaps. It may be `required`. */
export async function sandboxFor(
  root: string,
  settings: Settings,
  host: Host,
  required = false,
): Promise<SandboxSupport | undefined> {
  if (settings.permissions !== 'sandbox') return undefined;
  const env = userEnvironment(host.env);
  const support = await findSandbox(host.installation, env);
  if ('missing' in support) {
    if (required) throw new InputError(`${NO_SANDBOX} None works here: ${support.missing}. ${support.advice}`);
    const effect = 'Agents will ask before shell commands, and tests run unconfined.';
    host.notify(`No sandbox works here: ${support.missing}. ${effect}`, { kind: 'get-sandbox' });
  } else {
    const gaps = sandboxGaps(root, env);
    if (required && gaps.length > 0) throw new InputError([NO_SANDBOX, ...gaps].join(' '));
    for (const gap of gaps) host.notify(gap);
    const strict = ownSettings(root, env).find(
      (own) => objectOf(own.settings.sandbox).allowUnsandboxedCommands === false,
    );
    if (strict && settings.sandbox.outside.length > 0) {
      host.notify(
        `${strict.file} sets allowUnsandboxedCommands to false, so Claude Code confines its commands under sandbox.outside too.`,
      );
    }
  }
  return support;
}

/** Lists what Claude Code's own settings let past the sandbox, which Muster cannot switch off. */
export function sandboxGaps(root: string, env: NodeJS.ProcessEnv): string[] {
  return ownSettings(root, env).flatMap((own) => {
    const { file } = own;
    const { sandbox } = own.settings;
    const direct = hooksIn(own)
      .filter(({ args }) => Array.isArray(args))
      .map(({ command }) => `"${command}"`);
    const opened = [
      objectOf(objectOf(sandbox).filesystem).allowWrite,
      objectOf(objectOf(sandbox).network).allowedDomains,
    ];
    const listed = opened.flatMap((entries) => (Array.isArray(entries) ? entries : []));
    return [
      direct.length > 0 &&
        `${file} has hooks with "args", which run outside the sandbox: ${direct.join(', ')}. Write each as one command line to have it confined.`,
      listed.length > 0 && `${file} also opens these to Claude Code's shell commands: ${listed.join(', ')}.`,
    ].filter((gap) => gap !== false);
  });
}
