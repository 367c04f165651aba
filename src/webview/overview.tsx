import type { VNode } from 'preact';
import type { ListRow, PanelModel, RulingView } from '../extension/panel/model';
import { Facts, Icon, MarkIcon, Section, useExpanded } from './controls';
import { ask } from './editor';
import { Graph } from './graph';
import { Line, Markdown } from './markdown';

const FIRST_ROWS = 6;

type Reveal = (subject: string) => void;

export function Overview({ model, reveal }: { model: PanelModel; reveal: Reveal }): VNode {
  const { figures, working, doubts, rulings, result, graph, members, queue } = model;
  const rows = (remarks: ListRow[]): VNode[] =>
    remarks.map((remark, index) => <Row key={index} remark={remark} reveal={reveal} />);
  const agents = working.map(
    ({ log, name, doing, time }): ListRow => ({
      mark: { icon: 'loading', tone: 'busy', label: 'Working' },
      name,
      text: doing,
      facts: [time],
      request: { type: 'showOutput', log },
    }),
  );
  const team = members.map(
    ({ id, name, mark, facts, report }): ListRow => ({
      mark,
      name,
      text: '',
      facts,
      ...(report ? { subject: id } : { request: { type: 'showOutput', log: id } }),
    }),
  );
  return (
    <>
      <dl class="figures">
        {figures.map(({ label, value, note }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd class="value">{value}</dd>
            <dd class="facts">{note}</dd>
          </div>
        ))}
      </dl>
      <List title="Working now" rows={rows(agents)} first={agents.length} />
      <List title="Doubts" rows={rows(doubts)} first={FIRST_ROWS} />
      {graph.length > 0 && (
        <Section title="Tasks">
          <Graph nodes={graph} reveal={reveal} />
        </Section>
      )}
      <List title="Queue" rows={rows(queue)} first={queue.length} />
      {result && (
        <Section title={result.title}>
          <Markdown text={result.text} />
        </Section>
      )}
      <List title="Members" rows={rows(team)} first={team.length} />
      <List
        title="Rulings"
        rows={rulings.map((ruling, index) => <Ruling key={index} ruling={ruling} />)}
        first={FIRST_ROWS}
      />
    </>
  );
}

function List({ title, rows, first }: { title: string; rows: VNode[]; first: number }): VNode | null {
  const [all, toggle] = useExpanded(`list ${title}`);
  if (rows.length === 0) return null;
  const long = rows.length > first + 1;
  return (
    <Section title={title}>
      <ul class="rows">{long && !all ? rows.slice(0, first) : rows}</ul>
      {long && (
        <button type="button" class="link more" aria-expanded={all} onClick={toggle}>
          {all ? 'Show fewer' : `Show all ${rows.length}`}
        </button>
      )}
    </Section>
  );
}

function Row({ remark, reveal }: { remark: ListRow; reveal: Reveal }): VNode {
  const { mark, name, text, facts, request, subject } = remark;
  const open = request ? () => ask(request) : subject === undefined ? undefined : () => reveal(subject);
  const content = (
    <>
      <MarkIcon mark={mark} />
      <span class="row-text">
        {name && <b class="name">{name}</b>} <Line text={text} />
      </span>
      <Facts facts={facts} />
    </>
  );
  return (
    <li>
      {open ? (
        <button type="button" class="row" onClick={open}>
          {content}
        </button>
      ) : (
        <div class="row">{content}</div>
      )}
    </li>
  );
}

function Ruling({ ruling }: { ruling: RulingView }): VNode {
  return (
    <li class="row">
      <Icon name="law" />
      <div class="row-text">
        {ruling.name && <b class="name">{ruling.name}</b>} <Line text={ruling.what} />
        <p class="aside">
          <span class="muted">Why</span> <Line text={ruling.why} />
        </p>
        {ruling.costIfWrong && (
          <p class="aside">
            <span class="muted">If this is wrong</span> <Line text={ruling.costIfWrong} />
          </p>
        )}
      </div>
      <Facts facts={[ruling.by]} />
    </li>
  );
}
