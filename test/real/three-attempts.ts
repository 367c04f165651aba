import type { AgentDefinition } from '../../src/core/settings/settings';
import { type Route, read, reply, type Turn, write } from '../support/real-claude';
import { opencode } from '../support/real-opencode';
import { CLEAN, DONE, finding, objecting, planOf } from '../support/roles';
import { ROLE } from './real-project';

// Three attempts at one task, each green with its own tests. The first forgets negative numbers.

const code = (body: string) => `exports.clamp = (n) => ${body};\n`;
const tests = (...cases: [number, number][]) =>
  cases.map(([n, to]) => `require('node:assert').equal(require('../clamp.js').clamp(${n}), ${to});\n`).join('');

const SECOND = code('Math.max(0, Math.min(n, 9))');
export const THIRD = code('n > 9 ? 9 : n < 0 ? 0 : n');
export const SELECTOR = 'You compare two attempts';

/** Claude Code's attempts differ by their model. */
const CLAUDES = {
  'model-one': [write('clamp.js', code('Math.min(n, 9)')), write('test/one.test.js', tests([12, 9]))],
  'model-three': [write('clamp.js', THIRD), write('test/three.test.js', tests([-1, 0]))],
};
const attempt = (step: number) => (turn: Turn) => CLAUDES[turn.request.model][step];

export const CLAUDE_SCRIPT: Route[] = [
  { when: SELECTOR, steps: [read('README.md'), reply({ winner: 2, why: 'It tests both ends.' })] },
  { when: ROLE.reReviewer, steps: [reply({ verdicts: [{ id: 'F1', addressed: true }], findings: [] })] },
  {
    when: ROLE.reviewer,
    steps: [({ prompt }) => reply(prompt.includes('Math.max') ? objecting(finding('Say what it is for')) : CLEAN)],
  },
  { when: ROLE.implementer('T1'), steps: [attempt(0), attempt(1), reply(DONE)] },
];

export const OPENCODE_SCRIPT: Route[] = [
  { when: 'Say what it is for', steps: [opencode.write('clamp.js', `// Digits.\n${SECOND}`), opencode.reply(DONE)] },
  {
    when: ROLE.implementer('T1'),
    steps: [
      opencode.write('clamp.js', SECOND),
      opencode.write('test/two.test.js', tests([12, 9], [-3, 0])),
      opencode.reply(DONE),
    ],
  },
];

export const FILES = { 'plan.md': planOf({ T1: { verify: 'node --test', writable: 'clamp.js, test/' } }) };

export const settingsWith = (opencode: AgentDefinition) => ({
  agents: { opencode },
  attempts: [{ model: 'model-one' }, { agent: 'opencode' }, { agent: 'claude', model: 'model-three' }],
});
