/** A codicon, and a theme colour for it. */
export interface Icon {
  id: string;
  color?: string;
}

/** What a tree shows, with no editor in it. Its texts may come from agents: the tree makes them inert. */
export interface Row<Target> {
  /** Unique among its siblings, and the same for as long as the row stands for the same thing. */
  id: string;
  label: string;
  description?: string;
  /** Lines of plain text. */
  tooltip?: (string | undefined)[];
  icon?: Icon;
  /** What the icon says, for those who cannot see it. */
  state?: string;
  /** What can be done with it: the words that the manifest's menus look for in `viewItem`. */
  can?: (string | false | undefined)[];
  /** The command that a click runs. */
  open?: string;
  /** What commands on the row act on. */
  target?: Target;
  /** Called only when the row is expanded. */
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

export function joined(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

const PAGE = 100;

/** The first hundred items as rows, and the others folded into ranges that cost nothing until they are opened. */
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
