import type { Access, AgentRequest } from '../driver';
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
  const confined = sandboxLaunch(request);
  const args = [
    ['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json', '--include-hook-events'],
    // Without these events a model that streams one long reply would look silent.
    ['--include-partial-messages'],
    // Under acceptEdits, a shell command that writes or removes files would run without asking.
    ['--permission-mode', 'default', '--permission-prompt-tool', 'stdio'],
    ['--tools', [...TOOLS[access], ...(team ? TEAM_TOOLS : []), ...(web ? WEB_TOOLS : [])].join(',')],
    mcp ? [] : ['--strict-mcp-config'],
    ['--settings', JSON.stringify({ crossSessionInbound: 'refuse', ...confined.settings })],
    [resume ? '--resume' : '--session-id', conversation],
    model ? ['--model', model] : [],
    schema ? ['--json-schema', JSON.stringify(schema)] : [],
    budgetUsd === undefined ? [] : ['--max-budget-usd', String(Math.max(budgetUsd, 0.0001))],
    team ? ['--teammate-mode', 'in-process'] : [],
  ].flat();
  const env = {
    ...confined.env,
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
    // The memory folder is outside the worktree, and its path would split the cache.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    // Those instructions tell the agent how to commit and stash, which is Muster's job.
    CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
    // A server left in the background would keep a finished agent from ending. Teammates are background tasks.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: team ? undefined : '1',
    CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: team ? '1' : undefined,
    // Bare mode silently skips hooks, and the guard is a hook.
    CLAUDE_CODE_SIMPLE: undefined,
    ...(!request.projectInstructions && { CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1' }),
  };
  return { args, env };
}
