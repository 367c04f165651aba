import { parseShell } from '../shell/syntax';
import { nameOf } from './lockfiles';
import { inScope, pathProblem } from './scope';

// This module finds the files that decide whether work passes: the checks' scripts and their configuration.

/** Claude Code starts the programs that these name outside the sandbox. */
export const AGENT_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json', '.claude/agents', '.mcp.json'];

/** These can let another agent edit and run commands without asking. */
const OTHER_AGENTS_SETTINGS = [
  ...['.codex/config.toml', '.codex/rules', '.codex/hooks.json', '.{gemini,qwen}/settings.json', '.gemini/policies'],
  ...['.github/hooks', '.github/copilot/settings*.json', 'opencode.{json,jsonc}', '.opencode'],
];

const ANYWHERE_BELOW = [
  ...['Makefile', 'GNUmakefile', 'justfile'],
  ...['tox.ini', 'noxfile.py', 'pytest.ini', 'setup.cfg', 'conftest.py', 'mypy.ini', '{,.}ruff.toml'],
  ...['tsconfig*.json', 'biome.{json,jsonc}', '.gitlab-ci.yml', '.gitattributes', 'phpunit.xml*', '.rspec'],
  '.{eslintrc,eslintignore,prettierrc,prettierignore,mocharc,nycrc,c8rc,golangci,pre-commit-config,lintstagedrc}*',
  ...['{jest,vitest,eslint,prettier,playwright}.config.*', '{,.}lefthook.{yml,yaml}', '.npmrc', '.yarnrc*', '.cargo'],
];

export const CHECK_FILES = [
  ...['.github/workflows', '.circleci', '.ci', '.husky', '.githooks', '.formation', ...AGENT_SETTINGS],
  ...OTHER_AGENTS_SETTINGS,
  ...ANYWHERE_BELOW.map((name) => `**/${name}`),
];

const SCRIPT_KEYS =
  'scripts wireit jest mocha ava tap c8 nyc xo eslintConfig prettier lint-staged husky simple-git-hooks';

/** A manifest lists dependencies, which agents may change, and also configures the checks. These extract the latter. */
const CHECK_PARTS: Record<string, (text: string) => string> = {
  'package.json': (text) => JSON.stringify(SCRIPT_KEYS.split(' ').map((key) => manifestOf(text)[key])),
  'composer.json': (text) => JSON.stringify([manifestOf(text).scripts]),
  'pyproject.toml': (text) =>
    tables(text, /^\[+tool\.(?!poetry|uv|setuptools|flit|pdm(?!\.scripts)|hatch\.(build|version))/),
  'Cargo.toml': (text) => tables(text, /^\[+(workspace\.)?(lints|test)\b/),
};

function manifestOf(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text.trim()) };
  } catch {
    return {};
  }
}

function tables(toml: string, header: RegExp): string {
  const all = toml.replace(/\r/g, '').split(/^[ \t]*(?=\[+[\w."-]+\])/m);
  return all.flatMap((table) => (header.test(table) ? [table.trim()] : [])).join('\n');
}

export function isManifestWithChecks(path: string): boolean {
  return Object.hasOwn(CHECK_PARTS, nameOf(path));
}

/** Tells whether two versions of a manifest differ in the part that configures the checks. */
export function changesChecks(path: string, before: string, after: string): boolean {
  const partOf = CHECK_PARTS[nameOf(path)];
  return isManifestWithChecks(path) && partOf?.(before) !== partOf?.(after);
}

export function configuresChecks(path: string): boolean {
  return isManifestWithChecks(path) || inScope({ writable: CHECK_FILES, forbidden: [] }, path);
}

/** A link in the place of a folder such as `.claude` brings other settings too. */
export function configuresAgents(path: string): boolean {
  const writable = [...AGENT_SETTINGS, ...OTHER_AGENTS_SETTINGS];
  const lower = path.toLowerCase();
  return inScope({ writable, forbidden: [] }, lower) || /^\.(claude|codex|gemini|qwen|github(\/copilot)?)$/.test(lower);
}

const INTERPRETER = /^(sh|bash|zsh|dash|source|\.|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp])$/;
const MOST_SCRIPTS = 200;

/** Returns the script files that these commands run, directly or through package scripts, a Makefile or a script. */
export function scriptsOf(commands: string[], read: (path: string) => string): string[] {
  const packageScripts = Object.entries({ ...(manifestOf(read('package.json')).scripts as Record<string, unknown>) });
  const found = new Set<string>();
  // A Set's iterator also visits what is added on the way.
  const texts = new Set(commands);
  for (const text of texts) {
    let folder = '';
    for (const words of texts.size > MOST_SCRIPTS ? [] : parseShell(text).commands) {
      if (words[0] === 'cd') folder += `${words[1]}/`;
      if (words.includes('make')) texts.add(read('Makefile').replace(/^(?!\t).*|^\t[@-]*/gm, ''));
      for (const [name, script] of words.some((word) => SCRIPT_RUNNER.test(word)) ? packageScripts : []) {
        const named = (word: string): boolean =>
          [word, `pre${word}`, `post${word}`].includes(name) ||
          (word.endsWith('*') && name.startsWith(word.slice(0, -1)));
        if (words.some(named)) texts.add(`${script}`);
      }
      const named = scriptIn(words);
      const path = `${folder}${named}`.replace(/(^|(?<=\/))\.\//g, '');
      if (!named || pathProblem(path) || read(path) === '') continue;
      found.add(path);
      if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(read(path))) texts.add(read(path));
    }
  }
  return [...found];
}

function scriptIn(words: string[]): string | undefined {
  const [program, ...args] = words.filter(
    (word) => !/^(\w+=|(exec|env|time|if|then|do|!|npx|uv|poetry|run)$)/.test(word),
  );
  if (!INTERPRETER.test(program ?? '')) return program?.includes('/') ? program : undefined;
  // These arguments make an interpreter a test runner. The files after them are tests, which agents may change.
  if (args.some((arg) => /^(--test|-m|test|-[ce])$/.test(arg))) return undefined;
  return args.find((arg) => !arg.startsWith('-'));
}
