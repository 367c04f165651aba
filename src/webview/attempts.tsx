import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AttemptCell, AttemptLine, AttemptTable } from '../extension/panel/model';
import { Facts, MarkLabel } from './controls';
import { ask } from './editor';
import { Line } from './markdown';

/** `shown` names the cell whose output stands below the table. */
interface Opening {
  shown: string | undefined;
  show(about: string | undefined): void;
}

export function Attempts({ table }: { table: AttemptTable }): VNode {
  const { choice, columns, lines, comparisons } = table;
  const [shown, show] = useState<string>();
  const opened = lines.flatMap(({ state, cells }) => [state, ...cells]).find(({ about }) => about === shown);
  return (
    <div class="attempts">
      <h3>Attempts</h3>
      {choice && (
        <p>
          <b>{choice.title}</b> <Line text={choice.why} />
        </p>
      )}
      <div class="attempt-grid">
        <table aria-label="Attempts against tests">
          <thead>
            <tr>
              {['Code of', 'Result', ...columns].map((column) => (
                <th key={column} scope="col">
                  {column}
                </th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {lines.map((line) => (
              <AttemptRow key={line.name} line={line} columns={columns} shown={shown} show={show} />
            ))}
          </tbody>
        </table>
      </div>
      {opened?.output && (
        <figure>
          <figcaption class="facts">{opened.about}</figcaption>
          <pre>{opened.output}</pre>
        </figure>
      )}
      {comparisons.map(({ label, text }) => (
        <p key={label} class="aside">
          <span class="muted">{label}</span> <Line text={text} />
        </p>
      ))}
    </div>
  );
}

function AttemptRow({ line, columns, ...opening }: { line: AttemptLine; columns: string[] } & Opening): VNode {
  const { name, chosen, facts, state, cells, actions } = line;
  return (
    <tr class={chosen ? 'chosen' : undefined}>
      <th scope="row">
        <b>{name}</b>
        {chosen && <span class="badge">Chosen</span>}
        <Facts facts={facts} />
      </th>
      <Cell cell={state} {...opening} />
      {columns.map((column, at) => (
        <Cell key={column} cell={cells[at]} {...opening} />
      ))}
      <td class="attempt-actions">
        {actions.map(({ label, request }) => (
          <button key={label} type="button" class="link" onClick={() => ask(request)}>
            {label}
          </button>
        ))}
      </td>
    </tr>
  );
}

function Cell({ cell, shown, show }: { cell: AttemptCell | undefined } & Opening): VNode {
  if (!cell?.output) return <td>{cell && <MarkLabel mark={cell.mark} />}</td>;
  const open = shown === cell.about;
  return (
    <td>
      <button
        type="button"
        class="link"
        title="Show why"
        aria-expanded={open}
        onClick={() => show(open ? undefined : cell.about)}
      >
        <MarkLabel mark={cell.mark} />
      </button>
    </td>
  );
}
