import { inScope, type Scope } from './scope';

/** Maps each manifest to the lockfiles that its package manager writes. */
const LOCKFILES_OF: Record<string, string[]> = {
  'package.json': [
    'package-lock.json',
    'npm-shrinkwrap.json',
    'yarn.lock',
    'pnpm-lock.yaml',
    'bun.lock',
    'bun.lockb',
    'deno.lock',
  ],
  'deno.json': ['deno.lock'],
  'deno.jsonc': ['deno.lock'],
  'Cargo.toml': ['Cargo.lock'],
  'go.mod': ['go.sum', 'go.work.sum'],
  Gemfile: ['Gemfile.lock'],
  'composer.json': ['composer.lock'],
  'mix.exs': ['mix.lock'],
  'pubspec.yaml': ['pubspec.lock'],
  'build.gradle': ['gradle.lockfile'],
  'build.gradle.kts': ['gradle.lockfile'],
  'pyproject.toml': ['uv.lock', 'poetry.lock', 'pdm.lock', 'pylock.toml'],
  Pipfile: ['Pipfile.lock'],
  'Package.swift': ['Package.resolved'],
  'Directory.Packages.props': ['packages.lock.json'],
};

export const LOCKFILES = [...new Set(Object.values(LOCKFILES_OF).flat())];

/** The set-up command runs again when one of these changes. A project may have a manifest and no lockfile. */
export const DEPENDENCY_FILES = [
  ...LOCKFILES,
  ...Object.keys(LOCKFILES_OF),
  ...['requirements.txt', 'requirements-dev.txt', 'setup.py', 'setup.cfg'],
];

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * Tells whether a path is in one of the scopes, or is the lockfile of a manifest that is. The manifest is the one
 * beside the lockfile or, in a workspace, one of the `changed` files below it.
 */
export function mayWrite(scopes: Scope[], path: string, changed: string[] = []): boolean {
  if (scopes.some((scope) => inScope(scope, path))) return true;
  const name = nameOf(path);
  const folder = path.slice(0, -name.length);
  const manifests = Object.keys(LOCKFILES_OF)
    .filter((manifest) => LOCKFILES_OF[manifest]?.includes(name))
    .flatMap((manifest) => [
      folder + manifest,
      ...changed.filter((other) => other.startsWith(folder) && nameOf(other) === manifest),
    ]);
  return scopes.some(
    (scope) => inScope({ ...scope, writable: [] }, path) && manifests.some((manifest) => inScope(scope, manifest)),
  );
}
