import { parseShell } from '../shell/syntax';
import { configuresChecks, scriptsOf } from './judges';
import { DEPENDENCY_FILES, nameOf } from './lockfiles';

// This module sorts a change into its tests and the rest. A test's helper that is left out would make the tests fail
// for no good reason, so a file that may be either counts with the tests.

const TEST_FOLDERS = [
  /^([\w.-]*[._-])?(tests?|specs?|testing|e2e|cypress|playwright)$/i,
  /^(tests?|specs?)[._-]?(data|files|cases|suite|fixtures|resources|support|helpers?|utils?|lib)$/i,
  /^_*(tests?|fixtures?|mocks?|stubs?|fakes|snapshots?|file_snapshots|image_snapshots|goldens?|cassettes)_*$/i,
  // Gradle has source sets such as integrationTest, and .NET has projects such as Shop.UnitTests.
  /[a-z.](Tests?|Specs)$/,
  /^(t|step_definitions)$/,
];
const TEST_NAMES = [
  /(^|[._-])(tests?|specs?|unittest|tftest|cy|e2e|fixtures?|mocks?|golden|snap)([._-]|$)/i,
  /^(conftest|testutils?|testhelpers?|runtests?|setupTests|(jest|vitest)[.-]setup)\./,
  /[a-z\d](Tests?|TestCase|Specs?|Suite|IT|Cest)\.\w+$|^Test[A-Z]/,
  /\.(t|bats|feature|ambr|phpt)$|\.(approved|verified)\.\w+$/,
  /(^|[._-])(checks?|verify|smoke)([._-].*)?\.(sh|bash|ps1)$/,
];
const TEST_RUNNER = /^(pytest|unittest|jest|vitest|mocha|ava|tap|--test|rspec|phpunit|pest|bats|prove)$/;
const MORE_HARNESS =
  /^(pom\.xml|settings\.gradle(\.kts)?|libs\.versions\.toml|Rakefile|requirements.*\.txt|\.babelrc.*|(babel|vite|cypress)\.config\..*|karma\.conf\..*|.*\.([cf]sproj|sln|gemspec))$/;

/** `scriptsOf` follows a command through these files. */
export const TASK_FILES = ['package.json', 'Makefile'];

export interface SortedChange {
  /** These are tests, with their fixtures, snapshots and helpers. */
  tests: string[];
  /** The tests may need these to run at all: manifests, the configuration of checks, and scripts that are started. */
  harness: string[];
  rest: string[];
}

export function isTestFile(path: string): boolean {
  const folders = path.split('/').slice(0, -1);
  return (
    TEST_NAMES.some((pattern) => pattern.test(nameOf(path))) ||
    folders.some((folder) => TEST_FOLDERS.some((pattern) => pattern.test(folder)))
  );
}

/** `taskFiles` has the texts of `TASK_FILES`. What a script starts in turn may be the product, and is not followed. */
export function sortChange(paths: string[], command: string, taskFiles: Record<string, string> = {}): SortedChange {
  const read = (path: string): string => (TASK_FILES.includes(path) ? (taskFiles[path] ?? '') : '#');
  const started = scriptsOf([command], read);
  const given = givenToRunners(command);
  const sorted: SortedChange = { tests: [], harness: [], rest: [] };
  for (const path of paths) {
    const name = nameOf(path);
    const isHarness = DEPENDENCY_FILES.includes(name) || MORE_HARNESS.test(name) || configuresChecks(path);
    if (isTestFile(path) || given.some((file) => `/${path}`.endsWith(`/${file}`))) sorted.tests.push(path);
    else sorted[isHarness || started.includes(path) ? 'harness' : 'rest'].push(path);
  }
  return sorted;
}

/** A file that a test runner is given is a test, whatever its name. */
function givenToRunners(command: string): string[] {
  return parseShell(command).commands.flatMap((words) => {
    const runner = words.findIndex((word) => TEST_RUNNER.test(nameOf(word)));
    return runner < 0 ? [] : words.slice(runner + 1).map((word) => word.replace(/^\.\/|::.*|:\d+$/g, ''));
  });
}
