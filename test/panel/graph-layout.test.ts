import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, NODE } from '../../src/webview/graph-layout';

const nodesOf = (depends: Record<string, string[]>) => Object.entries(depends).map(([id, on]) => ({ id, depends: on }));
const edgesOf = (depends: Record<string, string[]>) =>
  layOut(nodesOf(depends)).edges.map(({ from, to }) => `${from}>${to}`);

test('a dependency that others imply is not drawn', () => {
  expect(edgesOf({ a: [], b: ['a'], c: ['a', 'b'] })).toEqual(['a>b', 'b>c']);
});

test('two phases are joined by a line a task, not a line a pair', () => {
  const phase = ['a', 'b', 'c', 'd'];
  expect(edgesOf({ a: [], b: [], c: [], d: [], e: phase, f: phase, g: phase })).toHaveLength(7);
});

test('a plan that is being edited is drawn despite a cycle, an unknown id or an odd one', () => {
  expect(edgesOf({ constructor: ['b', 'gone'], b: ['constructor', 'b'] })).toEqual(['b>constructor']);
});

test('every task lies inside the picture, clear of the others', () => {
  const plans = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 25 });
  fc.assert(
    fc.property(plans, (plan) => {
      const nodes = plan.map((on, at) => ({ id: `T${at}`, depends: at > 0 ? on.map((n) => `T${n % at}`) : [] }));
      const { width, height, corners, edges } = layOut(nodes);
      const all = [...corners.values()];
      expect(all).toHaveLength(plan.length);
      for (const { path } of edges) expect(path).not.toContain('NaN');
      for (const { x, y } of all) {
        expect(x >= 0 && y >= 0 && x + NODE.width <= width && y + NODE.height <= height).toBe(true);
        expect(
          all.filter((other) => Math.abs(other.x - x) < NODE.width && Math.abs(other.y - y) < NODE.height),
        ).toHaveLength(1);
      }
    }),
    { seed: 4, numRuns: 40 },
  );
});
