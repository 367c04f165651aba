// Stores what a release leaves on a user's disk, so that every later build is tested against it:
//
//   node test/releases/make.mjs COMMIT [PATTERN]
//
// Run it once for each release, and commit the new folder test/releases/COMMIT. The tests here pick up every folder.
// PATTERN is a regular expression, and makes only the fixtures whose names it matches. Never edit a fixture by hand.
//
// The script builds COMMIT in a temporary folder, with the packages that are installed here. It copies the record-*.ts
// files there and runs them, so that their imports are the release's own code.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [commit, pattern = ''] = process.argv.slice(2);
if (!commit) {
  console.error('Usage: node test/releases/make.mjs COMMIT [PATTERN]');
  process.exit(2);
}
const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '..', '..');
const name = execFileSync('git', ['rev-parse', '--short=7', `${commit}^{commit}`], { cwd: root, encoding: 'utf8' });
const folder = join(here, name.trim());
const checkout = mkdtempSync(join(tmpdir(), 'muster-release-'));
const env = { ...process.env, RELEASE_FOLDER: folder };
const run = (program, ...args) => execFileSync(program, args, { cwd: checkout, env, stdio: 'inherit' });

try {
  run('git', '-C', root, 'archive', '--output', join(checkout, 'release.tar'), commit);
  run('tar', '-xf', 'release.tar');
  symlinkSync(join(root, 'node_modules'), join(checkout, 'node_modules'));
  run(process.execPath, 'esbuild.mjs');
  for (const file of readdirSync(here).filter((file) => file.endsWith('.ts'))) {
    cpSync(join(here, file), join(checkout, 'test', 'releases', file));
  }
  const config = { test: { include: ['test/releases/record-*.ts'], testTimeout: 180_000, maxWorkers: 1 } };
  writeFileSync(join(checkout, 'record.config.mjs'), `export default ${JSON.stringify(config)};`);
  for (const kind of ['runs', 'documents']) mkdirSync(join(folder, kind), { recursive: true });
  run(process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--config=record.config.mjs', '-t', pattern);
} finally {
  rmSync(checkout, { recursive: true, force: true });
}
