import * as vscode from 'vscode';
import { Cancelled } from '../core/control/host';
import { inert } from './inert-text';

/** The texts may come from files or agents, so the picker makes them inert. */
export interface Option<T> {
  value: T;
  label: string;
  description?: string;
  detail?: string;
  icon?: string;
  group?: string;
  /** The picker opens on a preferred option. */
  preferred?: boolean;
}

export interface PickerTitle {
  title: string;
  step?: number;
  totalSteps?: number;
}

interface PickOptions<T> extends PickerTitle {
  placeholder: string;
  options: Option<T>[];
  /** Lets the person type an answer of their own. */
  typed?: { description: string; value(text: string): T };
}

interface TextOptions extends PickerTitle {
  prompt: string;
  value?: string;
  /** Returns what is wrong with the text, if anything. By default the text must not be empty. */
  check?(text: string): string | undefined;
}

type Item<T> = vscode.QuickPickItem & { option?: Option<T> };

class WentBack extends Error {}

/**
 * Asks in turn, with a step count and a Back button. `plan` returns the steps that apply after the answers so far. Each
 * step stores its own answer.
 */
export async function inSteps(title: string, plan: () => ((frame: PickerTitle) => Promise<void>)[]): Promise<void> {
  for (let at = 0; at < plan().length; ) {
    const steps = plan();
    try {
      await steps[at]?.(steps.length > 1 ? { title, step: at + 1, totalSteps: steps.length } : { title });
      at++;
    } catch (error) {
      if (!(error instanceof WentBack)) throw error;
      at--;
    }
  }
}

/** Throws `Cancelled` on Escape. */
export function pick<T>({ placeholder, options, typed, ...frame }: PickOptions<T>): Promise<T> {
  const picker = vscode.window.createQuickPick<Item<T>>();
  const items = options.flatMap((option, at): Item<T>[] => [
    ...(option.group !== options[at - 1]?.group
      ? [{ label: inert(option.group ?? ''), kind: vscode.QuickPickItemKind.Separator }]
      : []),
    {
      option,
      label: inert(option.label),
      description: option.description && inert(option.description),
      detail: option.detail && inert(option.detail, 200),
      iconPath: option.icon ? new vscode.ThemeIcon(option.icon) : undefined,
    },
  ]);
  Object.assign(picker, { placeholder: inert(placeholder), items, matchOnDescription: true });
  const preferred = items.find(({ option }) => option?.preferred);
  if (preferred) picker.activeItems = [preferred];
  if (typed) {
    picker.ignoreFocusOut = true;
    picker.onDidChangeValue((text) => {
      const own = { label: inert(text), description: typed.description, iconPath: new vscode.ThemeIcon('edit') };
      picker.items = text.trim() ? [{ ...own, alwaysShow: true }, ...items] : items;
    });
  }
  return ask(picker, frame, () => {
    const text = picker.value.trim();
    return picker.selectedItems[0]?.option ?? (typed && text ? { value: typed.value(text) } : undefined);
  });
}

/** Throws `Cancelled` on Escape. */
export function askText({ prompt, value, check = notEmpty, ...frame }: TextOptions): Promise<string> {
  const box = vscode.window.createInputBox();
  Object.assign(box, { prompt: inert(prompt, 300), value: value ?? '', ignoreFocusOut: true });
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  return ask(box, frame, () => {
    const wrong = check(box.value.trim());
    box.validationMessage = wrong && inert(wrong, 300);
    return wrong ? undefined : { value: box.value.trim() };
  });
}

function notEmpty(text: string): string | undefined {
  return text ? undefined : 'Type something, or press Escape to cancel.';
}

function ask<T>(
  input: vscode.InputBox | vscode.QuickPick<Item<T>>,
  { title, step, totalSteps }: PickerTitle,
  accepted: () => { value: T } | undefined,
): Promise<T> {
  const buttons = (step ?? 1) > 1 ? [vscode.QuickInputButtons.Back] : [];
  Object.assign(input, { title: inert(title), step, totalSteps, buttons });
  return new Promise<T>((resolve, reject) => {
    input.onDidAccept(() => {
      const answer = accepted();
      if (answer) resolve(answer.value);
    });
    input.onDidTriggerButton(() => reject(new WentBack()));
    input.onDidHide(() => reject(new Cancelled()));
    input.show();
  }).finally(() => input.dispose());
}
