import { join } from 'node:path';
import { firstMistake } from '../backlog/json-list';
import { readTextFile } from '../documents/text-file';
import { namesIn } from '../files';
import type { Problem } from '../problem';

/** How one language's tools install and test a project. */
export interface Toolchain {
  kind?: string;
  /** It is a project of its own, even below another of its kind. */
  standsAlone?: boolean;
  /** This package manager installs for all the packages below it. */
  workspace?: string;
  setup?: string;
  check?: string;
  /** These commands build, lint or test. An agent would otherwise have to ask before it runs them. */
  routine: string[];
}

type Manifest = Record<string, unknown>;

interface Folder {
  names: string[];
  has(...names: string[]): boolean;
  /** Returns an empty text for a file that is missing or unreadable, since the result is only a proposal. */
  read(name: string): string;
}

const SYSTEM_PYTHON = process.platform === 'win32' ? 'python' : 'python3';
const MAX_MANIFEST_BYTES = 1024 * 1024;
const ROUTINE = ['test', 'lint', 'build', 'check', 'typecheck', 'type-check', 'types', 'format', 'fmt', 'fix'];
/** This also matches variants such as `check:type` and `lint-fix`, unless they never end or they publish. */
const ROUTINE_SCRIPT = new RegExp(
  `^(${ROUTINE.join('|')})([:-](?!.*(watch|serve|dev\\b|deploy|publish|release))[\\w:-]+)?$`,
);

/**
 * Finds toolchains by the files at the top of a project. Make or just gives the check only if no other does. A manifest
 * that cannot be used adds a warning to `problems`.
 */
export function toolchainsIn(root: string, above: Toolchain[], problems: Problem[]): Toolchain[] {
  const names = namesIn(root);
  const folder: Folder = {
    names,
    has: (...wanted) => wanted.some((name) => names.includes(name)),
    read(name) {
      const read = readTextFile(join(root, name), MAX_MANIFEST_BYTES);
      return 'text' in read ? read.text : '';
    },
  };
  const read = folder.has('package.json') ? readManifest(join(root, 'package.json')) : { manifest: undefined };
  if ('problem' in read) {
    const message = `${read.problem.message.replace(/\.?$/, '.')} No command is proposed from this file.`;
    problems.push({ ...read.problem, message, severity: 'warning' });
  }
  const found = [
    node(
      folder,
      'manifest' in read ? read.manifest : undefined,
      above.findLast(({ workspace }) => workspace)?.workspace,
    ),
    python(folder),
    ...byMarker(folder),
  ].filter((each) => each !== undefined);
  const tasks = taskRunner(folder);
  return [...found, found.some(({ check }) => check) ? { ...tasks, check: undefined } : tasks];
}

function node(folder: Folder, given: Manifest | undefined, workspaceAbove?: string): Toolchain | undefined {
  const manifest = given ?? (folder.has('pnpm-workspace.yaml') ? {} : undefined);
  if (!manifest) return undefined;
  const managers = [
    { name: 'pnpm', locks: ['pnpm-lock.yaml'], frozen: 'install --frozen-lockfile', loose: 'install --no-lockfile' },
    {
      name: 'yarn',
      locks: ['yarn.lock'],
      frozen: folder.has('.yarnrc.yml') ? 'install --immutable' : 'install --frozen-lockfile',
      loose: 'install',
    },
    { name: 'bun', locks: ['bun.lock', 'bun.lockb'], frozen: 'install --frozen-lockfile', loose: 'install --no-save' },
  ];
  const npm = {
    name: 'npm',
    locks: ['package-lock.json', 'npm-shrinkwrap.json'],
    frozen: 'ci',
    loose: 'install --no-package-lock',
  };
  const { name, locks, frozen, loose } =
    [...managers, npm].find((each) => `${manifest.packageManager}`.startsWith(`${each.name}@`)) ??
    [...managers, npm].find((each) => folder.has(...each.locks)) ??
    managers.find((each) => each.name === (folder.has('pnpm-workspace.yaml') ? 'pnpm' : workspaceAbove)) ??
    npm;

  const scripts: Record<string, unknown> = { ...(manifest.scripts as object) };
  const has = (script: string): boolean =>
    typeof scripts[script] === 'string' && !scripts[script].includes('no test specified');
  // "bun test" is Bun's own test runner and would pass over the script.
  const run = (script: string): string =>
    script === 'test' && name !== 'bun' ? `${name} test` : `${name} run ${script}`;
  const isWorkspace = manifest.workspaces || folder.has('pnpm-workspace.yaml');
  const standsAlone = !workspaceAbove || folder.has(...locks);
  const needsPackages = standsAlone && (manifest.dependencies || manifest.devDependencies || isWorkspace);
  const install = folder.has(...locks) ? frozen : needsPackages ? loose : undefined;
  return {
    kind: 'node',
    standsAlone,
    workspace: isWorkspace ? name : undefined,
    setup: install && `${name} ${install}`,
    check: has('test') ? run('test') : undefined,
    routine: [...new Set([...ROUTINE, ...Object.keys(scripts)])]
      .filter((name) => has(name) && ROUTINE_SCRIPT.test(name))
      .map(run),
  };
}

function python(folder: Folder): Toolchain | undefined {
  const manifests = [
    'pyproject.toml',
    'setup.py',
    'setup.cfg',
    'requirements.txt',
    'requirements-dev.txt',
    'Pipfile',
    'tox.ini',
  ];
  if (!folder.has(...manifests, 'pytest.ini')) return undefined;
  const managers = [
    { lock: 'uv.lock', setup: 'uv sync --frozen', run: 'uv run ' },
    { lock: 'poetry.lock', setup: 'poetry install', run: 'poetry run ' },
    { lock: 'pdm.lock', setup: 'pdm sync', run: 'pdm run ' },
    { lock: 'Pipfile.lock', setup: 'pipenv sync --dev', run: 'pipenv run ' },
  ];
  const declared = manifests.map(folder.read).join('\n');
  const pytest = folder.has('pytest.ini', 'conftest.py') || /\bpytest\b/.test(declared);
  const manager = managers.find(({ lock }) => folder.has(lock)) ?? plainPip(folder, pytest);
  const interpreter = manager ? `${manager.run}python` : SYSTEM_PYTHON;
  const others = folder.has('manage.py')
    ? 'manage.py test'
    : folder.has('tests', 'test')
      ? '-m unittest discover'
      : undefined;
  const test = pytest ? '-m pytest' : others;
  const check = test && `${interpreter} ${test}`;
  const tools = ['pytest', 'ruff', 'mypy']
    .filter((tool) => declared.includes(tool))
    .map((tool) => `${manager?.run ?? ''}${tool}`);
  const standsAlone = managers.some(({ lock }) => folder.has(lock));
  return { kind: 'python', standsAlone, setup: manager?.setup, check, routine: [...(check ? [check] : []), ...tools] };
}

/** Each worktree gets a virtual environment, so that a new dependency is installed there and nowhere else. */
function plainPip({ has, read }: Folder, pytest: boolean): { setup: string; run: string } | undefined {
  const pyproject = read('pyproject.toml');
  const extras = ['test', 'tests', 'testing', 'dev'].find((name) =>
    new RegExp(
      `^(optional-dependencies\\.|\\[project\\.optional-dependencies\\](\\r?\\n(?!\\[).*)*?\\r?\\n)${name} *=`,
      'm',
    ).test(pyproject),
  );
  const isPackage = has('setup.py') || /^\[build-system\]/m.test(pyproject);
  const targets = [
    ...(isPackage ? [extras ? `-e '.[${extras}]'` : '-e .'] : []),
    ...['requirements.txt', 'requirements-dev.txt'].filter((name) => has(name)).map((name) => `-r ${name}`),
  ];
  if (targets.length === 0) return undefined;
  const run = process.platform === 'win32' ? '.venv/Scripts/' : '.venv/bin/';
  const install = `${run}python -m pip install -q ${[...targets, ...(pytest ? ['pytest'] : [])].join(' ')}`;
  return { setup: `${SYSTEM_PYTHON} -m venv .venv && ${install}`, run };
}

function byMarker({ names, has, read }: Folder): Toolchain[] {
  const wrapper = (script: string, installed: string): string => (has(script) ? `./${script}` : installed);
  const tested = (check: string, setup?: string, ...routine: string[]): Toolchain => ({
    setup,
    check,
    routine: [check, ...routine],
  });
  const known: [boolean, Toolchain][] = [
    [has('Cargo.toml'), tested('cargo test', undefined, 'cargo build', 'cargo check', 'cargo clippy', 'cargo fmt')],
    [
      has('go.mod'),
      {
        standsAlone: true,
        setup: 'go mod download',
        check: 'go test ./...',
        routine: ['go test', 'go build', 'go vet', 'gofmt'],
      },
    ],
    [
      has('deno.json', 'deno.jsonc'),
      tested(/"test"\s*:\s*"/.test(read('deno.json') + read('deno.jsonc')) ? 'deno task test' : 'deno test'),
    ],
    [
      has('Gemfile') && has('spec', 'test'),
      tested(has('spec') ? 'bundle exec rspec' : 'bundle exec rake test', 'bundle install'),
    ],
    [has('composer.json') && has('phpunit.xml', 'phpunit.xml.dist'), tested('vendor/bin/phpunit', 'composer install')],
    [has('pom.xml'), tested(`${wrapper('mvnw', 'mvn')} test`)],
    [
      names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name)),
      tested(`${wrapper('gradlew', 'gradle')} test`),
    ],
    [names.some((name) => /\.(slnx?|[cf]sproj)$/.test(name)), tested('dotnet test', 'dotnet restore', 'dotnet build')],
    [has('mix.exs'), tested('mix test', 'mix deps.get')],
    [has('Package.swift'), tested('swift test', undefined, 'swift build')],
  ];
  const standsAlone = has('Cargo.lock', 'Gemfile.lock', 'composer.lock', 'mix.lock', 'gradlew', 'mvnw');
  return known.flatMap(([present, toolchain], index) =>
    present ? { kind: `marker-${index}`, standsAlone, ...toolchain } : [],
  );
}

function taskRunner({ names, read }: Folder): Toolchain {
  const routine = Object.entries({ make: /^(GNUm|[Mm])akefile$/, just: /^\.?[Jj]ustfile$/ }).flatMap(
    ([runner, pattern]) => {
      const recipes = names
        .filter((name) => pattern.test(name))
        .map(read)
        .join('\n');
      return ROUTINE.filter((target) => new RegExp(`^${target} *:(?!=)`, 'm').test(recipes)).map(
        (target) => `${runner} ${target}`,
      );
    },
  );
  return { kind: 'tasks', check: routine.find((command) => / (test|check)$/.test(command)), routine };
}

function readManifest(file: string): { manifest: Manifest } | { problem: Problem } {
  const read = readTextFile(file, MAX_MANIFEST_BYTES);
  if ('problem' in read) return read;
  const problem: Problem = { file, line: 1, message: 'This is not a JSON object.', severity: 'error' };
  try {
    const value: unknown = JSON.parse(read.text);
    return value && typeof value === 'object' && !Array.isArray(value) ? { manifest: { ...value } } : { problem };
  } catch {
    // The parser that finds the line would overflow the stack on deep nesting.
    const deep = (read.text.match(/[[{]/g)?.length ?? 0) > 2000;
    return { problem: (!deep && firstMistake(read.text, file, { disallowComments: true })) || problem };
  }
}
