import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Action, Mark } from '../extension/panel/model';
import { ask, recall, remember } from './editor';

export function Icon({ name }: { name: string }): VNode {
  return <i class={`codicon codicon-${name}`} aria-hidden="true" />;
}

/** The icon has a label for screen readers. */
export function MarkIcon({ mark }: { mark: Mark }): VNode {
  return (
    <i class={`codicon codicon-${mark.icon} ${mark.tone}`} role="img" aria-label={mark.label} title={mark.label} />
  );
}

export function MarkLabel({ mark }: { mark: Mark }): VNode {
  return (
    <span class="mark">
      <i class={`codicon codicon-${mark.icon} ${mark.tone}`} aria-hidden="true" />
      {mark.label}
    </span>
  );
}

export function Facts({ facts }: { facts: string[] }): VNode {
  return <span class="facts">{facts.join(' · ')}</span>;
}

export function Buttons({ actions, primary }: { actions: Action[]; primary: boolean }): VNode {
  return (
    <div class="buttons">
      {actions.map(({ label, icon, request }, index) => (
        <button
          key={label}
          type="button"
          class={primary && index === 0 ? 'button primary' : 'button'}
          onClick={() => ask(request)}
        >
          {icon && <Icon name={icon} />}
          {label}
        </button>
      ))}
    </div>
  );
}

export function Section({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <section aria-label={title}>
      <h2>
        {title}
        {note && <span class="facts">{note}</span>}
      </h2>
      {children}
    </section>
  );
}

export function setExpanded(key: string, expanded: boolean): void {
  const others = recall().expanded.filter((other) => other !== key);
  remember({ expanded: expanded ? [...others, key] : others });
}

/** A row stays open when the panel is hidden or reloaded. */
export function useExpanded(key: string): [boolean, () => void] {
  const [, redraw] = useState({});
  const expanded = recall().expanded.includes(key);
  const toggle = (): void => {
    setExpanded(key, !expanded);
    redraw({});
  };
  return [expanded, toggle];
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** Arrows, Home and End move among the buttons of a group that is one stop of the Tab key. */
export function moveFocus(event: KeyboardEvent): HTMLElement | undefined {
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll('button')];
  const from = items.indexOf(event.target as HTMLButtonElement);
  const step = STEPS[event.key];
  const to = step ? (from + step + items.length) % items.length : { Home: 0, End: items.length - 1 }[event.key];
  const item = to === undefined || event.altKey || event.ctrlKey || event.metaKey ? undefined : items[to];
  if (item) event.preventDefault();
  item?.focus();
  return item;
}
