import type { Access, AgentProgram, AgentRequest } from '../driver';
import { objectOf } from '../json';
import { hasManagedServers, managedSettings, rulesInWorktree } from './own-settings';
import { sandboxLaunch } from './sandbox';
import { READS, WEB_TOOLS } from './tools';

const TOOLS: Record<Access, string[]> = {
  read: READS,
  inspect: [...READS, 'Bash'],
  run: [...READS, 'Bash'],
  write: [...READS, 'Bash', 'Edit', 'Write', 'NotebookEdit'],
};
const TEAM_TOOLS = ['Agent', 'SendMessage', 'TaskStop'];

/** Agents of one kind get the same tools and system prompt, so that they share a cached prefix. */
export function launchFor(request: AgentRequest, conversation: string): { args: string[]; env: NodeJS.ProcessEnv } {
  const { access, team, model, schema, budgetUsd, resume, web, mcp } = request;
  const { cwd, checkout = cwd, program } = request;
  const whole = { ...request.env, ...program.env };
  refuseBareMode(program, whole);
  const confined = sandboxLaunch(request);
  const own = {
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
    // The memory folder is outside the worktree, and its path would split the cache.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    // Those instructions tell the agent how to commit and stash, which is Muster's job.
    CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
    // A server left in the background would keep a finished agent from ending. Teammates are background tasks.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: team ? undefined : '1',
    CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: team ? '1' : undefined,
    CLAUDE_CODE_SIMPLE: undefined,
    ...(!request.projectInstructions && { CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1' }),
  };
  const settings = {
    crossSessionInbound: 'refuse',
    ...confined.settings,
    permissions: {
      deny: [...confined.deny, ...rulesInWorktree('deny', checkout, cwd, whole)],
      ask: rulesInWorktree('ask', checkout, cwd, whole),
    },
    // An `env` in the person's settings beats the environment, and this one beats theirs.
    env: {
      ...confined.settings.env,
      ...Object.fromEntries(Object.entries(own).map(([name, value]) => [name, value ?? '0'])),
    },
  };
  const args = [
    ['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json', '--include-hook-events'],
    // Without these events a model that streams one long reply would look silent.
    ['--include-partial-messages'],
    // Under acceptEdits, a shell command that writes or removes files would run without asking.
    ['--permission-mode', 'default', '--permission-prompt-tool', 'stdio'],
    ['--tools', [...TOOLS[access], ...(team ? TEAM_TOOLS : []), ...(web ? WEB_TOOLS : [])].join(',')],
    // Where an organisation manages the servers, the CLI refuses to start without them.
    mcp ? [] : hasManagedServers() ? ['--disallowedTools', 'mcp__*'] : ['--strict-mcp-config'],
    ['--settings', JSON.stringify(settings)],
    [resume ? '--resume' : '--session-id', conversation],
    model ? ['--model', model] : [],
    schema ? ['--json-schema', JSON.stringify(schema)] : [],
    budgetUsd === undefined ? [] : ['--max-budget-usd', String(Math.max(budgetUsd, 0.0001))],
    team ? ['--teammate-mode', 'in-process'] : [],
  ].flat();
  return { args, env: { ...confined.env, ...own } };
}

/** Bare mode silently skips hooks, and the guard is a hook. Muster's own settings cannot overrule these two sources. */
function refuseBareMode({ args }: AgentProgram, env: NodeJS.ProcessEnv): void {
  const cause = 'Claude Code would run in bare mode, where Muster cannot check its tool calls';
  if (args.includes('--bare')) throw new Error(`${cause}. Remove --bare from the agent's command.`);
  const forced = managedSettings(env).find(({ settings }) =>
    /^(1|true|yes|on)$/i.test(String(objectOf(settings.env).CLAUDE_CODE_SIMPLE)),
  );
  if (forced) throw new Error(`${cause}. Ask your administrator to remove CLAUDE_CODE_SIMPLE from ${forced.file}.`);
}
