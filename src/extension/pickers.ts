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
  /** This holds what was typed in the step, for when the person comes back to it. */
  draft?: { text?: string };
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
  // An earlier answer may add a step, so steps are counted from the last.
  const drafts: { text?: string }[] = [];
  for (let at = 0; at < plan().length; ) {
    const steps = plan();
    const draft = drafts[steps.length - at] ?? {};
    drafts[steps.length - at] = draft;
    try {
      await steps[at]?.(steps.length > 1 ? { title, step: at + 1, totalSteps: steps.length, draft } : { title });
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
  // Until the editor shows the row for the text, its filter may have put a similar option under the Enter key.
  let awaited: Item<T> | undefined;
  if (typed) {
    picker.ignoreFocusOut = true;
    const offer = (text: string): void => {
      const own = { label: inert(text), description: typed.description, iconPath: new vscode.ThemeIcon('edit') };
      awaited = text.trim() ? { ...own, alwaysShow: true } : undefined;
      picker.items = awaited ? [awaited, ...items] : items;
    };
    picker.value = frame.draft?.text ?? '';
    offer(picker.value);
    picker.onDidChangeValue(offer);
    picker.onDidChangeActive(([active]) => {
      if (active === awaited) awaited = undefined;
    });
  }
  return ask(picker, frame, () => {
    const text = picker.value.trim();
    const chosen = awaited ? undefined : picker.selectedItems[0]?.option;
    return chosen ?? (typed && text ? { value: typed.value(text) } : undefined);
  });
}

/** Throws `Cancelled` on Escape. */
export function askText({ prompt, value, check = notEmpty, ...frame }: TextOptions): Promise<string> {
  const box = vscode.window.createInputBox();
  Object.assign(box, { prompt: inert(prompt, 300), value: value || (frame.draft?.text ?? ''), ignoreFocusOut: true });
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  return ask(box, frame, () => {
    const wrong = check(box.value.trim());
    box.validationMessage = wrong && inert(wrong, 300);
    return wrong ? undefined : { value: box.value.trim() };
  });
}

/** Throws `Cancelled` unless the person presses the button. */
export async function confirm(question: string, detail: string, button: string): Promise<void> {
  if (!(await vscode.window.showWarningMessage(inert(question), { modal: true, detail }, button)))
    throw new Cancelled();
}

function notEmpty(text: string): string | undefined {
  return text ? undefined : 'Type something, or press Escape to cancel.';
}

function ask<T>(
  input: vscode.InputBox | vscode.QuickPick<Item<T>>,
  { title, step, totalSteps, draft = {} }: PickerTitle,
  accepted: () => { value: T } | undefined,
): Promise<T> {
  const buttons = (step ?? 1) > 1 ? [vscode.QuickInputButtons.Back] : [];
  Object.assign(input, { title: inert(title), step, totalSteps, buttons });
  return new Promise<T>((resolve, reject) => {
    input.onDidAccept(() => {
      const answer = accepted();
      if (answer) resolve(answer.value);
    });
    input.onDidTriggerButton(() => {
      draft.text = input.value;
      reject(new WentBack());
    });
    input.onDidHide(() => reject(new Cancelled()));
    input.show();
  }).finally(() => input.dispose());
}
