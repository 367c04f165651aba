import type { AgentHandler } from '../support/scripted-agent';

export const writer: AgentHandler = async (call) => {
  await call.write('made.txt', 'made\n');
  return 'Wrote it.';
};

/** Works until it is stopped, or is told something, which it then reports. */
export const endless: AgentHandler = async (call) => {
  await call.read('README.md');
  call.say('Thinking hard');
  return call.nextMessage();
};

/** Reports what became of one shell command. */
export const asksToRun: AgentHandler = async (call) => {
  await call.write('made.txt', 'made\n');
  const { allowed, output } = await call.shell('touch built.txt');
  return allowed ? 'It was allowed.' : `It was refused: ${output}`;
};

/** A squad of two that only reads. */
export const PAIR = {
  '.formation/squad/pair.yaml': `readonly: true
debate: { enabled: false }
modes: { calm: { description: Be calm }, bold: { description: Be daring } }
members:
  - { id: left, name: Left, role: Reads }
  - { id: right, name: Right, role: Reads }
`,
};

/** Sets the terminal's title and clears its screen, unless it is kept as text. */
export const ESCAPES = 'before\x1b]0;taken\x07\x1b[2J\x9b31mafter';
