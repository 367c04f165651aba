export interface Icon {
  id: string;
  color?: string;
}

/** A row describes a tree item without the editor's API. The tree makes its texts inert, as agents may write them. */
export interface Row<Target> {
  /** The id is unique among siblings, and stays the same while the row stands for the same thing. */
  id: string;
  label: string;
  description?: string;
  tooltip?: (string | undefined)[];
  icon?: Icon;
  /** Screen readers get this in place of the icon. */
  state?: string;
  /** The manifest's menus look for these words in `viewItem`. */
  can?: (string | false | undefined)[];
  /** A click runs this command. */
  open?: string;
  /** Commands on the row act on this. */
  target?: Target;
  /** This is called only when the row is expanded. */
  children?: () => Row<Target>[];
  expanded?: boolean;
}

export const ICONS = {
  pending: { id: 'circle-large-outline' },
  running: { id: 'loading~spin' },
  waiting: { id: 'bell-dot', color: 'list.warningForeground' },
  held: { id: 'watch' },
  paused: { id: 'debug-pause', color: 'list.warningForeground' },
  interrupted: { id: 'debug-disconnect', color: 'list.warningForeground' },
  stopped: { id: 'stop-circle' },
  done: { id: 'pass', color: 'testing.iconPassed' },
  failed: { id: 'error', color: 'testing.iconFailed' },
  blocked: { id: 'circle-slash', color: 'testing.iconFailed' },
  superseded: { id: 'debug-step-over', color: 'disabledForeground' },
} satisfies Record<string, Icon>;

const PAGE = 100;

/** Returns rows for the first hundred items, and folds the others into ranges that cost nothing until opened. */
export function paged<Item, Target>(items: Item[], rowOf: (item: Item, at: number) => Row<Target>): Row<Target>[] {
  const page = (from: number): Row<Target>[] =>
    items.slice(from, from + PAGE).map((item, at) => rowOf(item, from + at));
  const rows = page(0);
  for (let from = PAGE; from < items.length; from += PAGE) {
    const label = `${from + 1}–${Math.min(from + PAGE, items.length)}`;
    rows.push({ id: `from-${from}`, label, icon: { id: 'ellipsis' }, children: () => page(from) });
  }
  return rows;
}
