import { InvalidArgumentError } from 'commander';

export function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median of each measure. They take turns, so that a busy spell of the machine falls on all alike. */
export async function medians(runs, ...measures) {
  const samples = measures.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure());
  }
  return samples.map(median);
}

export const inSeconds = (seconds) => `${seconds.toFixed(2)} s`;
export const inMs = (seconds) => `${Math.round(seconds * 1000)} ms`;
export const times = (ratio) => `${ratio.toFixed(2)}×`;
export const range = (length) => Array.from({ length }, (_, index) => index);
