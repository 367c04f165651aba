/**
 * Where an agent may write. Entries are paths or globs relative to the repository, with forward slashes, and a folder
 * covers all below it. An empty `writable` means anywhere.
 */
export interface Scope {
  writable: string[];
  forbidden: string[];
}

export const ANYWHERE: Scope = { writable: [], forbidden: [] };
