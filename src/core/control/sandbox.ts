import { join } from 'node:path';
import { objectOf, objectsOf, parseObject } from '../agents/json';
import { smallText } from '../files';
import { userEnvironment } from '../processes/environment';
import { claudeConfigDir } from '../sandbox/keys';
import { findSandbox, type SandboxSupport } from '../sandbox/tools';
import type { Settings } from '../settings/settings';
import type { Host } from './host';

/** Finds the sandbox for a runner that is about to start, and tells the person if it is missing or has gaps. */
export async function sandboxFor(root: string, settings: Settings, host: Host): Promise<SandboxSupport | undefined> {
  if (settings.permissions !== 'sandbox') return undefined;
  const env = userEnvironment(host.env);
  const support = await findSandbox(host.installation, env);
  if ('missing' in support) {
    const effect = 'Agents will ask before shell commands, and tests run unconfined.';
    host.notify(`No sandbox works here: ${support.missing}. ${effect}`, { kind: 'get-sandbox' });
  } else {
    for (const gap of sandboxGaps(root, env)) host.notify(gap);
  }
  return support;
}

/** Lists what Claude Code's own settings let past the sandbox, which Muster cannot switch off. */
export function sandboxGaps(root: string, env: NodeJS.ProcessEnv): string[] {
  return [join(claudeConfigDir(env), 'settings.json'), join(root, '.claude', 'settings.json')].flatMap((file) => {
    const { hooks, sandbox } = parseObject(smallText(file).trim()) ?? {};
    const all = Object.values(objectOf(hooks)).flatMap((entries) =>
      objectsOf(entries).flatMap((each) => objectsOf(each.hooks)),
    );
    const direct = all.filter(({ args }) => Array.isArray(args)).map(({ command }) => `"${command}"`);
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
