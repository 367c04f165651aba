import { Graph, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { groupBy } from '../extension/lists';

export const NODE = { width: 176, height: 48 };

interface Dependent {
  id: string;
  depends: string[];
}

export interface GraphLayout {
  width: number;
  height: number;
  /** This holds each node's top left corner. */
  corners: Map<string, Point>;
  edges: { from: string; to: string; path: string; arrow: boolean }[];
}

/** Past this many steps, a plan that is longer than it is wide is drawn downwards. */
const STEPS_ACROSS = 5;
const ARROW = 6;
const SPACING = { nodesep: 12, ranksep: 40, marginx: 2, marginy: 2 };

export function layOut(nodes: Dependent[], narrow = false): GraphLayout {
  const { direct, steps, skips } = orderOf(nodes);
  const edges = edgesOf(direct);
  if (edges.length === 0) return gridOf(nodes, narrow ? 2 : 4);
  const across = steps.length <= Math.max(narrow ? 0 : STEPS_ACROSS, ...steps);
  // Room between edges pushes rows out of line, and is needed only by edges that run side by side past a step.
  const edgesep = skips ? 8 : 0;
  const graph = new Graph().setGraph({
    ...SPACING,
    edgesep,
    rankdir: across ? 'LR' : 'TB',
    ranker: 'tight-tree',
    align: 'UL',
  });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" would be found before it was added.
  const key = (id: string): string => `#${id}`;
  for (const { id } of nodes) graph.setNode(key(id), { ...NODE });
  for (const { from, to } of edges) {
    if (!direct.has(to)) graph.setNode(key(to), { width: 1, height: 1 });
    graph.setEdge(key(from), key(to), {});
  }
  layout(graph);
  const { width, height } = graph.graph();

  const placed = (id: string): Point => graph.node(key(id)) as NodeLabel & Point;
  const mirrored = runsBackwards(
    nodes.map(({ id }) => placed(id)),
    across,
  );
  const upright = ({ x, y }: Point): Point =>
    !mirrored ? { x, y } : across ? { x, y: height - y } : { x: width - x, y };
  const centre = (id: string): Point => upright(placed(id));
  const [axis, reach] = across ? (['x', NODE.width / 2] as const) : (['y', NODE.height / 2] as const);
  const taskSteps = new Set(nodes.map(({ id }) => centre(id)[axis]));
  const side = (point: Point, sign: number): Point =>
    taskSteps.has(point[axis]) ? { ...point, [axis]: point[axis] + sign * reach } : point;
  const corner = ({ x, y }: Point): Point => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 });
  return {
    width,
    height,
    corners: new Map(nodes.map(({ id }) => [id, corner(centre(id))])),
    edges: edges.map(({ from, to }) => {
      // Every other point of dagre's is where the edge passes a step of nodes, and it must go straight there.
      const passes = (graph.edge(key(from), key(to)).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
      const [arrow, end] = [direct.has(to), side(centre(to), -1)];
      const straights: [Point, Point][] = [
        [centre(from), side(centre(from), 1)],
        ...passes.map(upright).map((point): [Point, Point] => [side(point, -1), side(point, 1)]),
        arrow ? [{ ...end, [axis]: end[axis] - ARROW }, end] : [end, centre(to)],
      ];
      return { from, to, arrow, path: pathOf(straights, across) };
    }),
  };
}

/** Dagre likes a picture and its mirror image equally, but people look for T1 before T2. */
function runsBackwards(centres: Point[], across: boolean): boolean {
  const steps = groupBy(centres, ({ x, y }) => (across ? x : y));
  const turns = [...steps.values()].flatMap((step) =>
    step.map(({ x, y }, at) => Math.sign(x + y - (step[at - 1]?.x ?? x) - (step[at - 1]?.y ?? y))),
  );
  return turns.reduce((sum, turn) => sum + turn, 0) < 0;
}

/** Joins straight pieces with curves. */
function pathOf(straights: [Point, Point][], across: boolean): string {
  const pieces = straights.map(([start, end], index) => {
    const at = straights[index - 1]?.[1];
    if (!at) return `M${start.x},${start.y}L${end.x},${end.y}`;
    const [x, y] = [(at.x + start.x) / 2, (at.y + start.y) / 2];
    const bend = across ? `${x},${at.y} ${x},${start.y}` : `${at.x},${y} ${start.x},${y}`;
    return `C${bend} ${start.x},${start.y}L${end.x},${end.y}`;
  });
  return pieces.join('');
}

/** Where many tasks wait for the same many, as in a plan of phases, their lines meet in one junction. */
function edgesOf(direct: Map<string, string[]>): { from: string; to: string }[] {
  const waiting = groupBy([...direct], ([, earlier]) => JSON.stringify(earlier.toSorted()));
  return [...waiting].flatMap(([junction, tasks]) => {
    const earlier = tasks[0]?.[1] ?? [];
    if (earlier.length * tasks.length <= earlier.length + tasks.length + 1) {
      return tasks.flatMap(([to]) => earlier.map((from) => ({ from, to })));
    }
    return [...earlier.map((from) => ({ from, to: junction })), ...tasks.map(([to]) => ({ from: junction, to }))];
  });
}

/** Tasks that wait for nothing have no order to show. */
function gridOf(nodes: Dependent[], most: number): GraphLayout {
  const columns = Math.min(nodes.length, most);
  const [width, height] = [NODE.width + SPACING.nodesep, NODE.height + SPACING.nodesep];
  const corner = (at: number): Point => ({ x: 2 + (at % columns) * width, y: 2 + Math.floor(at / columns) * height });
  const corners = new Map(nodes.map(({ id }, at) => [id, corner(at)]));
  return { width: columns * width, height: Math.ceil(nodes.length / columns) * height, corners, edges: [] };
}

/**
 * Returns the dependencies that no chain of others implies, how many tasks each step holds, and whether any skips a
 * step. A plan that is being edited may have cycles and unknown ids, which are left out.
 */
function orderOf(nodes: Dependent[]): { direct: Map<string, string[]>; steps: number[]; skips: boolean } {
  const depends = new Map(nodes.map(({ id, depends }) => [id, depends]));
  const seen = new Map<string, { step: number; earlier: Set<string> } | undefined>();
  const direct = new Map<string, string[]>();
  const steps: number[] = [];
  function visit(id: string): void {
    if (seen.has(id) || !depends.has(id)) return;
    seen.set(id, undefined);
    for (const other of depends.get(id) ?? []) visit(other);
    const named = [...new Set(depends.get(id))].filter((other) => seen.get(other));
    const implied = new Set(named.flatMap((other) => [...(seen.get(other)?.earlier ?? [])]));
    direct.set(
      id,
      named.filter((other) => !implied.has(other)),
    );
    const step = Math.max(-1, ...named.map((other) => seen.get(other)?.step ?? 0)) + 1;
    steps[step] = (steps[step] ?? 0) + 1;
    seen.set(id, { step, earlier: new Set([...implied, ...named]) });
  }
  for (const { id } of nodes) visit(id);
  const stepOf = (id: string): number => seen.get(id)?.step ?? 0;
  const skips = [...direct].some(([id, earlier]) => earlier.some((other) => stepOf(other) < stepOf(id) - 1));
  return { direct, steps, skips };
}
