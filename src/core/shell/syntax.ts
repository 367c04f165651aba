/** Holds as much of a POSIX command line as it takes to tell which programs it runs. */
export interface ShellLine {
  /** Holds the unquoted words of each simple command, including those inside substitutions. */
  commands: string[][];
  /** Holds what joins and redirects the commands, in order. A redirect includes its target; `2>&1` is left out. */
  operators: string[];
  /** Is true when some part is decided only as the line runs, or could not be read. */
  dynamic: boolean;
  /** Holds the text of here-documents and here-strings. */
  inputs: string[];
}

/** A token is a part of a command line, with its place in the source. A word's text is unquoted. */
export interface Token {
  kind: 'word' | 'operator' | 'redirect';
  text: string;
  start: number;
  end: number;
}

const MAX_DEPTH = 20;
const REDIRECT = /\d*(<<<|<<-|<<|&>>|&>|>>|>&|<&|>\||<>|>|<)(?!\()/y;
const OPERATOR = /&&|\|\||\|&|[;&|()\n]/y;

export function parseShell(source: string): ShellLine {
  const line: ShellLine = { commands: [], operators: [], dynamic: false, inputs: [] };
  new Scanner(source, line, 0).script();
  return line;
}

/** Splits a command line into tokens. A substitution stays inside its word. */
export function tokensOf(source: string): Token[] {
  const scanner = new Scanner(source, { commands: [], operators: [], dynamic: false, inputs: [] }, 0);
  scanner.script();
  return scanner.tokens;
}

/** Returns the command line that a shell reads as exactly these words. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

/** This is written by hand, since unbash (107 KB) reads `ls (a` as `ls a` and shell-quote drops line ends. */
class Scanner {
  readonly tokens: Token[] = [];
  private at = 0;
  private documents: { end: string; expands: boolean }[] = [];

  constructor(
    private readonly source: string,
    private readonly line: ShellLine,
    private depth: number,
  ) {}

  /** Reads commands up to the end, or up to the character that closes a substitution. */
  script(closer?: string): void {
    let words: string[] = [];
    let brackets = 0;
    const endCommand = (): void => {
      if (words.length > 0) this.line.commands.push(words);
      words = [];
    };
    while (this.take(/(?:[ \t]|\\\n)*(?:#[^\n]*)?/y) && this.at < this.source.length) {
      if (this.source[this.at] === closer && (closer === '`' || brackets === 0)) {
        this.at++;
        break;
      }
      const start = this.at;
      const token = (kind: Token['kind'], text: string): string => {
        if (!closer) this.tokens.push({ kind, text, start, end: this.at });
        return text;
      };
      if (this.redirect(closer)) {
        token('redirect', '');
        continue;
      }
      const operator = this.take(OPERATOR)?.[0];
      if (!operator) {
        words.push(token('word', this.word(closer)));
        continue;
      }
      token('operator', operator);
      endCommand();
      this.line.operators.push(operator);
      if (operator === '(') brackets++;
      if (operator === ')') brackets--;
      if (operator === '\n') this.readDocuments();
    }
    endCommand();
  }

  private redirect(closer?: string): boolean {
    const match = this.take(REDIRECT);
    if (!match) return false;
    this.take(/[ \t]*/y);
    const start = this.at;
    const target = this.word(closer);
    const [redirect, kind] = match;
    if (kind === '<<<') this.line.inputs.push(target);
    else if (kind?.startsWith('<<')) this.documents.push({ end: target, expands: this.at - start === target.length });
    if (redirect + target !== '2>&1') this.line.operators.push(redirect + target);
    return true;
  }

  private readDocuments(): void {
    for (const { end, expands } of this.documents.splice(0)) {
      let text = '';
      while (this.at < this.source.length) {
        const row = this.take(/[^\n]*\n?/y)?.[0] ?? '';
        if (row.trim() === end) break;
        text += row;
      }
      this.line.inputs.push(text);
      if (expands) new Scanner(text, this.line, this.depth + 1).expanded();
    }
  }

  private word(closer?: string): string {
    let word = '';
    if (this.take(/[<>]\(/y)) word = this.substitution(')');
    for (;;) {
      const char = this.source[this.at];
      if (char === undefined || char === closer || ' \t\n;&|()<>'.includes(char)) return word;
      if (this.take(/\$'/y)) {
        this.line.dynamic = true;
        word += this.take(/((?:[^'\\]|\\.)*)'?/sy)?.[1];
      } else if (char === "'") {
        const [, text, closed] = this.take(/'([^']*)('?)/y) ?? [];
        if (!closed) this.line.dynamic = true;
        word += text;
      } else if (this.take(/"/y)) word += this.expanded('"');
      else word += this.character();
    }
  }

  /** Reads text in which only substitutions and escapes are special, as between double quotes. */
  private expanded(closer?: string): string {
    let text = '';
    while (this.at < this.source.length && this.source[this.at] !== closer) {
      text += this.take(/\\[^$`"\\\n]/y)?.[0] ?? this.character();
    }
    if (this.at === this.source.length) this.line.dynamic = true;
    else this.at++;
    return text;
  }

  private character(): string {
    if (this.take(/\$\(/y)) return this.substitution(')');
    if (this.take(/`/y)) return this.substitution('`');
    const escaped = this.take(/\\(.)/sy)?.[1];
    if (escaped !== undefined) return escaped === '\n' ? '' : escaped;
    const char = this.source.charAt(this.at++);
    if (char === '$') this.line.dynamic = true;
    return char;
  }

  private substitution(closer: string): string {
    this.line.dynamic = true;
    if (this.depth < MAX_DEPTH) {
      this.depth++;
      this.script(closer);
      this.depth--;
    }
    return '$(…)';
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at = pattern.lastIndex;
    return match;
  }
}
