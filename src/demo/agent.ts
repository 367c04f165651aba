import { play } from './script';
import { runScriptedSession, SCRIPTED_VERSION } from './scripted-session';

// This is the entry point of dist/demo-agent.js, which stands in for Claude Code in the demo.

const args = process.argv.slice(2);
if (args.includes('--version')) {
  process.stdout.write(`${SCRIPTED_VERSION}\n`);
} else {
  void runScriptedSession(
    { input: process.stdin, output: process.stdout, args, env: process.env, cwd: process.cwd() },
    play,
  );
}
