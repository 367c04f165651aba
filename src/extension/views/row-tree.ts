import * as vscode from 'vscode';
import { inert } from '../inert-text';
import { joined } from '../lists';
import { log } from '../log';
import type { Row } from './row';

/** The editor holds a change back until 200 ms have passed with no other, so a faster stream would never be drawn. */
const COALESCE_MS = 250;

/** Commands on a tree item get its node as their argument. */
export class TreeNode<Target> {
  readonly id: string;
  row: Row<Target>;
  /** This is unset until the editor asks for the children. */
  children?: TreeNode<Target>[];

  constructor(
    row: Row<Target>,
    readonly parent: TreeNode<Target> | undefined,
  ) {
    this.id = `${parent?.id ?? ''}/${row.id}`;
    this.row = row;
  }
}

/** Shows rows in a view, and on a change redraws only those that differ. */
export class RowTree<Target> implements vscode.TreeDataProvider<TreeNode<Target>>, vscode.Disposable {
  readonly view: vscode.TreeView<TreeNode<Target>>;
  private readonly changes = new vscode.EventEmitter<TreeNode<Target>[] | undefined>();
  private readonly clicks = new Map<string, vscode.Disposable>();
  private readonly drawn = new WeakSet<TreeNode<Target>>();
  private roots?: TreeNode<Target>[];
  /** This node is selected once the editor has drawn it. */
  private wanted?: TreeNode<Target>;
  private timer?: NodeJS.Timeout;
  private updatedAt = 0;

  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    private readonly id: string,
    private readonly rows: () => Row<Target>[],
    options: Omit<vscode.TreeViewOptions<TreeNode<Target>>, 'treeDataProvider'> = {},
  ) {
    this.view = vscode.window.createTreeView(id, { ...options, treeDataProvider: this });
  }

  /** Calls are merged, so this is cheap to call often. */
  refresh(): void {
    this.timer ??= setTimeout(() => this.update(), this.updatedAt + COALESCE_MS - performance.now());
  }

  /** Shows the view, with one of its top rows selected and open. */
  async reveal(rowId: string): Promise<void> {
    this.update();
    this.wanted = this.getChildren().find(({ row }) => row.id === rowId);
    await vscode.commands.executeCommand(`${this.id}.focus`, { preserveFocus: true });
    this.selectWanted();
  }

  getChildren(parent?: TreeNode<Target>): TreeNode<Target>[] {
    if (parent) {
      parent.children ??= (parent.row.children?.() ?? []).map((row) => new TreeNode(row, parent));
      return parent.children;
    }
    this.roots ??= this.rows().map((row) => new TreeNode(row, undefined));
    return this.roots;
  }

  getParent(node: TreeNode<Target>): TreeNode<Target> | undefined {
    return node.parent;
  }

  getTreeItem(node: TreeNode<Target>): vscode.TreeItem {
    const { label, description, tooltip, icon, state, can, open, children, expanded } = node.row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const lines = (tooltip ?? [joined(label, description)]).flatMap((line) => (line ? [inert(line, 500)] : []));
    this.drawn.add(node);
    if (node === this.wanted) setTimeout(() => this.selectWanted());
    return {
      id: node.id,
      label: inert(label),
      description: description && inert(description, 200),
      tooltip: lines.join('\n'),
      iconPath: icon && new vscode.ThemeIcon(icon.id, icon.color ? new vscode.ThemeColor(icon.color) : undefined),
      accessibilityInformation: { label: inert([label, state, description].filter(Boolean).join(', '), 300) },
      contextValue: can?.filter(Boolean).join(' '),
      command: open ? { command: this.clickCommand(node.id), title: 'Open' } : undefined,
      collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
    };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.view.dispose();
    this.changes.dispose();
    for (const click of this.clicks.values()) click.dispose();
  }

  /** The editor cannot reveal a node that it has not drawn, or one that it is drawing again. */
  private selectWanted(): void {
    const node = this.wanted;
    if (!node || !this.drawn.has(node)) return;
    this.wanted = undefined;
    this.view.reveal(node, { expand: true }).then(undefined, (error) => log().debug(`No row was selected: ${error}`));
  }

  /** The editor forgets a command's arguments at each redraw, and fails a click that meets one. So each row has its own. */
  private clickCommand(nodeId: string): string {
    const command = `_${this.id}${nodeId}`;
    const click = (): unknown => {
      const node = nodeIn(this.roots, nodeId);
      return node?.row.open && vscode.commands.executeCommand(node.row.open, node);
    };
    if (!this.clicks.has(nodeId)) this.clicks.set(nodeId, vscode.commands.registerCommand(command, click));
    return command;
  }

  private update(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.updatedAt = performance.now();
    if (!this.roots) return;
    const changed: TreeNode<Target>[] = [];
    const before = this.roots;
    this.roots = reconcile(before, this.rows(), undefined, changed);
    if (!sameNodes(before, this.roots)) this.changes.fire(undefined);
    else if (changed.length > 0) this.changes.fire(changed);
  }
}

function nodeIn<Target>(nodes: TreeNode<Target>[] | undefined, id: string): TreeNode<Target> | undefined {
  for (const node of nodes ?? []) {
    const found = node.id === id ? node : nodeIn(node.children, id);
    if (found) return found;
  }
  return undefined;
}

/** Keeps the nodes whose rows are still there, and collects those that have to be drawn again. */
function reconcile<Target>(
  nodes: TreeNode<Target>[],
  rows: Row<Target>[],
  parent: TreeNode<Target> | undefined,
  changed: TreeNode<Target>[],
): TreeNode<Target>[] {
  const known = new Map(nodes.map((node) => [node.row.id, node]));
  return rows.map((row) => {
    const node = known.get(row.id);
    if (!node) return new TreeNode(row, parent);
    const { row: rowBefore, children } = node;
    const below: TreeNode<Target>[] = [];
    node.row = row;
    node.children = children && reconcile(children, row.children?.() ?? [], node, below);
    const differs = appearanceOf(rowBefore) !== appearanceOf(row) || !sameNodes(children ?? [], node.children ?? []);
    changed.push(...(differs ? [node] : below));
    return node;
  });
}

function appearanceOf<Target>({ target: _, children, ...row }: Row<Target>): string {
  return JSON.stringify([row, Boolean(children)]);
}

function sameNodes<Target>(a: TreeNode<Target>[], b: TreeNode<Target>[]): boolean {
  return a.length === b.length && a.every((node, at) => node === b[at]);
}
