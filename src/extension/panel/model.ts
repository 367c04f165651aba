import type { PanelRequest } from './requests';

/**
 * The model holds all that the run panel shows, already worded. It is plain JSON, and shares no changing object with
 * the run's state. Lists are sent an item at a time, so keep what changes often out of large items.
 */
export interface PanelModel {
  header: Header;
  notices: Notice[];
  requestBox: TextBox | null;
  figures: Figure[];
  working: Working[];
  doubts: ListRow[];
  rulings: RulingView[];
  /** This is a squad's synthesis, or the report of a run's only agent or lead. */
  result: Report | null;
  plan: { text: string; note?: string; waiting: boolean } | null;
  graph: GraphNode[];
  work: Work[];
  members: MemberView[];
  messages: Message[];
  queue: ListRow[];
  axis: Axis;
  lanes: Lane[];
  costs: CostTable[];
}

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'muted';

/** A mark shows a state as a codicon, a colour and a word. */
export interface Mark {
  icon: string;
  tone: Tone;
  label: string;
}

export interface Action {
  label: string;
  icon?: string;
  request: PanelRequest;
}

export interface Header {
  title: string;
  mark: Mark;
  facts: string[];
  /** The first is what a person most likely wants next. */
  actions: Action[];
}

/** A notice shows something that waits for the person, or why the run stopped. */
export interface Notice {
  key: string;
  mark: Mark;
  text: string;
  detail?: string;
  box?: TextBox;
  actions: Action[];
}

export interface TextBox {
  /** What is typed is remembered under this key. */
  key: string;
  placeholder: string;
  button: string;
  /** This is sent with the text. */
  request: { type: 'continue' } | { type: 'answer'; question: string; choice: string };
}

export interface Figure {
  label: string;
  value: string;
  note: string;
}

export interface Working {
  log?: string;
  name: string;
  doing: string;
  time: string;
}

export interface ListRow {
  mark: Mark;
  name: string;
  text: string;
  facts: string[];
  /** A click sends `request`, or else goes to `subject`. */
  request?: PanelRequest;
  subject?: string;
}

export interface RulingView {
  name: string;
  by: string;
  what: string;
  why: string;
  costIfWrong?: string;
}

export interface Report {
  title: string;
  text: string;
}

export interface GraphNode {
  id: string;
  goal: string;
  depends: string[];
  mark: Mark;
}

/** This describes a task, a member's changes, or what was done for the run as a whole. */
export interface Work {
  subject: string;
  title: string;
  mark: Mark;
  facts: string[];
  reason?: string;
  fields: { label: string; text: string; code: boolean }[];
  report?: string;
  attempts?: AttemptTable;
  rounds: Round[];
  actions: Action[];
}

/** This has a line for each attempt at a task, and a column for the tests of each green one. */
export interface AttemptTable {
  choice?: { title: string; why: string };
  columns: string[];
  lines: AttemptLine[];
  comparisons: { label: string; text: string }[];
}

export interface AttemptLine {
  name: string;
  chosen: boolean;
  facts: string[];
  state: AttemptCell;
  /** An attempt that was not run against the others has none. */
  cells: AttemptCell[];
  actions: Action[];
}

export interface AttemptCell {
  mark: Mark;
  /** This is the title of `output`, and is unique in its table. */
  about: string;
  output?: string;
}

export interface Round {
  title: string;
  note?: string;
  diff?: Action;
  steps: Step[];
  findings: FindingView[];
}

/** A step is a check that Muster ran, or a reviewer's verdict. */
export interface Step {
  mark: Mark;
  command?: string;
  note?: string;
  output?: string;
  summary?: string;
}

export interface FindingView {
  id: string;
  severity: Mark;
  state: Mark;
  problem: string;
  location?: string;
  notes: { label: string; text: string }[];
  show: PanelRequest;
  dismiss?: PanelRequest;
}

export interface MemberView {
  id: string;
  name: string;
  mark: Mark;
  facts: string[];
  reason?: string;
  report?: string;
  rebuttal?: string;
}

export interface Message {
  from: string;
  to: string;
  time: string;
  text: string;
}

/** Times on the timeline are milliseconds of work: long stretches in which nothing ran are left out. */
export interface Axis {
  length: number;
  ticks: { at: number; label: string }[];
  gaps: { at: number; label: string }[];
}

export type Phase = 'plan' | 'work' | 'check' | 'review' | 'fix';

export interface Lane {
  name: string;
  bars: Bar[];
}

export interface Bar {
  label: string;
  description: string;
  phase: Phase;
  failed: boolean;
  start: number;
  /** This is unset while the bar's work runs. */
  end?: number;
  /** Bars of a lane that overlap get a row each. */
  row: number;
  request?: PanelRequest;
}

export interface CostTable {
  /** The title says whether the rows are roles, members or tasks. */
  title: string;
  rows: CostRow[];
  total: CostRow;
}

export interface CostRow {
  name: string;
  note?: string;
  calls: string;
  input: string;
  output: string;
  cached: string;
  cost: string;
  /** This is the row's cost as a fraction of the largest row's. */
  share: number;
}

export type Change =
  | { key: keyof PanelModel; value: unknown }
  | { key: keyof PanelModel; length: number; items: [index: number, item: unknown][] };

export type PanelMessage =
  /** `saved` is what the panel must keep to come back after a reload. */
  | { type: 'model'; model: PanelModel; saved: unknown }
  | { type: 'changes'; changes: Change[] }
  | { type: 'reveal'; subject: string }
  | { type: 'taken'; box: string; text: string }
  | { type: 'unavailable'; reason: string };
