import { type Token, tokensOf } from './syntax';

/** A stage is one part of a pipeline: a simple command, or a group, a loop or the like. */
export interface Stage {
  start: number;
  end: number;
  /** Holds the words of each simple command in the stage, without the assignments before them. */
  commands: Token[][];
  /** Is false for a stage that has other commands inside it. */
  simple: boolean;
}

export interface Pipeline {
  stages: Stage[];
  /** The pipeline stands after `!`, or inside something that does. */
  negated: boolean;
  /** The pipeline is in the condition of an `if` or a loop. */
  condition: boolean;
}

type Place = Omit<Pipeline, 'stages'>;

const CLOSERS = new Map([
  ['(', ')'],
  ['{', '}'],
  ['if', 'fi'],
  ['case', 'esac'],
  ...['for', 'select', 'while', 'until'].map((word): [string, string] => [word, 'done']),
]);
const MAX_DEPTH = 50;

/** Lists a command line's pipelines, inner ones first. A lone command is a pipeline of one stage. */
export function pipelinesOf(source: string): Pipeline[] {
  // What looks like an operator inside `${…}` is none.
  const masked = source.replace(/\$\{[^{}'"\n]*\}/g, (text) => text.replace(/[|;&()<>\s]/g, '_'));
  const parser = new Parser(source, tokensOf(masked));
  parser.list(undefined, { negated: false, condition: false }, 0);
  return parser.broken ? [] : parser.pipelines;
}

class Parser {
  readonly pipelines: Pipeline[] = [];
  /** The line has a syntax error, which the shell will report. */
  broken = false;
  private at = 0;

  constructor(
    private readonly source: string,
    private readonly tokens: Token[],
  ) {}

  /** Reads pipelines up to and including the word that closes `opener`, and returns their simple commands. */
  list(opener: string | undefined, outer: Place, depth: number): Token[][] {
    const closer = CLOSERS.get(opener ?? '');
    const commands: Token[][] = [];
    let condition = /^(if|while|until)$/.test(opener ?? '');
    this.broken ||= depth > MAX_DEPTH;
    if (opener === 'for' || opener === 'select') this.skipTo('do');
    if (opener === 'case') this.skipTo(')', 'esac');
    while (!this.broken && this.peek() !== closer) {
      const word = this.peek();
      if (word === undefined) this.broken = true;
      else if (opener === 'case' && word === ';' && /^[;&]$/.test(this.peek(1) ?? '')) this.skipTo(')', 'esac');
      else if (/^(then|do|else|elif)$/.test(word)) condition = this.tokens[this.at++]?.text === 'elif';
      else if (/^(&&|\|\||[;&\n])$/.test(word) || (opener === 'case' && word === ')')) this.at++;
      else commands.push(...this.pipeline({ ...outer, condition: outer.condition || condition }, depth));
    }
    this.at++;
    return commands;
  }

  private pipeline(outer: Place, depth: number): Token[][] {
    const place = { ...outer, negated: this.accept('!') || outer.negated };
    const stages = [this.stage(place, depth)];
    while (this.accept('|') || this.accept('|&')) {
      while (this.accept('\n'));
      stages.push(this.stage(place, depth));
    }
    this.pipelines.push({ ...place, stages });
    return stages.flatMap(({ commands }) => commands);
  }

  private stage(place: Place, depth: number): Stage {
    const first = this.at;
    this.accept('time');
    if (this.accept('function')) this.at += this.peek(1) === '(' ? 3 : 1;
    else if (this.peek(1) === '(' && this.peek(2) === ')' && !this.peek()?.endsWith('=')) this.at += 3;
    const opener = this.peek() ?? '';
    const isArithmetic = this.source.startsWith('((', this.tokens[this.at]?.start);
    const simple = !CLOSERS.has(opener) || isArithmetic;
    if (!simple) this.at++;
    const commands = simple ? [this.words()] : this.list(opener, place, depth + 1);
    while (this.tokens[this.at]?.kind === 'redirect') this.at++;
    this.broken ||= this.at === first;
    return { start: this.tokens[first]?.start ?? 0, end: this.tokens[this.at - 1]?.end ?? 0, commands, simple };
  }

  /** Brackets in a simple command belong to an array, a sum or a pattern, so no operator between them counts. */
  private words(): Token[] {
    const words: Token[] = [];
    const isTest = this.peek() === '[[';
    for (let open = Number(isTest), token = this.tokens[this.at]; token; token = this.tokens[++this.at]) {
      if (token.kind === 'operator' && token.text === '(') open++;
      else if (token.kind === 'operator' && open === 0) break;
      else if (this.peek() === ')' || (isTest && this.peek() === ']]')) open--;
      else if (token.kind === 'word' && (words.length > 0 || !/^\w+\+?=/.test(token.text))) words.push(token);
    }
    return words;
  }

  /** Returns a token as it is written, so that a quoted word is never taken for a keyword or an operator. */
  private peek(ahead = 0): string | undefined {
    const token = this.tokens[this.at + ahead];
    return token && this.source.slice(token.start, token.end);
  }

  private accept(text: string): boolean {
    if (this.peek() !== text) return false;
    this.at++;
    return true;
  }

  private skipTo(...texts: string[]): void {
    while (this.at < this.tokens.length && !texts.includes(this.peek() ?? '')) this.at++;
  }
}
