import { Graph, layout, type NodeLabel, type Point } from '@dagrejs/dagre';

export const NODE = { width: 176, height: 48 };

interface Dependent {
  id: string;
  depends: string[];
}

export interface GraphLayout {
  width: number;
  height: number;
  /** Each node's top left corner. */
  corners: Map<string, Point>;
  edges: { from: string; to: string; path: string }[];
}

/** Past this many steps, a plan that is longer than it is wide is drawn downwards. */
const STEPS_ACROSS = 5;
const SPACING = { nodesep: 12, edgesep: 8, ranksep: 40, marginx: 2, marginy: 2 };

export function layOut(nodes: Dependent[]): GraphLayout {
  const { edges, steps } = orderOf(nodes);
  if (edges.length === 0) return gridOf(nodes);
  const widest = Math.max(...steps);
  const across = steps.length <= Math.max(STEPS_ACROSS, widest);
  const graph = new Graph().setGraph({ ...SPACING, rankdir: across ? 'LR' : 'TB', ranker: 'tight-tree' });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" would be found before it was added.
  const key = (id: string): string => `#${id}`;
  for (const { id } of nodes) graph.setNode(key(id), { ...NODE });
  for (const { from, to } of edges) graph.setEdge(key(from), key(to), {});
  layout(graph);

  const centre = (id: string): Point => graph.node(key(id)) as NodeLabel & Point;
  const side = (id: string, sign: number): Point => {
    const { x, y } = centre(id);
    return across ? { x: x + (sign * NODE.width) / 2, y } : { x, y: y + (sign * NODE.height) / 2 };
  };
  const corner = ({ x, y }: Point): Point => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 });
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    corners: new Map(nodes.map(({ id }) => [id, corner(centre(id))])),
    edges: edges.map(({ from, to }) => {
      // Every other point of dagre's is where the edge passes a step of nodes, and it must go straight there.
      const passes = (graph.edge(key(from), key(to)).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
      return { from, to, path: pathOf(side(from, 1), passes, side(to, -1), across) };
    }),
  };
}

function pathOf(start: Point, passes: Point[], end: Point, across: boolean): string {
  const [dx, dy] = across ? [NODE.width / 2, 0] : [0, NODE.height / 2];
  let at = start;
  const curveTo = (to: Point): string => {
    const [x, y] = [(at.x + to.x) / 2, (at.y + to.y) / 2];
    return `C${across ? `${x},${at.y} ${x},${to.y}` : `${at.x},${y} ${to.x},${y}`} ${to.x},${to.y}`;
  };
  let path = `M${start.x},${start.y}`;
  for (const { x, y } of passes) {
    path += `${curveTo({ x: x - dx, y: y - dy })}L${x + dx},${y + dy}`;
    at = { x: x + dx, y: y + dy };
  }
  const tip = { x: end.x - Math.sign(dx) * 6, y: end.y - Math.sign(dy) * 6 };
  return `${path}${curveTo(tip)}L${end.x},${end.y}`;
}

/** Tasks that wait for nothing have no order to show. */
function gridOf(nodes: Dependent[]): GraphLayout {
  const columns = Math.min(nodes.length, 4);
  const [width, height] = [NODE.width + SPACING.nodesep, NODE.height + SPACING.nodesep];
  const corner = (at: number): Point => ({ x: 2 + (at % columns) * width, y: 2 + Math.floor(at / columns) * height });
  const corners = new Map(nodes.map(({ id }, at) => [id, corner(at)]));
  return { width: columns * width, height: Math.ceil(nodes.length / columns) * height, corners, edges: [] };
}

/**
 * The dependencies that no chain of others implies, and how many tasks each step holds. A plan that is being edited may
 * have cycles and unknown ids, which are left out.
 */
function orderOf(nodes: Dependent[]): { edges: { from: string; to: string }[]; steps: number[] } {
  const depends = new Map(nodes.map(({ id, depends }) => [id, depends]));
  const seen = new Map<string, { step: number; earlier: Set<string> } | undefined>();
  const edges: { from: string; to: string }[] = [];
  const steps: number[] = [];
  function visit(id: string): void {
    if (seen.has(id) || !depends.has(id)) return;
    seen.set(id, undefined);
    for (const other of depends.get(id) ?? []) visit(other);
    const direct = [...new Set(depends.get(id))].filter((other) => seen.get(other));
    const implied = new Set(direct.flatMap((other) => [...(seen.get(other)?.earlier ?? [])]));
    for (const from of direct) if (!implied.has(from)) edges.push({ from, to: id });
    const step = Math.max(-1, ...direct.map((other) => seen.get(other)?.step ?? 0)) + 1;
    steps[step] = (steps[step] ?? 0) + 1;
    seen.set(id, { step, earlier: new Set([...implied, ...direct]) });
  }
  for (const { id } of nodes) visit(id);
  return { edges, steps };
}
