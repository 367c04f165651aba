import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { simpleGit } from 'simple-git';
import { withoutApiKey } from '../core/agents/billing';
import type { Host } from '../core/control/host';
import type { RunRequest } from '../core/control/request';
import { dataDir } from '../core/data-dir';
import { InputError, messageOf } from '../core/problem';
import { type Project, requireProject } from '../core/project';
import { ROLES } from '../core/roles';
import { COUNCIL_TASK, PIPELINE_TASK, SAMPLE_FILES } from './sample-project';

export interface Demo {
  project: Project;
  /** Start the runs with this host. */
  host: Host;
  /** Run these one after the other. */
  requests: RunRequest[];
}

/** The demo's repository sets these, so that it needs no identity and ignores the user's signing and hooks. */
const GIT_SETTINGS = {
  'user.name': 'Muster demo',
  'user.email': 'demo@example.invalid',
  'commit.gpgSign': 'false',
  'merge.verifySignatures': 'false',
  'core.autocrlf': 'false',
};

/** Makes a fresh sample repository among the person's Muster data. It stays there, to be looked at and played with. */
export async function createDemo(host: Host, { live }: { live: boolean }): Promise<Demo> {
  const demos = join(dataDir(host.env), 'demo');
  mkdirSync(demos, { recursive: true });
  const dir = mkdtempSync(join(demos, `${new Date().toISOString().slice(0, 10)}-`));
  const root = join(dir, 'tally');
  // The agent is copied, because an update of the extension removes the old installation.
  const agent = live ? undefined : join(dir, 'scripted-agent.cjs');
  if (agent) copyFileSync(join(host.installation, 'dist', 'demo-agent.js'), agent);

  const files = { ...SAMPLE_FILES, 'test.sh': testScript(), '.formation/config.yaml': settingsText(agent) };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  await commitSample(root);

  return {
    project: requireProject(root),
    // With no key there is no question about who pays.
    host: live ? host : { ...host, env: withoutApiKey(host.env) },
    // A person reads the commands that a real model has planned before they run.
    requests: demoRequests({ yes: !(live && host.person) }),
  };
}

export function demoRequests({ yes }: { yes: boolean }): RunRequest[] {
  return [
    { formation: 'squad', skill: 'council', task: COUNCIL_TASK },
    { formation: 'pipeline', skill: 'ship', task: PIPELINE_TASK, yes },
  ];
}

async function commitSample(root: string): Promise<void> {
  const settings = { ...GIT_SETTINGS, 'core.hooksPath': join(root, '.git', 'hooks') };
  const git = simpleGit({
    baseDir: root,
    allowConfig: Object.keys(settings),
    unsafe: { allowUnsafeTemplateDir: true },
  });
  try {
    // With no template, none of the person's hooks is copied in.
    await git.raw('init', '--initial-branch=main', '--template=');
    mkdirSync(settings['core.hooksPath']);
    for (const [key, value] of Object.entries(settings)) await git.addConfig(key, value);
    await git.raw('add', '--force', '--verbose', '.');
    await git.commit('Add up shared expenses');
  } catch (error) {
    const cause = messageOf(error).split('\n')[0];
    throw new InputError(`The demo needs git, which could not make a repository in ${root}: ${cause}`);
  }
}

// The only Node on a machine may be the editor's own, which acts as Node where ELECTRON_RUN_AS_NODE is set.

function testScript(): string {
  const node = process.platform === 'win32' ? process.execPath.replaceAll('\\', '/') : process.execPath;
  return `#!/bin/sh
# Runs the given test files, or all of them, with the Node that made this project.
ELECTRON_RUN_AS_NODE=1 exec '${node.replaceAll("'", "'\\''")}' --test --test-reporter=spec "$@"
`;
}

/** The agent has a name of its own, so that `MUSTER_AGENT_COMMAND` cannot put a paid one in its place. */
function settingsText(agent: string | undefined): string {
  const common = 'check: sh test.sh\nallow: ["sh test.sh", "sh test.sh *", "npm test"]\n';
  if (!agent) return common;
  return `${common}permissions: ask

# The demo's scripted agent takes every role. To use your own agent here, remove all that follows.
agents:
  scripted:
    protocol: claude
    command: [${JSON.stringify(process.execPath)}, ${JSON.stringify(agent)}]
    env: { ELECTRON_RUN_AS_NODE: "1" }
agent:
  roles:
${ROLES.map((role) => `    ${role}: scripted\n`).join('')}`;
}
