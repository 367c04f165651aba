import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { program } from 'commander';
import { wholeNumber } from '../figures.mjs';
import { drawTrials, fixesIn, runTrial } from './trial.mjs';

program
  .name('npm run bench:choice --')
  .argument('<clone>', 'a clone of the project whose fixes are taken')
  .requiredOption('--source <path>', "the file or folder of the project's code")
  .requiredOption('--tests <path>', 'the file or folder of its tests')
  .requiredOption('--test <command>', 'the command that runs them')
  .option('--from <commit>', 'the newest commit to look at', 'HEAD')
  .option('--fixes <n>', 'the most fixes to take', wholeNumber, 30)
  .option('--rounds <n>', 'how many trials to draw from each fix', wholeNumber, 2)
  .option('--seed <n>', 'the seed of the damage, the order and the selector', wholeNumber, 1)
  .option('--trials <file>', 'keeps the drawn trials, and if it exists is read in place of drawing them')
  .parse();

// npm runs a script in the package's folder, wherever it was called.
const pathOf = (typed) => resolve(process.env.INIT_CWD ?? '', typed);
const options = { ...program.opts(), clone: pathOf(program.args[0]) };
if (!existsSync(resolve(options.clone, '.git'))) program.error(`${options.clone} is not a clone: it has no .git.`);

const kept = options.trials && pathOf(options.trials);
const trials = kept && existsSync(kept) ? JSON.parse(readFileSync(kept, 'utf8')) : await drawTrials(options);
if (trials.length === 0)
  program.error(`No commit has tests that fail before it and pass after it under: ${options.test}`);
if (kept) writeFileSync(kept, JSON.stringify(trials));

const results = [];
for (const trial of trials) {
  const result = { ...trial, ...(await runTrial(options, trial)) };
  const attempts = trial.attempts.map(({ form, tests, green }) => `${form}, ${tests}${green ? '' : ', red'}`);
  const outcome = `${result.right ? 'right' : 'WRONG'} by ${result.byCode ? 'code' : 'coin'}`;
  console.error(`${trial.commit.slice(0, 7)} ${outcome}: ${attempts.join(' | ')}`);
  results.push(result);
}

const testsOfRight = (tests) => (trial) => trial.attempts.find(({ right }) => right).tests === tests;
const GROUPS = {
  All: () => true,
  'A wrong attempt is green': ({ attempts }) => attempts.some(({ right, green }) => green && !right),
  'Decided by code alone': ({ byCode }) => byCode,
  'Left to the selector, here a coin': ({ byCode }) => !byCode,
  'The right attempt has all the tests': testsOfRight('all'),
  'It has some of them': testsOfRight('some'),
  'It has none': testsOfRight('none'),
  'A wrong attempt has tests that demand its mistake': ({ attempts }) =>
    attempts.some(({ form, green }) => form === 'misread' && green),
};

const greenIn = ({ attempts }) => attempts.filter(({ green }) => green);
/** Each gives the chance that a way of choosing is right in a trial. The last is free of the luck of the order. */
const WAYS = {
  Muster: ({ right }) => Number(right),
  'The first green one': (trial) => Number(greenIn(trial)[0]?.right ?? 0),
  'A green one at random': (trial) => (greenIn(trial).some(({ right }) => right) ? 1 / greenIn(trial).length : 0),
};

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
console.log(`${results.length} trials from ${fixesIn(results)} fixes. How often each way chooses the right attempt:\n`);
row('Trials', 'Count', ...Object.keys(WAYS));
row(...Array(2 + Object.keys(WAYS).length).fill('---'));
for (const [name, belongs] of Object.entries(GROUPS)) {
  const group = results.filter(belongs);
  const share = (chance) =>
    `${Math.round((100 * group.reduce((sum, trial) => sum + chance(trial), 0)) / group.length)}%`;
  if (group.length > 0) row(name, group.length, ...Object.values(WAYS).map(share));
}
