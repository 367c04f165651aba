import { lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { removePlaceholders } from '../agents/claude/placeholders';
import type { AgentHost, Decision } from '../agents/driver';
import { driverFor } from '../agents/drivers';
import type { GuardRules } from '../agents/guard';
import { withHiddenChanges } from '../git/marks';
import { isAmong } from '../git/status';
import { commitOfWork, layWork, markMerge, withBundle } from '../git/transfer';
import type { Call } from '../journal/state';
import { movedPrompt } from '../prompts/retries';
import { compose } from '../prompts/sections';
import { abilitiesOf, toolsSection } from '../prompts/tools';
import { requestFor } from '../runner/agent-request';
import { guardFor, rulesFor } from '../runner/call-guard';
import { permissionsOf } from '../runner/context';
import { type AgentDone, type AgentWork, type Order, withFolders } from '../runner/orders';
import { OwnSetup } from '../runner/own-setup';
import { writeSent } from '../runner/sent-files';
import { redact } from '../secrets';
import { SetupFailure } from '../worktrees/worktree';
import type { Bench } from './bench';
import { GivenUp, type Line } from './line';
import type { Site } from './site';

const NO_RUNNER: Decision = { allow: false, reason: 'No one is here to allow this. Do without it, or say so.' };

/** Makes one call of an agent, and puts its edits in the post. */
export async function callAgent(
  site: Site,
  bench: Bench,
  order: Order<AgentWork>,
  line: Line,
  stream: string,
): Promise<AgentDone> {
  const { context, worktree, folders } = bench;
  const { state, secrets } = context;
  const { dir, git } = worktree;
  const work = withFolders({ ...order.work, files: [] }, order.folders, folders);
  const abilities = abilitiesOf(work.call, permissionsOf(context), state.settings);
  const call = { ...work.call, access: abilities.access };
  const program = await site.programOf(work.agent);
  // Only Claude Code can be kept from writing without a sandbox.
  bench.throwaway = program.protocol !== 'claude' && call.access === 'read' && !context.sandbox;
  worktree.clean = false;
  if (call.access !== 'read') await setUp(bench, work);
  await layWork(git, order.head, order.tip);
  if (order.tip !== order.head) await markMerge(git, order.tip);
  const sent = writeSent(order.work.files, folders, [folders.runs, folders.reports]);

  const ownSetup = new OwnSetup(context);
  const copied = await ownSetup.enter(git);
  const sandbox = await context.sandbox?.agent(call.access, git);
  if (line.stopped.aborted) throw new GivenUp();
  let { allowed } = work;
  state.history = work.grants;
  const rules = (): GuardRules => {
    const own = rulesFor(context, call, dir, allowed, sandbox);
    return { ...own, attached: [...(own.attached ?? []), ...sent] };
  };
  const host: AgentHost = {
    started: (process, conversation) => {
      site.clone.conversations.set(conversation, dir);
      state.calls.push({ cwd: dir, stream } as Call);
      line.send({ type: 'started', worker: site.machine.name, process, conversation });
    },
    activity: (activity) => {
      const detail = 'detail' in activity ? { detail: activity.detail.replaceAll(dir + sep, '') } : {};
      line.send({ type: 'activity', activity: { ...activity, ...detail } });
    },
    guard: guardFor(context.env, dir, rules, copied),
    ask: async (use, withdrawn) => {
      const shown = withFolders(JSON.parse(redact(JSON.stringify(use), secrets)), folders, order.folders);
      return (await line.request<Decision>({ type: 'ask', use: shown }, withdrawn)) ?? NO_RUNNER;
    },
    redact: (text) => redact(text, secrets),
  };
  const { resume } = work.opening;
  const before = resume && site.clone.conversations.get(resume);
  const prompt = resume
    ? compose(before !== dir && movedPrompt(dir, before || 'another worktree'), work.opening.prompt)
    : compose(work.opening.prompt, toolsSection(abilities, state.settings));
  const start = { ...work, call, opening: { resume, prompt }, program, abilities, sandbox, stream };
  const request = requestFor(
    { ...context, session: site.machine },
    { ...start, folder: { dir, port: worktree.ports?.name } },
  );
  const agent = driverFor(program.protocol).start(request, host);
  line.onStop(() => agent.stop());
  line.onMessage((message) => {
    if (message.type === 'tell' && !agent.tell(message.text)) {
      host.activity({ kind: 'notice', text: 'Your message was not delivered: the agent had finished.' });
    }
    if (message.type === 'leeway') [state.history, allowed] = [message.grants, message.allowed];
  });
  const result = withFolders(await agent.result, folders, order.folders);

  if (context.sandbox) removePlaceholders(dir);
  const hooked = await ownSetup.leave(dir, call.prompt);
  if (call.access === 'write') return { result, moved: false, edits: await sendEdits(bench, order, line) };
  if (call.access === 'run') return { result, moved: false };
  if (order.tip !== order.head) {
    const now = await commitOfWork(git, order.tip, worktree.setupFiles);
    const filter = hooked || call.access === 'inspect' ? ['--diff-filter=a'] : [];
    return {
      result,
      moved: (await git.run(['diff', '--name-only', '--no-renames', ...filter, order.tip, now])) !== '',
    };
  }
  const changed = await worktree.restore(order.head);
  return { result, moved: changed === 'tracked' || (changed === 'new' && !hooked && call.access !== 'inspect') };
}

async function setUp({ checks, worktree, context }: Bench, { mayLackSetup }: AgentWork): Promise<void> {
  await checks.setUp(worktree).catch((error) => {
    if (!(error instanceof SetupFailure && mayLackSetup)) throw error;
    context.logs.note('Set-up', 'It fails on this work, so the agent starts without it');
  });
}

async function sendEdits(bench: Bench, { tip }: Order, line: Line): Promise<AgentDone['edits']> {
  const { git, setupFiles } = bench.worktree;
  await hideKeys(bench, tip);
  const to = await commitOfWork(git, tip, setupFiles);
  if (to === tip) return undefined;
  await withBundle(git, to, [tip], (file) => line.post.putFile('edits', file));
  return { to };
}

/** The runner does not know this machine's keys, so it could not keep them out of a commit. */
async function hideKeys({ worktree, context }: Bench, tip: string): Promise<void> {
  const { git, dir, setupFiles } = worktree;
  if (context.secrets.length === 0) return;
  for (const { path } of await withHiddenChanges(git)) {
    const file = join(dir, path);
    if (isAmong(path, setupFiles) || !lstatSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    for (const secret of context.secrets) {
      const [text, value] = [readFileSync(file, 'latin1'), Buffer.from(secret).toString('latin1')];
      if (!text.includes(value)) continue;
      // A value that the repository already holds is no secret.
      if ((await git.attempt(['grep', '-q', '-F', '-f', '-', tip], { input: `${secret}\n` })).exitCode === 0) continue;
      writeFileSync(file, text.replaceAll(value, '[redacted]'), 'latin1');
      context.logs.note('Keys', `${path} held the value of a key or password, which was taken out`);
    }
  }
}
