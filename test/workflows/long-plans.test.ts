import { expect, test } from 'vitest';
import { memoryPipeline } from '../memory/project';

test('a spec-kit plan of 270 tasks runs to its end, each task once and in its phase', async () => {
  const ids = Array.from({ length: 270 }, (_, at) => `T${String(at + 1).padStart(3, '0')}`);
  const line = (id: string, at: number) =>
    `${at % 27 === 0 ? `\n## Phase ${at / 27 + 1}\n` : ''}- [ ] ${id} ${at % 27 < 20 ? '[P] ' : ''}Add ${id}.txt\n`;
  const p = memoryPipeline({});
  const { code, json } = await p.runPlan({ plan: ids.map(line).join('') });
  expect([code, json.result]).toEqual([0, expect.stringContaining('270 of 270 tasks done')]);
  const started = p.cast().flatMap((call) => /^implementer (.*)/.exec(call)?.[1] ?? []);
  const phaseOf = (id: string) => Math.floor(ids.indexOf(id) / 27);
  expect([started.toSorted(), started.map(phaseOf)]).toEqual([ids, ids.map(phaseOf)]);
  expect(Object.keys(p.repo.files(p.state().head))).toEqual(expect.arrayContaining(ids.map((id) => `${id}.txt`)));
}, 120_000);
