import { blocksOf, codeSpans, leadOf } from './markdown';

/** Returns the shell command in a value, which may be plain, in backticks, in a code fence, or a list of commands. */
export function commandIn(value: string): string {
  if (!/^([-*+] |\d+[.)] |```+[^`\n]*\n|~~~)/.test(value)) return inlineCommand(value);
  const commands = blocksOf(value).map((block) =>
    block.kind === 'fence' ? scriptCommand(block.text) : block.kind === 'item' ? inlineCommand(leadOf(block)) : '',
  );
  return allOf(commands.filter(Boolean));
}

/** A sentence may start with one of these, and a command does not. */
const PROSE_WORDS = [
  'the|an?|all|each|every|both|your|this|that|these|those|its?|same|full|whole|existing|tests(?= )',
  'as (in|above|before|for)|from|in|with|see|again|manual(ly)?|n/a|none|nothing',
];
const STARTS_PROSE = new RegExp(`^(${PROSE_WORDS.join('|')})([,:]? [\\p{L}\`]|\\.?$)`, 'iu');

/** Tells whether a value describes a check in words. In doubt it is a command, so that no test is dropped. */
export function isProse(text: string): boolean {
  if (/^(run:? )?`|^([-*+] |\d+[.)] |~~~)/i.test(text)) return false;
  if (STARTS_PROSE.test(text)) return true;
  // A sentence may quote code, so what is in backticks says nothing either way.
  const words = text.replace(/`[^`]*`/g, 'code');
  if (/[|&;$=<>"\n]|\s['-]|^\S*[/(]|^(echo|printf|grep)\b/.test(words)) return false;
  return /\s(the|that|should|must|as in)\s|\s[\p{L}\d]+[.。]$|\s\(\p{L}/u.test(words);
}

/** Joins commands into one that passes only if each of them does. */
export function allOf(commands: string[]): string {
  if (commands.length < 2) return commands[0] ?? '';
  const enclosed = (command: string): string => {
    if (/\n|\s#/.test(command)) return `(${command}\n)`;
    return /;|\|\||\bcd\s/.test(command) ? `(${command})` : command;
  };
  return commands.map(enclosed).join(' && ');
}

function inlineCommand(value: string): string {
  const text = value.replace(/^run:? (?=`)/i, '');
  const spans = codeSpans(text);
  const [first] = spans;
  // Backticks that are followed by arguments or a pipe are the shell's own.
  if (first?.start !== 0 || /^(\/|\s+(-{1,2}\w|[|<>]))/.test(text.slice(first.end))) {
    return scriptCommand(value.replace(/(?<= --)\n *|(?<!\\)\n *(?=--?\w|&&|\|)/g, ' '));
  }
  const proseAt = spans.findIndex(
    (span, at) =>
      at > 0 && !/^[\s,;]*(?:(?:&&|and then|and|then)\s*)?$/.test(text.slice(spans[at - 1]?.end, span.start)),
  );
  return allOf(spans.slice(0, proseAt < 0 ? undefined : proseAt).map((span) => span.code));
}

/** A shell reports only its last line's result, so a script of several lines is made to stop at the first failure. */
export function scriptCommand(script: string): string {
  const text = script.trim();
  const lines = text.split(/(?<!\\|&&|\|)\n/).map((line) => line.trim());
  if (lines.length === 1) return text;
  const commands = lines.filter((line) => line !== '' && !line.startsWith('#'));
  return commands.every(standsAlone) ? commands.join(' && ') : `set -e\n${text}`;
}

function standsAlone(line: string): boolean {
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '');
  return !/["'`;#(){}]|<<|\|\||&$|^(if|for|while|until|case)\b/.test(unquoted);
}
