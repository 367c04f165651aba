import { createInterface } from 'node:readline';
import type { Answer, Choice, Question } from '../core/journal/events';
import { oneLine, plain } from '../core/wording';
import { paintFor } from './paint';
import { indented } from './table';
import type { Terminal } from './terminal';

export interface Prompt {
  text: string;
  detail?: string;
  choices: Choice[];
  kind?: Question['kind'];
}

/** Returns undefined on Ctrl-C, on Ctrl-D or once `dropped` fires. There is no default, so Enter agrees to nothing. */
export async function ask(terminal: Terminal, prompt: Prompt, dropped?: AbortSignal): Promise<Answer | undefined> {
  const paint = paintFor(process.stderr);
  const isInWords = prompt.kind === 'decision';
  const choices = isInWords ? [] : prompt.choices;
  const lines = [
    '',
    `${paint('yellow', '?')} ${paint('bold', plain(prompt.text))}`,
    ...(prompt.detail ? [...indented(plain(prompt.detail), '    '), ''] : []),
    ...choices.map(({ label }, index) => `  ${paint('cyan', `${index + 1})`)} ${oneLine(label)}`),
  ];
  process.stderr.write(`${lines.join('\n')}\n`);

  const signal = AbortSignal.any([terminal.interrupted, ...(dropped ? [dropped] : [])]);
  const reader = createInterface({ input: process.stdin, output: process.stderr, signal });
  reader.on('SIGINT', () => terminal.interrupt());
  const typed = reader[Symbol.asyncIterator]();
  const readLine = async (label: string): Promise<string | undefined> => {
    reader.setPrompt(label);
    reader.prompt();
    const line = await typed.next();
    if (line.done) process.stderr.write('\n');
    return line.done ? undefined : line.value.trim();
  };
  try {
    while (isInWords) {
      const text = await readLine('Your answer, or "skip": ');
      if (text === undefined) return undefined;
      if (text !== '') return text === 'skip' ? { choice: text } : { choice: 'answer', text };
    }
    for (;;) {
      const reply = (await readLine(`Choose 1-${choices.length}: `))?.toLowerCase();
      if (reply === undefined) return undefined;
      const chosen = choices.find(({ id }, index) => reply === id || reply === String(index + 1));
      if (!chosen) continue;
      if (!chosen.asks) return { choice: chosen.id };
      const text = await readLine(`${oneLine(chosen.asks).replace(/[^?:.]$/, '$&:')} `);
      return text === undefined ? undefined : { choice: chosen.id, text: text || undefined };
    }
  } finally {
    reader.close();
  }
}
