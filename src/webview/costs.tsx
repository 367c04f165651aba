import type { VNode } from 'preact';
import type { CostRow, CostTable } from '../extension/panel/model';
import { Section } from './controls';

export function Costs({ tables }: { tables: CostTable[] }): VNode {
  return (
    <>
      {tables.map(({ title, rows, total }) => (
        <Section key={title} title={`By ${title.toLowerCase()}`}>
          <table class="costs">
            <thead>
              <tr>
                <th scope="col">{title}</th>
                <th scope="col" class="wide-only">
                  Calls
                </th>
                <th scope="col">Tokens in</th>
                <th scope="col" class="wide-only">
                  From cache
                </th>
                <th scope="col">Tokens out</th>
                <th scope="col">Cost</th>
                <td class="share wide-only" />
              </tr>
            </thead>
            <tbody>
              {rows.map((row, index) => (
                <Row key={index} row={row} />
              ))}
            </tbody>
            <tfoot>
              <Row row={total} />
            </tfoot>
          </table>
        </Section>
      ))}
    </>
  );
}

function Row({ row }: { row: CostRow }): VNode {
  return (
    <tr>
      <th scope="row" title={row.note}>
        {row.name} <span class="muted">{row.note}</span>
      </th>
      <td class="wide-only">{row.calls}</td>
      <td>{row.input}</td>
      <td class="wide-only">{row.cached}</td>
      <td>{row.output}</td>
      <td>{row.cost}</td>
      <td class="share wide-only">
        <div style={{ '--share': row.share }} />
      </td>
    </tr>
  );
}
