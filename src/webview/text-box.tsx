import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TextBox } from '../extension/panel/model';
import { ask, recall, remember } from './editor';

const MOST_ROWS = 8;

function setTyped(key: string, text: string): void {
  remember({ typed: { ...recall().typed, [key]: text } });
}

/** A box keeps its text until the run has it, so a refusal loses nothing. What was typed since then stays. */
export function clearTyped(key: string, text: string): void {
  if (recall().typed?.[key] === text) setTyped(key, '');
}

/** Enter sends the text, and Shift+Enter starts a new line. */
export function Words({ box, primary }: { box: TextBox; primary: boolean }): VNode {
  const [, redraw] = useState({});
  const text = recall().typed?.[box.key] ?? '';
  const isEmpty = text.trim() === '';
  const send = (): void => {
    if (!isEmpty) ask({ ...box.request, text });
  };
  return (
    <div class="text-box">
      <textarea
        aria-label={box.placeholder}
        placeholder={box.placeholder}
        rows={Math.min(text.split('\n').length, MOST_ROWS)}
        value={text}
        onInput={({ currentTarget }) => {
          setTyped(box.key, currentTarget.value);
          redraw({});
        }}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <button type="button" class={primary || !isEmpty ? 'button primary' : 'button'} disabled={isEmpty} onClick={send}>
        {box.button}
      </button>
    </div>
  );
}
