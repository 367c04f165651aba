import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Header, Notice, PanelModel } from '../extension/panel/model';
import { Buttons, Facts, MarkIcon, MarkLabel, moveFocus, Section, setExpanded } from './controls';
import { Costs } from './costs';
import { recall, remember } from './editor';
import { Graph } from './graph';
import { Markdown } from './markdown';
import { Overview } from './overview';
import { Messages, Reports } from './team';
import { Words } from './text-box';
import { Timeline } from './timeline';
import { WorkList } from './work';

interface Tab {
  id: string;
  label: string;
  count?: number;
  content: VNode;
}

/** `wanted` is a new object each time that the editor asks to go to a task or member. */
export function Panel({ model, wanted }: { model: PanelModel; wanted?: { subject: string } }): VNode {
  const [chosen, setChosen] = useState(recall().tab);
  const [target, setTarget] = useState<{ subject: string }>();

  function choose(tab: string): void {
    remember({ tab });
    setChosen(tab);
  }

  function reveal(subject: string): void {
    const member = model.members.find(({ id }) => id === subject);
    if (model.work.some((work) => work.subject === subject)) {
      setExpanded(`work ${subject}`, true);
      choose('work');
    } else if (model.plan) {
      choose('plan');
    } else if (member) {
      choose(member.report ? 'reports' : 'overview');
    }
    setTarget({ subject });
  }

  const tabs = tabsOf(model, reveal);
  const shown = tabs.find(({ id }) => id === (chosen ?? (model.plan?.waiting ? 'plan' : ''))) ?? tabs[0];
  useScrollMemory(shown.id);
  useEffect(() => wanted && reveal(wanted.subject), [wanted]);
  useEffect(() => {
    const element = target && elementOf(target.subject);
    element?.scrollIntoView({ block: 'start' });
    element?.querySelector('button')?.focus({ preventScroll: true });
  }, [target]);

  return (
    <>
      <RunHeader header={model.header} primary={model.notices.every(({ actions }) => actions.length === 0)} />
      <div class="notices" aria-live="polite">
        {model.notices.map((notice) => (
          <NoticeBox key={notice.key} notice={notice} />
        ))}
      </div>
      {model.requestBox && <Words box={model.requestBox} primary={false} />}
      <div class="tabs" role="tablist" aria-label="Parts of the run" onKeyDown={(event) => moveFocus(event)?.click()}>
        {tabs.map(({ id, label, count }) => (
          <button
            key={id}
            id={`tab-${id}`}
            type="button"
            role="tab"
            aria-selected={id === shown.id}
            tabIndex={id === shown.id ? 0 : -1}
            onClick={() => choose(id)}
          >
            {label}
            {count ? <span class="badge">{count}</span> : null}
          </button>
        ))}
      </div>
      <div key={shown.id} role="tabpanel" aria-labelledby={`tab-${shown.id}`}>
        {shown.content}
      </div>
    </>
  );
}

function tabsOf(model: PanelModel, reveal: (subject: string) => void): [Tab, ...Tab[]] {
  const { plan, graph, work, members, messages, axis, lanes, costs } = model;
  const others: (Tab | false | null)[] = [
    plan && {
      id: 'plan',
      label: 'Plan',
      content: (
        <>
          {graph.length > 0 && (
            <Section title="Order of work" note={plan.note}>
              <Graph nodes={graph} reveal={reveal} />
            </Section>
          )}
          <section class="plan" aria-label="Plan">
            <Markdown text={plan.text} />
          </section>
        </>
      ),
    },
    work.length > 0 && { id: 'work', label: plan ? 'Tasks' : 'Changes', content: <WorkList work={work} /> },
    members.some(({ report }) => report) && { id: 'reports', label: 'Reports', content: <Reports members={members} /> },
    messages.length > 0 && {
      id: 'messages',
      label: 'Messages',
      count: messages.length,
      content: <Messages messages={messages} />,
    },
    lanes.length > 0 && { id: 'timeline', label: 'Timeline', content: <Timeline axis={axis} lanes={lanes} /> },
    costs.length > 0 && { id: 'cost', label: 'Cost', content: <Costs tables={costs} /> },
  ];
  const overview = { id: 'overview', label: 'Overview', content: <Overview model={model} reveal={reveal} /> };
  return [overview, ...others.filter((tab) => !!tab)];
}

/** A task that is only proposed has no row yet, but it has a heading in the plan. */
function elementOf(subject: string): Element | undefined {
  const headings = [...document.querySelectorAll('.plan :is(h4, h5, h6)')];
  const heading = headings.find(({ textContent }) => textContent?.startsWith(`${subject}:`));
  return document.getElementById(`subject-${subject}`) ?? heading;
}

function useScrollMemory(tab: string): void {
  useLayoutEffect(() => {
    window.scrollTo(0, recall().scroll[tab] ?? 0);
    const note = (): void => remember({ scroll: { ...recall().scroll, [tab]: window.scrollY } });
    window.addEventListener('scroll', note, { passive: true });
    return () => window.removeEventListener('scroll', note);
  }, [tab]);
}

function RunHeader({ header, primary }: { header: Header; primary: boolean }): VNode {
  return (
    <header>
      <div>
        <h1>{header.title}</h1>
        <p class="status">
          <span role="status">
            <MarkLabel mark={header.mark} />
          </span>
          <Facts facts={header.facts} />
        </p>
      </div>
      <Buttons actions={header.actions} primary={primary && header.actions[0]?.request.type !== 'showOutput'} />
    </header>
  );
}

function NoticeBox({ notice }: { notice: Notice }): VNode {
  return (
    <div class={`notice notice-${notice.mark.tone}`}>
      <MarkIcon mark={notice.mark} />
      <p>{notice.text}</p>
      {notice.actions.length > 0 && <Buttons actions={notice.actions} primary={!notice.box} />}
      {notice.detail && <pre>{notice.detail}</pre>}
      {notice.box && <Words box={notice.box} primary />}
    </div>
  );
}
