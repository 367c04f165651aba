// A fixture is one text file. It begins with JSON, which says what the release saw, and goes on with a section for each
// file that was on the disk. Placeholders such as {{dir}} stand for whatever depends on the machine.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const HEADING = /\n==> (text|script|base64) (.+) <==\n/;

/** No process can have this pid: it is above the limit on Linux and macOS, and those on Windows are even. */
const NO_PID = 2 ** 31 - 1;
const NO_START = '00000000-0000-0000-0000-000000000000:1';

/** `dir` holds the repository, as `repo`, and Muster's data folder, as `data`. `agent` is the agent's program. */
export interface Machine {
  dir: string;
  agent: string;
}

/** Lists every release's fixtures of one kind, each named like `8e7e3ce/runs/unit-finished.txt`. */
export function fixturesOf(kind: 'runs' | 'documents') {
  const releases = readdirSync(HERE).filter((name) => statSync(join(HERE, name)).isDirectory());
  return releases.flatMap((release) =>
    readdirSync(join(HERE, release, kind)).map((file) => `${release}/${kind}/${file}`),
  );
}

export function filesIn(dir: string) {
  const paths = readdirSync(dir, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => statSync(join(dir, path)).isFile()).sort();
}

/**
 * Lists each placeholder with its value. Muster names some files after a digest of the repository's path. The digests
 * are worked out here and not imported, so that a build which names those files differently fails the tests.
 */
function placeholders({ dir, agent }: Machine) {
  const digest = (text: string, length: number) => createHash('sha256').update(text).digest('hex').slice(0, length);
  const root = join(dir, 'repo');
  return [
    ['{{agent}}', agent],
    ['{{dir}}', dir],
    ...['TASK_1', 'TASK_2'].map((id) => [`{{claim-${id}}}`, digest(`${root}\n${id}`, 16)]),
    ['{{checkout-digest}}', digest(root, 16)],
    ['-{{git-digest}}/', `-${digest(join(root, '.git'), 4)}/`],
  ];
}

/** Returns the text of a fixture that holds `seen` and the files at `paths`, which are relative to `machine.dir`. */
export function pack(machine: Machine, seen: object, paths: string[]) {
  const sections = paths.map((path) => {
    const file = join(machine.dir, path);
    const bytes = readFileSync(file);
    if (!isUtf8(bytes) || bytes.includes(0)) return `\n==> base64 ${path} <==\n${bytes.toString('base64')}`;
    return `\n==> ${statSync(file).mode & 0o100 ? 'script' : 'text'} ${path} <==\n${bytes}`;
  });
  const text = placeholders(machine)
    .reduce((text, [name, value]) => text.replaceAll(value, name), JSON.stringify(seen) + sections.join(''))
    .replace(/"pid":\d+,"started":"[^"]*"/g, `"pid":${NO_PID},"started":"${NO_START}"`)
    .replace(/^\d+ [\da-f-]{36}:\d+$/gm, `${NO_PID} ${NO_START}`);
  if (text.includes(basename(machine.dir))) throw new Error('The fixture still holds a path of this machine.');
  return text;
}

/** Writes a fixture's files into `machine.dir`, and returns what the release saw. */
export function unpack(name: string, machine: Machine) {
  const stored = readFileSync(join(HERE, name), 'utf8');
  const text = placeholders(machine).reduce((text, [name, value]) => text.replaceAll(name, () => value), stored);
  const [seen, ...sections] = text.split(HEADING);
  while (sections.length > 0) {
    const [kind, path, content] = sections.splice(0, 3);
    const file = join(machine.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, {
      encoding: kind === 'base64' ? 'base64' : 'utf8',
      mode: kind === 'script' ? 0o755 : 0o644,
    });
  }
  return JSON.parse(seen);
}
