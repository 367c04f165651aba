import { InputError } from '../../core/problem';
import { compose, fenced, labelled } from '../../core/prompts/sections';

const MAX_QUOTED_CHARS = 50_000;
const MOST_PROBLEMS = 20;

/** The person has pointed at these lines of a document. Lines count from 1. */
export interface Passage {
  name: string;
  language: string;
  from: number;
  to: number;
  text: string;
  problems: { line: number; source?: string; message: string }[];
}

/** Words a passage for the task. It is quoted, since the agents' copy of the file may differ from the editor's. */
export function passageText({ name, language, from, to, text, problems }: Passage): string {
  if (text.length > MAX_QUOTED_CHARS)
    throw new InputError('The selection is over 50,000 characters. Select less, or hand over the whole file.');
  const reported = problems
    .slice(0, MOST_PROBLEMS)
    .map(({ line, source, message }) => `Line ${line}${source ? `, from ${source}` : ''}: ${message.slice(0, 2000)}`);
  return compose(
    `This is about ${name}, ${from === to ? `line ${from}` : `lines ${from} to ${to}`}:`,
    fenced(text, language),
    labelled('The editor reports there', reported),
  );
}
