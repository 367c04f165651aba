import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKING, type TestProject, until } from '../support/project';
import { bash, read, type Turn, write } from '../support/real-claude';
import { opencode } from '../support/real-opencode';
import { claudeProject, never, opencodeWith } from './real-project';

/** This is a PNG of one pixel. */
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const IMAGE_BLOCK = /"type":"image","source":\{[^}]*"data":"iVBORw0KGgo/;

/** Writes an image, and a log that is too long to be quoted, outside the repository. */
function attachments({ dir }: TestProject) {
  const files = [join(dir, 'Screenshot 1\u202fPM.png'), join(dir, 'long.log')];
  writeFileSync(files[0], Buffer.from(PIXEL, 'base64'));
  writeFileSync(files[1], `THE-CAUSE\n${`${'-'.repeat(99)}\n`.repeat(330)}`);
  return { files, flags: files.flatMap((file) => ['--attach', file]) };
}

const pathOf = ({ request }: Turn, ending: string) =>
  new RegExp(`is at ([^\\s\\\\]+${ending})`).exec(JSON.stringify(request.messages))[1];

test('in the sandbox, Claude Code opens an image and a log after a kill, when the originals are gone', async () => {
  let isResumed = false;
  const steps = [
    (turn) => (isResumed ? read(pathOf(turn, 'png')) : never()),
    (turn) => bash(`head -1 ${pathOf(turn, 'log')}`),
    write('made.txt', 'made\n'),
    { text: 'Done.' },
  ];
  const p = await claudeProject([{ when: 'Match the picture', steps }]);
  const { files, flags } = attachments(p);
  const started = p.start('run', 'Match the picture', ...flags);
  await until(() => p.requests.length > 0, 'the first request');
  await p.kill();
  await started.ended;
  for (const file of files) rmSync(file);
  isResumed = true;

  const { code, json, text } = await p.muster('resume', '--json');
  expect(code, text).toBe(0);
  expect(p.state().history.map(({ kind }) => kind)).not.toContain('sandbox.missing');
  expect(JSON.stringify(p.requests[0])).not.toContain('THE-CAUSE');
  expect(JSON.stringify(p.requests.at(-1))).toMatch(IMAGE_BLOCK);
  expect(JSON.stringify(p.requests.at(-1))).toContain('THE-CAUSE');
  expect(p.git('diff', '--name-only', 'main', json.branch)).toBe('made.txt');
}, 240_000);

test('with no sandbox and no one to ask, Claude Code and opencode both get the files', async () => {
  const done = { text: 'Seen.' };
  const other = await opencodeWith([{ when: 'Match', steps: [(turn) => opencode.read(pathOf(turn, 'log')), done] }]);
  const p = await claudeProject(
    [
      { when: 'neutral synthesizer', steps: [done] },
      { when: 'Match', steps: [(turn) => read(pathOf(turn, 'png')), done] },
    ],
    {
      files: { '.formation/squad/two.yaml': 'readonly: true\nmembers: [{ id: host }, { id: guest, agent: opencode }]' },
      config: { ...ASKING, agents: { opencode: other.definition } },
    },
  );
  const { code, text } = await p.muster('run', 'Match the picture', '--skill', 'two', ...attachments(p).flags);
  expect(code, text).toBe(0);
  expect(p.state().calls.flatMap(({ denials }) => denials)).toEqual([]);
  expect(JSON.stringify(p.requests)).toMatch(IMAGE_BLOCK);
  expect(JSON.stringify(other.requests)).toMatch(IMAGE_BLOCK);
  expect(JSON.stringify(other.requests)).toContain('THE-CAUSE');
}, 240_000);
