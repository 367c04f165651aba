import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { GraphNode } from '../extension/panel/model';
import { MarkIcon, moveFocus } from './controls';
import { layOut, NODE } from './graph-layout';

interface Props {
  nodes: GraphNode[];
  reveal(subject: string): void;
}

function useNarrow(): boolean {
  const query = useMemo(() => window.matchMedia('(max-width: 560px)'), []);
  const [narrow, setNarrow] = useState(query.matches);
  useEffect(() => {
    const follow = (): void => setNarrow(query.matches);
    query.addEventListener('change', follow);
    return () => query.removeEventListener('change', follow);
  }, [query]);
  return narrow;
}

export function Graph({ nodes, reveal }: Props): VNode {
  const narrow = useNarrow();
  // A change of state moves nothing, so the layout is made again only when the plan itself changes.
  const shape = useMemo(() => JSON.stringify(nodes.map(({ id, depends }) => [id, depends])), [nodes]);
  const { width, height, corners, edges } = useMemo(() => layOut(nodes, narrow), [shape, narrow]);
  const [pointed, setPointed] = useState<string>();
  const lines = useMemo(
    () =>
      edges.map(({ from, to, path, arrow }) => (
        <path
          key={`${from} ${to}`}
          d={path}
          marker-end={arrow ? 'url(#arrow)' : undefined}
          class={from === pointed || to === pointed ? 'edge lit' : 'edge'}
        />
      )),
    [edges, pointed],
  );

  return (
    <div class="graph" role="toolbar" aria-label="Tasks and what each waits for" onKeyDown={moveFocus}>
      <div class="graph-area" style={{ '--width': width, '--height': height }}>
        <svg viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
          <marker
            id="arrow"
            viewBox="0 0 6 6"
            refX="6"
            refY="3"
            markerWidth="6"
            markerHeight="6"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0L6,3L0,6z" />
          </marker>
          {lines}
        </svg>
        {nodes.map(({ id, goal, depends, mark }, index) => {
          const { x = 0, y = 0 } = corners.get(id) ?? {};
          const description = `${id}: ${goal}. ${mark.label}.${depends.length > 0 ? ` After ${depends.join(', ')}.` : ''}`;
          return (
            <button
              key={index}
              type="button"
              class={`node node-${mark.tone}`}
              style={{ '--x': x, '--y': y, '--node-width': NODE.width, '--node-height': NODE.height }}
              tabIndex={index === 0 ? 0 : -1}
              title={description}
              aria-label={description}
              onClick={() => reveal(id)}
              onFocus={() => setPointed(id)}
              onBlur={() => setPointed(undefined)}
              onPointerEnter={() => setPointed(id)}
              onPointerLeave={() => setPointed(undefined)}
            >
              <MarkIcon mark={mark} />
              <span>
                <b>{id}</b> {goal.replaceAll('`', '')}
              </span>
            </button>
          );
        })}
      </div>
    </div>
  );
}
