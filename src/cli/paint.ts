import { inspect } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan';
export type Paint = (style: Style, text: string) => string;

/** Node decides from `NO_COLOR`, `FORCE_COLOR` and `TERM` whether a terminal gets colours. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || !stream.hasColors()) return (_style, text) => text;
  return (style, text) => {
    const [on, off] = inspect.colors[style] ?? [];
    return text && `\x1b[${on}m${text}\x1b[${off}m`;
  };
}

const STATUS_STYLES: Record<string, Style> = {
  running: 'cyan',
  active: 'cyan',
  done: 'green',
  'awaiting-landing': 'green',
  waiting: 'yellow',
  paused: 'yellow',
  stopped: 'yellow',
  interrupted: 'yellow',
  failed: 'red',
  blocked: 'red',
};

export function paintStatus(paint: Paint, status: string): string {
  return paint(STATUS_STYLES[status] ?? 'dim', status);
}
