import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, type } from 'node:os';
import { Argument, program } from 'commander';
import { callRows, prefixRows } from './calls.mjs';
import { wholeNumber } from './figures.mjs';
import { floodRows } from './flood.mjs';
import { historyRows, statusRows } from './looking.mjs';
import { peerRows } from './peers.mjs';
import { graphRows, largeRepositoryRows, sandboxRows, sixRows, sixtyRows } from './pipeline.mjs';
import { promptRows } from './prompts.mjs';
import { slowProjectRows } from './slow-project.mjs';
import { vsixRows } from './vsix.mjs';
import { workerRows } from './workers.mjs';

/** Each takes `{ runs }` and gives rows of `{ work, measured, target, met }`. */
const BENCHMARKS = {
  six: sixRows,
  sixty: sixtyRows,
  graph: graphRows,
  slow: slowProjectRows,
  sandbox: sandboxRows,
  workers: workerRows,
  peers: peerRows,
  large: largeRepositoryRows,
  calls: callRows,
  prefix: prefixRows,
  prompts: promptRows,
  flood: floodRows,
  history: historyRows,
  status: statusRows,
  vsix: vsixRows,
  editor: async (options) => (await import('./editor.mjs')).editorRows(options),
};

program
  .name('npm run bench --')
  .addArgument(new Argument('[names...]', 'the benchmarks to run, or else all').choices(Object.keys(BENCHMARKS)))
  .option('--runs <n>', 'how many runs each median is taken from', wholeNumber, 5)
  .parse();
const { runs } = program.opts();

const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${type()}, Node ${process.versions.node}, ${git}`;
console.log(`Medians of ${runs} on ${machine}. Load at the start: ${loadavg()[0].toFixed(2)}.\n`);
console.log('| Work | Measured | Target | Met |\n|---|---|---|---|');
for (const name of program.args.length > 0 ? program.args : Object.keys(BENCHMARKS)) {
  try {
    for (const { work, measured, target, met } of await BENCHMARKS[name]({ runs })) {
      console.log(`| ${work} | ${measured} | ${target} | ${met ? 'yes' : 'NO'} |`);
      if (!met) process.exitCode = 1;
    }
  } catch (error) {
    console.log(`| ${name} | could not be measured | | NO |`);
    console.error(error);
    process.exitCode = 1;
  }
}
