/** Test runners and compilers mark a failure in these ways. */
const MARKS = [
  /^\s*(not ok\b|[✗✘✖×●] |E {3}|\d+\) |Failure:)/,
  /\bFAIL(ED|URE)?\b|Assertion ?(Error|[Ff]ailed)|\bpanic(ked at|:)|^Traceback/,
  /\berror( TS\d+|\[E\d+\])|:\d+: (fatal )?error\b/,
];
const SURE = new RegExp(MARKS.map(({ source }) => source).join('|'));
/** A failure may have these words, and so may a log line of a test that passes. */
const LIKELY = /fail|error|exception|assert|expected|mismatch|fatal|\[sandbox\]/i;
const PASSED = /^\s*(ok\b|[✓✔√]|PASS\b|# Subtest)|\b(PASSED|\.\.\. ok)\b|# TODO/;
const [LINES_BEFORE, LINE_CHARS, TOTAL_CHARS] = [2, 400, 8000];

interface Kind {
  pattern: RegExp;
  linesAfter: number;
  text: string;
}

/** Picks from a long output the lines that report failures, with the lines around them and their numbers. */
export class FailureLines {
  private readonly kinds: Kind[] = [
    { pattern: SURE, linesAfter: 20, text: '' },
    { pattern: LIKELY, linesAfter: 4, text: '' },
  ];
  /** A message that is repeated with other numbers is picked only once. */
  private readonly seen = new Set<string>();
  private before: string[] = [];
  private open?: { kind: Kind; left: number };
  private number = 0;

  /** Takes whole lines. */
  add(text: string): void {
    for (const line of text === '' ? [] : text.replace(/\n$/, '').split('\n')) this.addLine(line);
  }

  text(): string {
    const picked = this.kinds.map(({ text }) => text).join('');
    return picked && `[… These lines look like failures. …]${picked.slice(0, TOTAL_CHARS)}`;
  }

  private addLine(whole: string): void {
    const kind = this.kinds.find(({ pattern, text }) => text.length < TOTAL_CHARS && pattern.test(whole));
    const from = kind && whole.length > LINE_CHARS ? Math.max(0, whole.search(kind.pattern) - LINE_CHARS / 4) : 0;
    const line = whole.slice(from, from + LINE_CHARS);
    const numbered = `\n${++this.number}: ${line}`;
    const shape = kind && !PASSED.test(line) ? line.replace(/\d+/g, '') : undefined;
    const isInsideSure = this.open?.kind.pattern === SURE && kind?.pattern !== SURE;
    if (kind && shape !== undefined && !this.seen.has(shape) && !isInsideSure) {
      this.seen.add(shape);
      kind.text += this.before.join('') + numbered;
      this.before = [];
      this.open = { kind, left: kind.linesAfter };
    } else if (this.open) {
      this.open.kind.text += numbered;
      if (--this.open.left === 0) this.open = undefined;
    } else if (this.before.push(numbered) > LINES_BEFORE) this.before.shift();
  }
}
