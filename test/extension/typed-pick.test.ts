import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { pick } from '../../src/extension/pickers';

const { createQuickPick } = vi.hoisted(() => ({ createQuickPick: vi.fn() }));
vi.mock('vscode', () => ({ window: { createQuickPick }, ThemeIcon: class {} }));

/** Types a goal while the editor's own filter has the similar task under the Enter key. */
function typing() {
  const events = new EventEmitter();
  const hooks = ['ChangeValue', 'ChangeActive', 'Accept', 'TriggerButton', 'Hide'].map((name) => [
    `onDid${name}`,
    (listener: () => void) => events.on(name, listener),
  ]);
  const picker = { ...Object.fromEntries(hooks), show() {}, dispose() {} };
  createQuickPick.mockReturnValue(picker);
  const typed = { description: 'Use this text', value: (text: string) => text };
  const options = [{ value: 'TASK_1', label: 'TASK_1: Fix the login bug' }];
  const picked = pick({ title: 'Launch', placeholder: '', options, typed });
  picker.value = 'Fix the log';
  events.emit('ChangeValue', picker.value);
  picker.selectedItems = [picker.items[1]];
  events.emit('ChangeActive', picker.selectedItems);
  return { events, picker, picked };
}

test('Enter takes the typed text, even before the editor has drawn its row', async () => {
  const { events, picked } = typing();
  events.emit('Accept');
  expect(await picked).toBe('Fix the log');
});

test('a task that the person moves to from that row is taken', async () => {
  const { events, picker, picked } = typing();
  for (const item of picker.items) events.emit('ChangeActive', [item]);
  events.emit('Accept');
  expect(await picked).toBe('TASK_1');
});
