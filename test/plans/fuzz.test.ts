import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pathProblem } from '../../src/core/scopes/scope';
import { KIRO_PLAN, MUSTER_PLAN, read, SPEC_KIT_PLAN, SUPERPOWERS_PLAN } from './fixtures';
import { mutationsOf } from './mutations';

const MARKS = [
  ...'\n\r\t`*[]{}(),:\\"#>-',
  '```',
  '\n- ',
  '\n### T1: ',
  '../',
  '<!--',
  'T2',
  '\n  ',
  '\n- depends: T2\n',
];

it('gives a plan that can run, or an error at a line of the file', () => {
  const property = fc.property(
    mutationsOf([KIRO_PLAN, MUSTER_PLAN, SPEC_KIT_PLAN, SUPERPOWERS_PLAN], MARKS),
    (text) => {
      const { plan, problems } = read(text);
      const lines = text.split(/\r\n?|\n/).length;
      expect(problems.filter(({ line }) => !(line >= 1 && line <= lines))).toEqual([]);
      if (problems.some(({ severity }) => severity === 'error')) return;

      const finished = new Set<string>();
      for (const _ of plan.tasks) {
        for (const { id, depends } of plan.tasks) if (depends.every((each) => finished.has(each))) finished.add(id);
      }
      expect(finished.size).toBe(Math.max(plan.tasks.length, 1));
      expect(plan.tasks.flatMap(({ scope }) => scope.writable).filter(pathProblem)).toEqual([]);
      expect(plan.tasks.filter(({ id, accept, readonly }) => !/^[\w.-]+$/.test(id) || !(accept || readonly))).toEqual(
        [],
      );
    },
  );
  fc.assert(property, { seed: 11, numRuns: 3000 });
});
