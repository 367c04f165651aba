import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Row } from '../../src/extension/views/row';
import { RowTree } from '../../src/extension/views/row-tree';

const { handlers, reveal } = vi.hoisted(() => ({ handlers: new Map(), reveal: vi.fn() }));

vi.mock('vscode', () => ({
  EventEmitter: class {
    fire() {}
  },
  TreeItemCollapsibleState: {},
  window: { createTreeView: () => ({ reveal }), createOutputChannel: () => ({ debug() {} }) },
  commands: {
    registerCommand: (name: string, handler: unknown) => handlers.set(name, handler),
    executeCommand: async (name: string, ...args: unknown[]) => handlers.get(name)?.(...args),
  },
}));

let rows: Row<string>[];
let tree: RowTree<string>;
const draw = () => tree.getChildren().map((node) => tree.getTreeItem(node));

beforeEach(() => {
  vi.useFakeTimers();
  reveal.mockReset().mockResolvedValue(undefined);
  rows = [{ id: 'old', label: 'Old', open: 'show', target: 'first' }];
  tree = new RowTree('runs', () => rows);
});
afterEach(() => vi.useRealTimers());

test('a click on a row as it was drawn earlier opens the row as it is now, or nothing if it has gone', async () => {
  const opened: string[] = [];
  handlers.set('show', ({ row }) => opened.push(row.target));
  const command = draw()[0]?.command;
  // The editor drops the arguments of an item's command when it draws the item again.
  const click = () => handlers.get(command?.command)();
  for (const next of [[{ id: 'old', label: 'Old', description: '2s', open: 'show', target: 'second' }], []]) {
    rows = next;
    tree.refresh();
    vi.runAllTimers();
    draw();
    await click();
  }
  expect(opened).toEqual(['second']);
});

test('a new row is selected only once the editor has drawn it', async () => {
  draw();
  rows = [{ id: 'new', label: 'New' }, ...rows];
  await tree.reveal('new');
  expect(reveal).not.toHaveBeenCalled();
  draw();
  draw();
  vi.runAllTimers();
  expect(reveal.mock.calls).toEqual([[tree.getChildren()[0], { expand: true }]]);
});

test('a row that cannot be selected is no error of the command that started its run', async () => {
  reveal.mockRejectedValue(new Error('Cannot resolve tree item'));
  draw();
  await expect(tree.reveal('old')).resolves.toBeUndefined();
  expect(reveal).toHaveBeenCalledOnce();
});
