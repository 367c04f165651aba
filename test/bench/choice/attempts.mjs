import { createHash } from 'node:crypto';
import { editsOf, filesBefore, filesOf } from './edits.mjs';

const DRAWS = 8;

const SWAPS = [
  [/ == /, ' != '],
  [/ != /, ' == '],
  [/ (and|&&) /, (_, word) => (word === 'and' ? ' or ' : ' || ')],
  [/ (or|\|\|) /, (_, word) => (word === 'or' ? ' and ' : ' && ')],
  [/\bnot /, ''],
  [/ ([<>])(=?) /, (_, sign, equal) => ` ${sign}${equal ? '' : '='} `],
  [/\b([Tt])rue\b/, (_, first) => (first === 'T' ? 'False' : 'false')],
  [/\b([Ff])alse\b/, (_, first) => (first === 'F' ? 'True' : 'true')],
  [/\b\d+\b/, (number) => String(Number(number) + 1)],
];

/** Gives a function that picks from a list. The same seed gives the same picks. */
export function diceFor(seed) {
  let thrown = 0;
  return (list) => list[createHash('sha256').update(`${seed} ${thrown++}`).digest().readUInt32BE() % list.length];
}

const withEdit = (change, edit, lines) => filesOf(change, (part) => (part === edit ? lines : part.added));
const wordsIn = (lines) => new Set(lines.join('\n').match(/[A-Za-z_]\w+/g));
const addedLines = (change) =>
  editsOf(change).flatMap((edit) =>
    edit.added.map((text, at) => ({ edit, at, text })).filter(({ text }) => text.trim()),
  );

const TESTS = {
  all: (tests) => filesOf(tests),
  /** Each new test stops after some of its lines, or is left out. */
  some: (tests, pick) =>
    filesOf(tests, ({ removed, added }) => {
      const length = pick([0, ...added.map((_, at) => at + 1)]);
      return length === 0 ? removed : added.slice(0, length);
    }),
  none: filesBefore,
};

/** Each gives the attempt's files, or nothing if the fix has no such form. */
const DAMAGE = {
  'edit left out'({ code }, pick) {
    const edits = editsOf(code);
    const edit = edits.length > 1 && pick(edits);
    return edit && withEdit(code, edit, edit.removed);
  },
  'line left out'({ code }, pick) {
    const line = pick(addedLines(code));
    return line && withEdit(code, line.edit, line.edit.added.toSpliced(line.at, 1));
  },
  'operator changed'({ code }, pick) {
    const swaps = addedLines(code).flatMap((line) =>
      SWAPS.filter(([from]) => from.test(line.text)).map((swap) => ({ ...line, text: line.text.replace(...swap) })),
    );
    const line = pick(swaps);
    return line && withEdit(code, line.edit, line.edit.added.with(line.at, line.text));
  },
  /** A name or a value that is new in the fix and its tests is changed in both, so the tests demand the mistake. */
  misread({ code, tests }, pick) {
    const old = wordsIn(Object.values(filesBefore(code)));
    const [inCode, inTests] = [code, tests].map((change) => wordsIn(addedLines(change).map(({ text }) => text)));
    const word = pick([...inCode].filter((one) => inTests.has(one) && !old.has(one)));
    const changed = ({ added }) => added.map((text) => text.replace(new RegExp(`\\b${word}\\b`, 'g'), `${word}s`));
    return word && filesOf([...code, ...tests], changed);
  },
};

/** Gives the true fix and two damaged forms of it, in shuffled order, or nothing if no damage makes the fix wrong. */
export function drawAttempts(fix, pick, passes) {
  const trueTests = filesOf(fix.tests);

  /** An agent runs its tests before it stops, so a red attempt is drawn again. The last one stands. */
  function draw(forms, right) {
    let attempt;
    for (let drawn = 0; drawn < DRAWS && !attempt?.green; drawn++) {
      const [form, make] = pick(Object.entries(forms));
      const made = make(fix, pick);
      if (!made || passes({ ...made, ...trueTests }) !== right) continue;
      const tests = form === 'misread' ? 'all' : pick(Object.keys(TESTS));
      const files = { ...TESTS[tests](fix.tests, pick), ...made };
      attempt = { form, tests, files, right, green: passes(files) };
    }
    return attempt;
  }

  const left = [draw({ 'true fix': ({ code }) => filesOf(code) }, true), draw(DAMAGE, false), draw(DAMAGE, false)];
  if (left.includes(undefined)) return undefined;
  return [...left].map(() => left.splice(pick([...left.keys()]), 1)[0]);
}
