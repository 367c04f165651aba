import type { PanelRequest } from '../extension/panel/requests';

/** This outlives the page, which is thrown away whenever its tab is hidden. */
export interface Memory {
  /** The extension gets this back after a reload. */
  saved?: unknown;
  tab?: string;
  /** Each tab has its own position. */
  scroll: Record<string, number>;
  expanded: string[];
  /** This holds the text of each box. */
  typed?: Record<string, string>;
}

declare function acquireVsCodeApi(): {
  postMessage(request: PanelRequest): void;
  getState(): Memory | undefined;
  setState(memory: Memory): void;
};

const editor = acquireVsCodeApi();

export function ask(request: PanelRequest): void {
  editor.postMessage(request);
}

export function recall(): Memory {
  return editor.getState() ?? { scroll: {}, expanded: [] };
}

export function remember(change: Partial<Memory>): void {
  editor.setState({ ...recall(), ...change });
}
