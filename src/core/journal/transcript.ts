/** In a transcript's line, `log` is null if the line is about the run itself. See `logFile` for the others. */
export interface TranscriptLine {
  log: string | null;
  /** The text has the form `[HH:MM:SS][Agent][Tool] detail`, with no control characters. */
  text: string;
}

const RUN_LOG = '*';

export function encodeLine({ log, text }: TranscriptLine): string {
  return `${log ?? RUN_LOG}\t${text}\n`;
}

export function decodeLine(line: string): TranscriptLine {
  const tab = line.indexOf('\t');
  const log = line.slice(0, Math.max(tab, 0));
  return { log: log === RUN_LOG ? null : log, text: line.slice(tab + 1) };
}
