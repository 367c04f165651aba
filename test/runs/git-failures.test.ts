import { expect, test } from 'vitest';
import { ASKING, makeProject } from '../support/project';

const agent = async (call) => (await call.write('new.txt', 'new\n')) && 'Done.';
const RUN = ['run', '--task', 'Add it'];

function expectPlain({ code, text }, words: RegExp) {
  expect([code === 0, text]).toEqual([false, expect.stringMatching(words)]);
  expect(text).not.toMatch(/fatal:|hint:|git \S+ failed/);
}

test('a run that git cannot start says in plain words what to mend, and then goes on', async () => {
  const p = await makeProject({ agent, config: ASKING, files: { '.gitattributes': '*.md filter=lfs\n' } });
  p.git('config', 'filter.lfs.smudge', 'no-such-lfs');
  p.git('config', 'filter.lfs.clean', 'cat');
  p.git('config', 'filter.lfs.required', 'true');
  expectPlain(await p.muster(...RUN), /could not check out files.*Git LFS.*no-such-lfs.*go on with "muster resume/s);
  p.git('config', 'filter.lfs.smudge', 'cat');
  expect([(await p.muster('resume')).code, p.calls.length]).toEqual([0, 1]);
});

test('a landing names the way on for a missing remote, an unfinished merge and a missing signer', async () => {
  const p = await makeProject({ agent, config: ASKING });
  await p.muster(...RUN);
  p.write({ '../bin/gh': '#!/bin/sh\n' }, 0o755);
  p.env.PATH = `${p.dir}/bin:${p.env.PATH}`;
  expectPlain(await p.muster('land', '--pr'), /no remote named origin.*git remote add/);

  p.git('switch', '--quiet', '--create', 'other');
  p.commit({ 'README.md': 'Theirs.\n' });
  p.git('switch', '--quiet', 'main');
  p.commit({ 'README.md': 'Ours.\n' });
  expect(() => p.git('merge', 'other')).toThrow();
  expectPlain(await p.muster('land'), /Finish or abort the merge.*Then land again/);
  p.git('merge', '--abort');

  p.git('config', 'commit.gpgSign', 'true');
  p.git('config', 'gpg.program', 'no-such-signer');
  expectPlain(await p.muster('land', '--squash'), /Unlock your key.*no-such-signer.*muster resume/s);
  p.git('config', 'commit.gpgSign', 'false');
  expect([(await p.muster('resume')).code, p.read('new.txt'), p.calls.length]).toEqual([0, 'new\n', 1]);
});
