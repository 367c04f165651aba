import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreFiles } from '../../src/core/reports/restore';
import { pipelineProject } from '../support/pipeline';
import { makeProject, type TestProject } from '../support/project';
import { CLEAN, GOOD_ROLES } from '../support/roles';
import { RUN } from './formation';

const filesIn = (p: TestProject, folder: string) =>
  Object.fromEntries(readdirSync(join(p.root, folder)).map((name) => [name, p.read(join(folder, name))]));

test('a log has a header, a line for each event and a footer, and the terminal shows the same lines', async () => {
  const p = await makeProject({
    config: { allow: ['echo hi'] },
    agent: async (call) => {
      call.say('One.\nTwo \u001b[31mred.');
      call.emit({ type: 'system', subtype: 'api_retry', attempt: 2, retry_delay_ms: 3000, error: 'overloaded' });
      call.emit({ type: 'system', subtype: 'hook_response', hook_name: 'PostToolUse:Write', outcome: 'success' });
      await call.read('README.md');
      await call.write('a.txt', 'a');
      await call.shell('echo hi');
      await call.shell('git stash');
      return 'Finished.';
    },
  });
  const { text } = await p.muster('run', '--task', 'Tidy up');
  const { id } = p.state();
  expect(id).toMatch(/^\d{8}-\d{6}-[0-9a-f]{4}$/);
  const [header, ...lines] = p.read(`.formation/logs/unit/do_${id}.log`).trimEnd().split('\n');
  expect(header).toMatch(new RegExp(`unit/do, run ${id}, .*\\d\\d:\\d\\d:\\d\\d`));
  expect(lines.pop()).toMatch(/^=== done, .*\$0\.01.*Changes made/);
  const printed = (await p.muster('logs')).stdout;
  for (const line of lines) {
    expect(line).toMatch(/^(\[\d\d:\d\d:\d\d\]\[do\]\[\w+\] | {4})\P{Cc}*$/u);
    for (const shown of [text, printed]) expect(shown).toContain(line);
  }
  for (const event of [
    `[Start] scripted in ${p.calls[0].cwd}`,
    /\[Text\] One\.\n.*\[Text\] Two .*red\./,
    /\[Retry\] attempt 2 in 3 ?s/,
    '[Hook] PostToolUse:Write: success',
    '[Read] README.md',
    '[Write] a.txt',
    '[Bash] echo hi',
    /\[Denied\] Bash: .*stash/,
    /\[Result\] done, .*s, \$0\.01, 120 tokens, 1 turn/,
  ]) {
    expect(lines.join('\n')).toMatch(event);
  }
});

test('a squad’s files have their names, ignore themselves in git, and are made again once deleted', async () => {
  const files = {
    '.gitignore': 'node_modules\r\n',
    '.formation/squad/pair.yaml': 'readonly: true\ndebate: true\nmembers: [{ id: a }, { id: b }]',
  };
  const p = await makeProject({ files, agent: ({ role, subject }) => `${role} ${subject}` });
  const { id, reports } = (await p.muster(...RUN, '--skill', 'pair')).json;
  expect(reports).toBe(join(p.root, '.formation', 'reports', id));
  const written = () => [filesIn(p, `.formation/reports/${id}`), filesIn(p, '.formation/logs/squad')];
  const before = written();
  expect(before.map((folder) => Object.keys(folder).sort())).toEqual([
    ['a-r2.md', 'a.md', 'b-r2.md', 'b.md', 'summary.md', 'synthesis.md'],
    ['a', 'b', 'synthesis'].map((log) => `pair_${log}_${id}.log`),
  ]);

  for (const folder of ['reports', 'logs']) rmSync(join(p.root, '.formation', folder), { recursive: true });
  await restoreFiles(p.project, p.state());
  const timeless = (value: object) => JSON.stringify(value).replace(/over [^.]*\.\d?/, '');
  expect(timeless(written())).toBe(timeless(before));
  expect([p.git('status', '--porcelain'), p.read('.gitignore')]).toEqual(['', 'node_modules\r\n']);
});

test('"status" makes again the reports whose folder it names', async () => {
  const p = await makeProject({ agent: () => 'Fine.' });
  await p.muster(...RUN);
  p.git('clean', '-fdxq');
  await p.muster('status');
  expect(p.report('report.md')).toBe('Fine.\n');
});

test('a patch of edits that were taken out is among the reports, though the person cleaned them away mid-run', async () => {
  const p = await pipelineProject(
    { T1: {} },
    {
      implementer: (call) => {
        if (!call.resumed) writeFileSync(join(call.cwd, 'stray.txt'), 'out of scope\n');
        return GOOD_ROLES.implementer(call);
      },
      reviewer: () => {
        expect(p.git('clean', '-fdx')).toContain('.formation');
        return CLEAN;
      },
    },
  );
  const { id, status } = (await p.runPlan()).json;
  const patches = Object.entries(filesIn(p, `.formation/reports/${id}`)).filter(([name]) => name.endsWith('.patch'));
  expect([status, patches.map(([, text]) => text)]).toEqual(['done', [expect.stringContaining('+out of scope')]]);
});
