import { createHash } from 'node:crypto';

export type Dice = ReturnType<typeof diceOf>;

export function diceOf(seed: number) {
  const below = (question: string, count: number) =>
    createHash('sha256').update(`${seed} ${question}`).digest().readUInt32BE() % count;
  let rolls = 0;
  return {
    // These two are decided by the seed and the question alone, and so not by who asks first.
    oneIn: (question: string, count: number) => below(question, count) === 0,
    pick: <T>(question: string, choices: readonly T[]) => choices[below(question, choices.length)],
    /** The next number below `count`, for what happens in a fixed order. */
    roll: (count: number) => below(`roll ${++rolls}`, count),
  };
}
