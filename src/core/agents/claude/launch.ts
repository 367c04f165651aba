import type { Access, AgentRequest } from '../driver';

const READING = ['Read', 'Grep', 'Glob'];
const TOOLS: Record<Access, string[]> = {
  read: READING,
  run: [...READING, 'Bash'],
  write: [...READING, 'Bash', 'Edit', 'Write', 'NotebookEdit'],
};
const TEAM_TOOLS = ['Agent', 'SendMessage', 'TaskStop'];

/** Nothing here holds a prompt or differs between two agents of one kind, so they share a cached prefix. */
export function launchFor(request: AgentRequest, conversation: string): { args: string[]; env: NodeJS.ProcessEnv } {
  const { access, team, model, schema, budgetUsd, resume } = request;
  const args = [
    ['-p', '--verbose', '--output-format', 'stream-json', '--input-format', 'stream-json', '--include-hook-events'],
    // Not acceptEdits, under which a shell command that writes or removes files would run unasked.
    ['--permission-mode', 'default', '--permission-prompt-tool', 'stdio'],
    ['--tools', [...TOOLS[access], ...(team ? TEAM_TOOLS : [])].join(','), '--strict-mcp-config'],
    ['--settings', '{"crossSessionInbound":"refuse"}'],
    [resume ? '--resume' : '--session-id', conversation],
    model ? ['--model', model] : [],
    schema ? ['--json-schema', JSON.stringify(schema)] : [],
    budgetUsd === undefined ? [] : ['--max-budget-usd', String(Math.max(budgetUsd, 0.0001))],
    team ? ['--teammate-mode', 'in-process'] : [],
  ].flat();
  const env = {
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
    // The memory folder is outside the worktree, and its path would split the cache.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    // A server left in the background would keep a finished agent from ending. Teammates are background tasks.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: team ? undefined : '1',
    CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: team ? '1' : undefined,
    // Bare mode skips hooks in silence, and the guard is one.
    CLAUDE_CODE_SIMPLE: undefined,
    ...(!request.projectInstructions && { CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1' }),
  };
  return { args, env };
}
