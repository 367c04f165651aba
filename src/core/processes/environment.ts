/** A Claude Code session sets these for its children. With them an agent refuses to start, or joins that session. */
const PARENT_SESSION =
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_AGENT_SDK_VERSION|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|CHILD_SESSION|MESSAGING_\w+|SESSION_(ID|KIND|NAME|ATTENDED)))$/i;
const EDITOR = /^(ELECTRON_RUN_AS_NODE|ELECTRON_NO_ATTACH_CONSOLE|VSCODE_\w*)$/i;
/** Git sets these for its hooks. They would point each git command in a worktree at the user's own checkout. */
const REPOSITORY = /^GIT_(DIR|INDEX_FILE|WORK_TREE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/i;

/** This holds the URL of the workers' queue. No agent, command or hook gets it, since it lets one run code on them. */
export const QUEUE_VARIABLE = 'MUSTER_QUEUE';

/** Returns the environment of the user's own terminal, without what the program that started Muster added. */
export function userEnvironment(env: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const dropped = (name: string): boolean =>
    PARENT_SESSION.test(name) ||
    EDITOR.test(name) ||
    REPOSITORY.test(name) ||
    name.toUpperCase() === QUEUE_VARIABLE ||
    // The editor's password prompt cannot work without the editor's variables.
    (name === 'GIT_ASKPASS' && env.VSCODE_GIT_ASKPASS_MAIN !== undefined);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped(name)));
}

/** Windows spells it `Path`, and a copy of the environment no longer ignores letter case. */
export function pathVariable(env: NodeJS.ProcessEnv, platform: NodeJS.Platform = process.platform): string {
  return (platform === 'win32' && Object.keys(env).find((name) => name.toUpperCase() === 'PATH')) || 'PATH';
}
